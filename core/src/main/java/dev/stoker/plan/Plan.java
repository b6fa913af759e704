package dev.stoker.plan;

import dev.stoker.model.Booking;
import dev.stoker.model.Device;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What to start, which attempts to preempt or to pause, and why each job that is left waiting waits. */
public record Plan(List<Placement> placements, Set<Long> preempted, Set<Long> paused, Map<Long, WaitReason> waits) {
    public static Plan idle(Map<Long, WaitReason> waits) {
        return new Plan(List.of(), Set.of(), Set.of(), waits);
    }

    /** A place for a job's next task. */
    public record Placement(long job, List<Device> devices, Booking booking) {}
}

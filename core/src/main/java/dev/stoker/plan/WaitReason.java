package dev.stoker.plan;

import dev.stoker.model.Text;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Why a ready task has not started. */
public sealed interface WaitReason {
    String describe();

    /** Whether the cause lies outside this agent, so that no exit of its own will announce the change. */
    default boolean isExternal() {
        return true;
    }

    /** Whether someone who watches the job would not expect it. */
    default boolean isNoteworthy() {
        return isExternal();
    }

    record AtLimit(String limit) implements WaitReason {
        @Override
        public String describe() {
            return limit;
        }

        @Override
        public boolean isExternal() {
            return false;
        }
    }

    record TooFewDevices(int needed, int suitable) implements WaitReason {
        @Override
        public String describe() {
            return "it needs " + Text.count(needed, "device") + ", and this agent has " + suitable + " that would do";
        }
    }

    record HostFull(String resource) implements WaitReason {
        @Override
        public String describe() {
            return "other tasks have booked the " + resource + " that it needs";
        }
    }

    record Preempting() implements WaitReason {
        @Override
        public String describe() {
            return "a preemptible or pausable task is making way for it";
        }
    }

    /** The board or the driver cannot be used. */
    record Unavailable(String cause) implements WaitReason {
        @Override
        public String describe() {
            return cause;
        }
    }

    /** Too few of its devices are free. {@code obstacles} has the ids of the others, by what is in the way. */
    record DevicesTaken(int needed, Map<Obstacle, List<String>> obstacles) implements WaitReason {
        /** Whether a device is with someone else, and not just about to be freed by this agent. */
        public boolean lacksOthersDevices() {
            return obstacles.keySet().stream().noneMatch(obstacle -> obstacle.kind() == Obstacle.Kind.BUSY);
        }

        @Override
        public String describe() {
            return (needed > 1 ? "it needs " + needed + " devices at once; " : "")
                    + obstacles.entrySet().stream()
                            .map(entry -> (entry.getValue().size() == 1 ? "device " : "devices ")
                                    + String.join(",", entry.getValue()) + ": "
                                    + entry.getKey().describe())
                            .collect(Collectors.joining("; "));
        }

        @Override
        public boolean isExternal() {
            return obstacles.keySet().stream().anyMatch(obstacle -> obstacle.kind() != Obstacle.Kind.BUSY);
        }

        @Override
        public boolean isNoteworthy() {
            Set<Obstacle.Kind> routine = EnumSet.of(
                    Obstacle.Kind.BUSY,
                    Obstacle.Kind.SETTLING,
                    Obstacle.Kind.SATURATED,
                    Obstacle.Kind.HOST_BUSY,
                    Obstacle.Kind.MPS_FULL);
            return obstacles.keySet().stream().anyMatch(obstacle -> !routine.contains(obstacle.kind()));
        }
    }
}

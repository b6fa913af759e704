package dev.stoker.agent;

import dev.stoker.plan.HostRoom;
import dev.stoker.plan.Ramp;
import dev.stoker.plan.Sharing;
import java.util.HashMap;
import java.util.Map;

/** What an agent has found out about how many tasks of a job with {@code --vram auto} it can run at once. */
final class JobPacking {
    private final Map<String, Ramp> ramps = new HashMap<>();
    private HostRoom.Appetite appetite = HostRoom.Appetite.UNMEASURED;
    private boolean coresMeasured;

    Ramp ramp(String device, boolean mps) {
        return ramps.computeIfAbsent(device, _ -> new Ramp(mps));
    }

    Map<String, Sharing.Level> levels() {
        Map<String, Sharing.Level> levels = new HashMap<>();
        ramps.forEach((device, ramp) -> levels.put(device, ramp.level()));
        return levels;
    }

    HostRoom.Appetite appetite() {
        return appetite;
    }

    /**
     * Takes the cores that a task has used lately, on average. On a crowded host a task gets less than it needs, and the
     * more tasks there are, the smaller each would seem.
     */
    void noteCores(double cores, boolean crowded) {
        double before = coresMeasured ? appetite.cores() : cores;
        double smoothed = (before + cores) / 2;
        appetite = new HostRoom.Appetite(crowded ? Math.max(before, smoothed) : smoothed, appetite.memory());
        coresMeasured = true;
    }

    void noteResident(long bytes) {
        appetite = new HostRoom.Appetite(appetite.cores(), Math.max(appetite.memory(), bytes));
    }
}

package dev.stoker.plan;

import dev.stoker.model.Units;

/** The margin between the memory that a job's tasks were seen to use and what is booked for the next. */
public final class Headroom {
    private static final long FIXED = 128 * Units.MIB;

    private Headroom() {}

    public static long with(long peak) {
        return peak + peak / 10 + FIXED;
    }

    static long without(long booked) {
        return Math.max(0, (booked - FIXED) * 10 / 11);
    }
}

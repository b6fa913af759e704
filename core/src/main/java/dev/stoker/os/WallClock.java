package dev.stoker.os;

/**
 * The time of day for a process that also works out durations from it. It runs evenly, and takes on a step of the
 * machine's clock only in {@link #follow}, whose caller moves the times that it remembers by as much.
 */
public final class WallClock {
    /** Less than this may be a delay between reading two clocks. */
    private static final long SMALLEST_STEP = 100;

    private long bootedAt = bootedAt();

    /** When the machine started, by its clock as that is set now. */
    public static long bootedAt() {
        while (true) {
            long before = Machine.uptime();
            long wall = System.currentTimeMillis();
            if (Machine.uptime() - before <= 1) {
                return wall - before;
            }
        }
    }

    /** How far the clock was set forward between two values of {@link #bootedAt}. */
    public static long step(long bootedAtBefore, long bootedAtAfter) {
        long step = bootedAtAfter - bootedAtBefore;
        return Math.abs(step) < SMALLEST_STEP ? 0 : step;
    }

    /** When the machine started, by this clock. */
    public long origin() {
        return bootedAt;
    }

    public long now() {
        return bootedAt + Machine.uptime();
    }

    /** Returns the step that the machine's clock has made since the last call, which is usually 0. */
    public long follow() {
        long before = bootedAt;
        bootedAt = bootedAt();
        return step(before, bootedAt);
    }
}

package dev.stoker.plan;

import java.util.Map;

/**
 * How a job's tasks join others on a device.
 *
 * @param mps whether they run under MPS
 * @param paced whether a {@link Ramp} bounds their number, besides their bookings
 * @param levels what the ramps have found, by device key
 */
public record Sharing(boolean mps, boolean paced, Map<String, Level> levels) {
    public static final Sharing BY_BOOKINGS = new Sharing(false, false, Map.of());

    /** An MPS server takes no more clients. */
    static final int MOST_TASKS = 48;

    /** How many of the job's tasks a device may have, and why no more. */
    public record Level(int tasks, Obstacle.Kind bound) {
        static final Level FIRST = new Level(1, Obstacle.Kind.SETTLING);
    }

    Level level(String device) {
        return levels.getOrDefault(device, Level.FIRST);
    }
}

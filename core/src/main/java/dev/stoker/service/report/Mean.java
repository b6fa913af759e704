package dev.stoker.service.report;

import org.jspecify.annotations.Nullable;

/** The mean of a percentage over time, of which only the time with a reading counts. */
public final class Mean {
    private double time;
    private double sum;

    public void add(double millis, @Nullable Number percent) {
        if (percent != null) {
            time += millis;
            sum += millis * percent.doubleValue();
        }
    }

    void add(Mean other) {
        time += other.time;
        sum += other.sum;
    }

    /** For how many milliseconds it is known. */
    public double time() {
        return time;
    }

    /** Null if it was never read. */
    public @Nullable Long percent() {
        return time > 0 ? Long.valueOf(Math.round(sum / time)) : null;
    }

    /** Null unless it was read for at least half of that time, for which it would otherwise be a guess. */
    public @Nullable Long percentOf(double millis) {
        return 2 * time >= millis ? percent() : null;
    }
}

package dev.stoker.os;

import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A point on this process's monotonic clock, for deadlines and waits. It cannot be stored or mixed up with a time of day,
 * which is a {@code long} of milliseconds since 1970. Durations are milliseconds.
 */
public final class Moment implements Comparable<Moment> {
    private static final long FARTHEST = 1L << 62;

    public static final Moment LONG_AGO = new Moment(1 - FARTHEST);
    public static final Moment NEVER = new Moment(FARTHEST - 1);

    private final long nanos;

    private Moment(long nanos) {
        this.nanos = nanos;
    }

    public static Moment now() {
        return new Moment(System.nanoTime());
    }

    public static Moment in(long millis) {
        return now().plus(millis);
    }

    public Moment plus(long millis) {
        long step = Math.clamp(TimeUnit.MILLISECONDS.toNanos(millis), -FARTHEST, FARTHEST);
        return new Moment(Math.clamp(nanos + step, LONG_AGO.nanos, NEVER.nanos));
    }

    /** The whole milliseconds from an earlier moment to this one. */
    public long since(Moment earlier) {
        return TimeUnit.NANOSECONDS.toMillis(nanos - earlier.nanos);
    }

    /** The whole milliseconds that have passed since this moment. */
    public long age() {
        return now().since(this);
    }

    /** The milliseconds to wait for this moment, rounded up; 0 once it has come. */
    public long remaining() {
        return Math.max(0, Math.ceilDiv(nanos - now().nanos, TimeUnit.MILLISECONDS.toNanos(1)));
    }

    public boolean hasCome() {
        return now().hasReached(this);
    }

    public boolean hasReached(Moment other) {
        return nanos >= other.nanos;
    }

    public boolean isAfter(Moment other) {
        return nanos > other.nanos;
    }

    public Moment orEarlier(Moment other) {
        return isAfter(other) ? other : this;
    }

    @Override
    public int compareTo(Moment other) {
        return Long.compare(nanos, other.nanos);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Moment moment && nanos == moment.nanos;
    }

    @Override
    public int hashCode() {
        return Long.hashCode(nanos);
    }
}

package dev.stoker.pool;

import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import java.util.Optional;

/**
 * How an agent uses an allocation of limited length, in milliseconds from the agent's start: it starts only tasks that
 * can end before {@link #warnAt}, sends TERM then to those that still run, and KILL at {@link #killAt}.
 */
public record AllocationDeadlines(long length, long grace) {
    public long killAt() {
        // Time to store the results and to requeue.
        return length - Math.clamp(length / 12, 5 * Units.SECOND, Units.MINUTE);
    }

    public long warnAt() {
        return killAt() - Math.min(grace, length / 4);
    }

    public boolean fits(long elapsed, long expected) {
        return elapsed + expected < warnAt();
    }

    /** Why no task with this timeout could ever start, if none could. */
    public Optional<String> misfit(long timeout) {
        return fits(0, timeout)
                ? Optional.empty()
                : Optional.of("--timeout " + Units.duration(timeout) + " fits no allocation: one of "
                        + Units.duration(length) + " leaves tasks " + Units.duration(warnAt())
                        + "; shorten the timeout, or ask for more time");
    }

    public void requireFit(long timeout) {
        misfit(timeout).ifPresent(why -> {
            throw new UsageException(why);
        });
    }
}

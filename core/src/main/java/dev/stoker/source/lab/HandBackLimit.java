package dev.stoker.source.lab;

import dev.stoker.model.Attempt;
import dev.stoker.model.Outcome;
import dev.stoker.model.StopReason;
import java.util.List;

/**
 * Bounds how often a task is stopped by an allocation's time limit and queued again.
 *
 * @param fairRun an attempt that ran for fewer milliseconds began late in its allocation, and does not count
 */
public record HandBackLimit(int most, long fairRun) {
    static final Outcome OUT_OF_TIME = new Outcome.Stopped(StopReason.OUT_OF_TIME);

    /** Takes all of a task's attempts, oldest first. Each {@code stoker retry} gives it the same number again. */
    boolean isExceeded(List<Attempt> attempts) {
        return counts(attempts.getLast())
                && attempts.stream().filter(this::counts).count() % (most + 1L) == 0;
    }

    private boolean counts(Attempt attempt) {
        return attempt.ending() != null
                && attempt.ending().outcome().equals(OUT_OF_TIME)
                && attempt.elapsed(0) >= fairRun;
    }
}

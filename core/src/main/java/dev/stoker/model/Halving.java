package dev.stoker.model;

import java.util.Optional;

/**
 * When a job's tasks are compared: at the <i>rungs</i>, which are their {@code first} report of the goal's metric, and
 * then each time they have made {@code factor} times as many.
 */
public record Halving(Goal goal, int first, int factor) {
    /** Also without {@code --prune}, so that a later run which prunes can compare with these tasks. */
    public static Optional<Halving> of(Policy policy) {
        return Goal.of(policy)
                .map(goal ->
                        new Halving(goal, policy.get(JobSettings.PRUNE_AFTER), policy.get(JobSettings.PRUNE_FACTOR)));
    }

    public boolean isRung(long report) {
        long rung = Math.max(1, first);
        while (rung < report) {
            rung *= Math.max(2, factor);
        }
        return rung == report;
    }
}

package dev.stoker.model;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** The metric of {@code --minimize} or {@code --maximize}, which says which of a job's tasks is best. */
public record Goal(String metric, boolean maximize) {
    public static Optional<Goal> of(Policy policy) {
        String highest = policy.get(JobSettings.MAXIMIZE);
        String metric = highest.isEmpty() ? policy.get(JobSettings.MINIMIZE) : highest;
        return metric.isEmpty() ? Optional.empty() : Optional.of(new Goal(metric, !highest.isEmpty()));
    }

    /** The value on a scale where lower is better. */
    public double cost(double value) {
        return maximize ? 0.0 - value : value + 0.0;
    }

    /** Whether the value shows that training has broken down: it is NaN, or infinitely bad. */
    public boolean isHopeless(double value) {
        return Double.isNaN(value) || cost(value) == Double.POSITIVE_INFINITY;
    }

    /** The first {@code most} of the tasks that have a {@link Score#result}, best first. Of equals, the earlier task leads. */
    public List<Score> best(Collection<Score> scores, int most) {
        return scores.stream()
                .filter(score -> score.result(metric) != null)
                .sorted(Comparator.<Score>comparingDouble(score -> cost(Objects.requireNonNull(score.result(metric))))
                        .thenComparingInt(Score::index))
                .limit(most)
                .toList();
    }

    /** Such as "loss 0.25". */
    public String describe(double value) {
        return metric + " " + Curve.format(value);
    }

    /**
     * When a job's tasks are compared: at the <i>rungs</i>, which are their {@code first} report of the goal's metric, and
     * then each time they have made {@code factor} times as many.
     */
    public record Halving(Goal goal, int first, int factor) {
        /** Also without {@code --prune}, so that a later run which prunes can compare with these tasks. */
        public static Optional<Halving> of(Policy policy) {
            return Goal.of(policy)
                    .map(goal -> new Halving(
                            goal, policy.get(JobSettings.PRUNE_AFTER), policy.get(JobSettings.PRUNE_FACTOR)));
        }

        public boolean isRung(long report) {
            long rung = Math.max(1, first);
            while (rung < report) {
                rung *= Math.max(2, factor);
            }
            return rung == report;
        }
    }
}

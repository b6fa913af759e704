package dev.stoker.model;

import java.util.List;
import java.util.Optional;

/** The rules for the settings about metrics and pruning, which make sense only together. */
public final class MetricSettings {
    private static final List<Setting<?>> ALL = List.of(
            JobSettings.METRIC,
            JobSettings.MINIMIZE,
            JobSettings.MAXIMIZE,
            JobSettings.PRUNE,
            JobSettings.PRUNE_AFTER,
            JobSettings.PRUNE_FACTOR);

    private MetricSettings() {}

    /** Refuses what cannot be meant. */
    public static void check(Policy policy) {
        SettingValues given = policy.settings();
        if (given.has(JobSettings.MINIMIZE) && given.has(JobSettings.MAXIMIZE)) {
            throw new UsageException("a job has one goal; give either --minimize or --maximize");
        }
        Optional<Goal> goal = Goal.of(policy);
        if (goal.isPresent() && goal.get().metric().contains("=")) {
            throw new UsageException("--minimize and --maximize take a metric's name; give its expression to --metric");
        }
        if (policy.has(JobSettings.PRUNE) && goal.isEmpty()) {
            throw new UsageException(
                    "--prune needs a metric to compare tasks by; add --minimize METRIC or --maximize METRIC");
        }
        if (!policy.has(JobSettings.PRUNE)
                && (given.has(JobSettings.PRUNE_AFTER) || given.has(JobSettings.PRUNE_FACTOR))) {
            throw new UsageException("--prune-after and --prune-factor need --prune");
        }
        List<MetricPattern> metrics = MetricPattern.of(policy);
        if (metrics.size() > MetricPattern.MOST_METRICS) {
            throw new UsageException("a job can have at most " + MetricPattern.MOST_METRICS + " metrics");
        }
        if (metrics.stream().anyMatch(metric -> metric.name().length() > MetricPattern.LONGEST_NAME)) {
            throw new UsageException("a metric's name can have at most " + MetricPattern.LONGEST_NAME + " characters");
        }
    }

    /** The policy of a machine that joins a shared job. All its machines must measure and compare alike. */
    public static Policy joining(Policy own, Policy job, String directory) {
        SettingValues ours = own.settings().unusual(ALL);
        SettingValues theirs = job.settings().unusual(ALL);
        for (Setting<?> setting : ALL) {
            if (ours.has(setting) && !ours.get(setting).equals(theirs.get(setting))) {
                throw new UsageException(
                        directory + " holds a job that began " + (theirs.has(setting) ? "with another " : "without ")
                                + setting.flag()
                                + ", and all its machines must compare tasks alike\nLeave the flag out, or choose another directory with --shared.");
            }
        }
        return new Policy(own.settings().with(theirs), own.traits());
    }

    /** What does not fit a search that takes over the tasks of an earlier job, as a phrase with that job as its subject. */
    public static Optional<String> mismatch(Policy earlier, Counts counts, Policy now) {
        Optional<Goal> goal = Goal.of(earlier);
        if (counts.of(TaskState.PRUNED) > 0
                && goal.isPresent()
                && !Goal.of(now).equals(goal)
                && Goal.of(now).isPresent()) {
            return Optional.of("pruned " + Text.count(counts.of(TaskState.PRUNED), "task") + " by "
                    + (goal.get().maximize() ? "--maximize " : "--minimize ")
                    + Text.printable(goal.get().metric()) + "; only a run without --resume judges by the new goal");
        }
        List<MetricPattern> before = MetricPattern.of(earlier);
        return MetricPattern.of(now).stream()
                .filter(metric -> counts.done() > 0
                        && before.stream()
                                .anyMatch(old -> old.name().equals(metric.name())
                                        && !old.pattern()
                                                .pattern()
                                                .equals(metric.pattern().pattern())))
                .findFirst()
                .map(
                        metric -> "found " + Text.printable(metric.name())
                                + " with another expression, and its tasks keep those values; `stoker results --metric NAME=REGEX` reads all logs alike");
    }
}

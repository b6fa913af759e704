package dev.stoker.service.job;

import dev.stoker.model.Attempt;
import dev.stoker.model.Goal;
import dev.stoker.model.JobSettings;
import dev.stoker.model.MetricPattern;
import dev.stoker.model.Needs;
import dev.stoker.model.Policy;
import dev.stoker.model.Score;
import dev.stoker.model.Task;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** What a job's metrics say so far: its best task, what pruning has saved, and what is missing. */
public final class SearchOutcome {
    private static final int MOST_TIMED = 10_000;
    private static final int MOST_PROBLEMS = 3;

    /** A comparison within the first of so many parts of a run says little. */
    private static final int TOO_EARLY = 300;

    private final JobStatus status;
    private final List<Score> scores;

    public record Best(Goal goal, double value, Task task) {}

    /** In milliseconds of tasks, or with {@code ofGpus} of whole GPUs. {@code full} is what all would have taken unpruned. */
    public record Saving(long saved, long full, boolean ofGpus) {}

    public SearchOutcome(JobStatus status) {
        this.status = status;

        // A stream may have grown since the status was read.
        scores = status.handle().scores().stream()
                .filter(score -> score.index() < status.job().tasks())
                .toList();
    }

    public Optional<Best> best() {
        return Goal.of(policy())
                .flatMap(goal -> goal.best(scores, 1).stream()
                        .findFirst()
                        .map(score -> new Best(
                                goal,
                                Objects.requireNonNull(score.result(goal.metric())),
                                status.handle().task(score.index()))));
    }

    /** An estimate: a pruned task would have run for the median time of those that succeeded. The mean would count cold starts. */
    public Optional<Saving> saving() {
        int pruned = status.counts().of(TaskState.PRUNED);
        if (pruned == 0 || status.counts().of(TaskState.SUCCEEDED) == 0) {
            return Optional.empty();
        }
        Needs needs = status.job().spec().needs();
        // Tasks that share a GPU by memory have no fixed part of it.
        boolean ofGpus = needs.deviceCount() > 0 && needs.vram() == 0;
        double share = ofGpus ? needs.thousandths() / (double) Needs.WHOLE : 1;
        List<Long> whole = times(TaskState.SUCCEEDED).stream().sorted().toList();
        long usual = whole.isEmpty() ? 0 : whole.get((whole.size() - 1) / 2);
        double cut = mean(times(TaskState.PRUNED));
        double saved = Math.max(0, usual - cut) * pruned;
        double spent = cut * pruned + mean(whole) * status.counts().of(TaskState.SUCCEEDED);
        return Optional.of(new Saving(Math.round(saved * share), Math.round((saved + spent) * share), ofGpus));
    }

    /** Sentences about metrics that never appeared or could not be read. They hold what tasks have printed. */
    public List<String> warnings() {
        List<String> warnings = new ArrayList<>();
        int succeeded = status.counts().of(TaskState.SUCCEEDED);
        for (MetricPattern metric : MetricPattern.of(policy())) {
            long missing = succeeded
                    - scores.stream()
                            .filter(score -> score.state() == TaskState.SUCCEEDED && score.last(metric.name()) != null)
                            .count();
            if (missing > 0 && scores.stream().allMatch(score -> score.last(metric.name()) == null)) {
                warnings.add("no task has reported " + metric.name()
                        + (metric.bare()
                                ? "; Stoker looked for '" + metric.name() + ": NUMBER', and --metric '" + metric.name()
                                        + "=REGEX' finds other forms"
                                : "; Stoker looked for '" + metric.pattern() + "'"));
            } else if (missing > 0) {
                warnings.add(Text.count(missing, "task") + " succeeded without reporting " + metric.name());
            }
        }
        pruningTrouble().ifPresent(warnings::add);
        List<Score> troubled = scores.stream()
                .filter(score -> !score.metrics().problems().isEmpty())
                .toList();
        if (!troubled.isEmpty()) {
            Score first = troubled.getFirst();
            first.metrics().problems().stream()
                    .limit(MOST_PROBLEMS)
                    .forEach(problem -> warnings.add("task " + status.job().task(first.index()) + " " + problem));
        }
        if (troubled.size() > 1) {
            warnings.add("the metrics of " + Text.count(troubled.size() - 1, "other task")
                    + " had problems too; `stoker why TASK` shows them");
        }
        return warnings;
    }

    /** A training loss may come with each batch, and a bar that needs a terminal shows its values only at the end. */
    private Optional<String> pruningTrouble() {
        TaskMetrics.Rungs longest = scores.stream()
                .filter(score -> score.state() == TaskState.SUCCEEDED)
                .map(score -> score.metrics().rungs())
                .max(Comparator.comparingLong(TaskMetrics.Rungs::reports))
                .orElse(TaskMetrics.Rungs.NONE);
        if (!policy().has(JobSettings.PRUNE) || longest.reports() == 0) {
            return Optional.empty();
        }
        long first = policy().get(JobSettings.PRUNE_AFTER);
        String whole = "a whole run reports " + Text.count(longest.reports(), "value") + " of " + longest.metric();
        if (longest.reports() <= first) {
            return Optional.of(whole + ", so --prune has no early one to go by; "
                    + (first > 1 ? "lower --prune-after" : "print it once an epoch"));
        }
        return status.counts().of(TaskState.PRUNED) > 0 && longest.reports() > TOO_EARLY * first
                ? Optional.of(whole + ", and pruning began at value " + first
                        + ", which may say little; raise --prune-after, or choose a metric that comes once an epoch")
                : Optional.empty();
    }

    private Policy policy() {
        return status.job().spec().policy();
    }

    private List<Long> times(TaskState state) {
        List<Long> times = new ArrayList<>();
        status.handle().visit(EnumSet.of(state), task -> {
            Attempt latest = task.latest();
            if (latest != null) {
                times.add(latest.worked(0));
            }
            return times.size() < MOST_TIMED;
        });
        return times;
    }

    private static double mean(List<Long> times) {
        return times.stream().mapToLong(Long::longValue).average().orElse(0);
    }
}

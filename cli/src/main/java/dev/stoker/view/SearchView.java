package dev.stoker.view;

import dev.stoker.model.Goal;
import dev.stoker.model.Job;
import dev.stoker.model.Score;
import dev.stoker.model.StokerException;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Moment;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.JobHandle;
import dev.stoker.service.job.JobStatus;
import dev.stoker.service.job.SearchOutcome;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A job's best task and what pruning has saved: in its summary, and while it runs. */
final class SearchView {
    /** A live view reads the scores again after this many times as long as reading them took. */
    private static final int REST_PER_WORK = 50;

    private final Workspace workspace;
    private final Job job;
    private final Goal goal;
    private @Nullable JobHandle handle;
    private @Nullable Double bestValue;
    private String line = "";
    private Moment readAt = Moment.LONG_AGO;

    SearchView(Workspace workspace, Job job, Goal goal) {
        this.workspace = workspace;
        this.job = job;
        this.goal = goal;
    }

    /** Safe to show. */
    static List<String> summary(JobStatus status) {
        SearchOutcome outcome = new SearchOutcome(status);
        List<String> lines = new ArrayList<>();
        outcome.best()
                .ifPresentOrElse(
                        best -> {
                            String params = best.task().point().describeParams();
                            lines.add((status.counts().unsettled() > 0 ? "Best so far: " : "Best: ")
                                    + best.goal().describe(best.value()) + " in task "
                                    + best.task().id() + (params.isEmpty() ? "" : " (" + params + ")"));
                            lines.add("  " + best.task().command().shellLine());
                        },
                        () -> Goal.of(status.job().spec().policy())
                                .filter(_ -> status.counts().unsettled() == 0)
                                .ifPresent(goal -> lines.add(
                                        "There is no best task, because none ran to its end with a number for "
                                                + goal.metric())));
        outcome.saving()
                .ifPresent(saving -> lines.add("Pruning saved about " + Units.duration(saving.saved()) + " of "
                        + (saving.ofGpus() ? "GPU" : "task") + " time, "
                        + saving.saved() * 100 / Math.max(1, saving.full()) + "% of running every task to its end"));
        outcome.warnings().forEach(warning -> lines.add("Warning: " + warning));
        return lines.stream().map(Text::printable).toList();
    }

    /** For a view that is redrawn. */
    String liveLine() {
        if (readAt.hasCome()) {
            Moment began = Moment.now();
            line = Text.printable(describe(handle().scores()));
            readAt = Moment.in(Math.max(Units.SECOND / 2, REST_PER_WORK * began.age()));
        }
        return line;
    }

    /** What to add to the line of a task that has just succeeded. */
    String remark(Task task) {
        try {
            Double value = handle().metrics(task.id().index()).last().get(goal.metric());
            if (value == null) {
                return "";
            }
            if (bestValue == null || readAt.hasCome()) {
                Moment began = Moment.now();
                bestValue = best(handle().scores())
                        .map(score -> score.result(goal.metric()))
                        .orElse(null);
                readAt = Moment.in(REST_PER_WORK * began.age());
            }
            boolean leads = !value.isNaN() && (bestValue == null || goal.cost(value) <= goal.cost(bestValue));
            bestValue = leads ? value : bestValue;
            return " with " + Text.printable(goal.describe(value)) + (leads ? " (best so far)" : "");
        } catch (StokerException | UsageException e) {
            // The agent reports a queue that cannot be read.
            return "";
        }
    }

    private String describe(List<Score> scores) {
        Optional<Score> best = best(scores);
        // Until a task has ended, the running one that leads stands in.
        Optional<Score> shown = best.or(() -> scores.stream()
                .filter(score -> score.state() == TaskState.RUNNING && score.last(goal.metric()) != null)
                .min(Comparator.comparingDouble(score -> goal.cost(value(score)))));
        return shown.map(score -> {
                    Task task = handle().task(score.index());
                    return "best so far: " + goal.describe(value(score)) + " in "
                            + task.id().brief() + (best.isPresent() ? "" : ", still running") + "  "
                            + task.label(job.spec().work());
                })
                .orElse("no " + goal.metric() + " to compare yet");
    }

    private Optional<Score> best(List<Score> scores) {
        return goal.best(scores, 1).stream().findFirst();
    }

    private double value(Score score) {
        return Objects.requireNonNull(score.last(goal.metric()));
    }

    private JobHandle handle() {
        // A stream has more tasks each time.
        if (handle == null || job.streaming()) {
            handle = new Inspector(workspace).handle(job).status().handle();
        }
        return handle;
    }
}

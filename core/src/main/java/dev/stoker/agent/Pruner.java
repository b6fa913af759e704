package dev.stoker.agent;

import dev.stoker.model.Attempt;
import dev.stoker.model.Goal.Halving;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Policy;
import dev.stoker.model.Score;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.TaskState;
import dev.stoker.os.Moment;
import dev.stoker.plan.Ladder;
import dev.stoker.source.Source;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Keeps a job's {@link Ladder} up to date with its source, where other agents store their tasks' values too. */
final class Pruner {
    /** The source is read again after this many times as long as reading it took. */
    private static final int REST_PER_WORK = 50;

    private final Source source;
    private @Nullable Ladder ladder;
    private Moment readAt = Moment.LONG_AGO;

    Pruner(Source source) {
        this.source = source;
    }

    /** Whether a running task has fallen behind. */
    boolean stops(Job job, Attempt attempt, TaskMetrics reported) {
        return !reported.rungs().values().isEmpty()
                && ladder(job, reported)
                        .filter(rungs -> !rungs.climb(
                                attempt.task().index(), reported.rungs().values()))
                        .isPresent();
    }

    /** What to store of an attempt that leaves its task in this state. */
    TaskMetrics record(Job job, Attempt attempt, TaskMetrics reported, TaskState state) {
        return ladder(job, reported)
                .map(rungs -> {
                    int index = attempt.task().index();
                    TaskMetrics stored = new TaskMetrics(
                            reported.last(),
                            new TaskMetrics.Rungs(
                                    rungs.halving().goal().metric(),
                                    reported.rungs().reports(),
                                    rungs.record(index, reported.rungs().values(), state)),
                            reported.problems());
                    rungs.learn(new Score(index, state, stored));
                    return stored;
                })
                .orElse(reported);
    }

    /** Nothing if the job does not prune, or if {@code retry} has changed its goal since the attempt began. */
    private Optional<Ladder> ladder(Job job, TaskMetrics reported) {
        Policy policy = job.spec().policy();
        Halving halving = policy.has(JobSettings.PRUNE) ? Halving.of(policy).orElse(null) : null;
        String judged = reported.rungs().metric();
        if (halving == null
                || !(judged.isEmpty() || judged.equals(halving.goal().metric()))) {
            return Optional.empty();
        }
        if (ladder == null || !ladder.halving().equals(halving)) {
            ladder = new Ladder(halving);
            readAt = Moment.LONG_AGO;
        }
        if (readAt.hasCome()) {
            Moment began = Moment.now();
            source.scores(job).forEach(ladder::learn);
            readAt = Moment.in(REST_PER_WORK * Math.max(1, began.age()));
        }
        return Optional.of(ladder);
    }
}

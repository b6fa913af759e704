package dev.stoker.agent;

import dev.stoker.metric.MetricReader;
import dev.stoker.metric.MetricReader.Report;
import dev.stoker.model.Attempt;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Policy;
import dev.stoker.model.StokerException;
import dev.stoker.model.StorageException;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.TaskState;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Disk;
import dev.stoker.os.Moment;
import dev.stoker.os.OsPaths;
import dev.stoker.process.LogFile;
import dev.stoker.source.Source;
import org.jspecify.annotations.Nullable;

/**
 * Follows what a running attempt reports. Its files are read on another thread whenever they have grown. A task that
 * reports nothing costs a look for its metrics file each second, and one at its end.
 */
final class MetricWatch {
    /** How long the result of an attempt that has ended waits for its output to be read. */
    static final long PATIENCE = 15 * Units.SECOND;

    private static final long FASTEST_LOOK = 10;
    private static final long SLOWEST_SAVE = 10 * Units.SECOND;

    private final Attempt attempt;
    private final ServedJob served;
    private final Policy policy;
    private final boolean readsLog;
    private final Moment began = Moment.now();
    private @Nullable MetricReader reader;
    private @Nullable Pass pass;
    private Report report = Report.NONE;
    private @Nullable TaskMetrics result;
    private String seen = "";
    private Moment lookAt;
    private Moment saveAt = began.plus(Units.SECOND);
    private Moment sourceAt = Moment.LONG_AGO;
    private Moment followedAt = began;
    private long waited;
    private int rungsJudged;
    private boolean unsaved;
    private boolean complete;
    private volatile boolean abandoned;

    /** One reading of what is new. Only its own thread writes to it. */
    private static final class Pass {
        private final boolean isLast;
        private volatile @Nullable Report report;

        Pass(boolean isLast) {
            this.isLast = isLast;
        }
    }

    MetricWatch(Attempt attempt, ServedJob served, Policy policy) {
        this.attempt = attempt;
        this.served = served;
        this.policy = policy;
        readsLog = MetricReader.readsLogs(policy);
        lookAt = began.plus(pause());
        // The values of an earlier attempt must not pass for this one's.
        unsaved = readsLog && attempt.number() > 1;
    }

    /** Whether the attempt has ended and all its output has been read. */
    boolean isComplete() {
        return complete;
    }

    /** The agent makes a step each second anyway. */
    Moment dueAt() {
        return complete || pass != null || !policy.has(JobSettings.PRUNE) ? Moment.NEVER : lookAt;
    }

    /** Starts a reading if one is due, and takes in one that has finished. That calls {@code wake} from its thread. */
    void follow(boolean ended, Runnable wake, Moment now) {
        if (complete) {
            return;
        }
        Report read = pass == null ? null : pass.report;
        if (pass != null && read != null) {
            unsaved |= !read.equals(report);
            report = read;
            complete = pass.isLast;
            pass = null;
        }
        // In steps, so that time in which this process was suspended does not count.
        waited += ended && pass != null ? Math.min(Units.SECOND, now.since(followedAt)) : 0;
        followedAt = now;
        if (!complete && waited >= PATIENCE) {
            abandoned = true;
            complete = true;
            report = MetricReader.tooSlow(report);
        } else if (!complete && pass == null && (ended || now.hasReached(lookAt))) {
            look(ended, wake, now);
        }
    }

    /** Stores what is new of a running attempt, and says whether it should be pruned, if {@code mayPrune}. */
    boolean judge(Source source, boolean mayPrune, Moment now) {
        boolean stops = false;
        try {
            int rungs = report.metrics().rungs().values().size();
            if (mayPrune && rungs != rungsJudged && now.hasReached(sourceAt) && policy.has(JobSettings.PRUNE)) {
                stops = served.pruner().stops(served.job(), attempt, report.metrics());
                rungsJudged = rungs;
                // Other agents compare with it, and the next agent must know which rungs it has passed.
                saveAt = now;
            }
            if (unsaved && now.hasReached(saveAt) && now.hasReached(sourceAt)) {
                TaskMetrics metrics =
                        served.pruner().record(served.job(), attempt, report.metrics(), TaskState.RUNNING);
                unsaved = source.atomically(() -> {
                    source.saveMetrics(attempt, metrics, report.curves());
                    return false;
                });
                saveAt = now.plus(Math.clamp(now.since(began) / 60, Units.SECOND, SLOWEST_SAVE));
            }
        } catch (StorageException e) {
            // The agent's turns report the trouble, and the ending carries the metrics too.
            sourceAt = now.plus(5 * Units.SECOND);
        }
        return stops;
    }

    /** Stores the final metrics. Call it in the transaction that stores the ending, and before that. */
    TaskMetrics finish(Source source, Attempt ended, TaskState verdict) {
        if (seen.isEmpty() && attempt.number() == 1) {
            return TaskMetrics.NONE;
        }
        if (result == null) {
            result = served.pruner().record(served.job(), attempt, report.metrics(), verdict);
        }
        source.saveMetrics(ended, result, report.curves());
        return result;
    }

    /** Stops a reading that is under way. */
    void abandon() {
        abandoned = true;
    }

    private void look(boolean ended, Runnable wake, Moment now) {
        lookAt = now.plus(pause());
        String state = (readsLog ? stateOf(attempt.log()) : "") + stateOf(MetricReader.fileBeside(attempt.log()));
        if (state.equals(seen) && (seen.isEmpty() || !ended)) {
            complete = ended;
            return;
        }
        seen = state;
        Pass next = new Pass(ended);
        pass = next;
        Thread.ofPlatform().daemon().name("stoker-metrics").start(() -> {
            next.report = read(ended);
            if (!abandoned) {
                wake.run();
            }
        });
    }

    private Report read(boolean ended) {
        try {
            if (reader == null) {
                reader = new MetricReader(LogFile.of(attempt), policy);
            }
            return reader.read(ended, () -> abandoned);
        } catch (StokerException | UsageException e) {
            return Report.NONE.unfinished(String.valueOf(e.getMessage()));
        }
    }

    /** A decision to prune comes at most a twentieth of the attempt's time late. */
    private long pause() {
        return policy.has(JobSettings.PRUNE)
                ? Math.clamp(began.age() / 20, FASTEST_LOOK, Units.SECOND)
                : Units.SECOND / 2;
    }

    private static String stateOf(String path) {
        return Disk.attributes(OsPaths.of(path))
                .map(file -> file.size() + " " + file.lastModifiedTime().toMillis() + ";")
                .orElse("");
    }
}

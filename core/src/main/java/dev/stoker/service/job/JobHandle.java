package dev.stoker.service.job;

import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.Curve;
import dev.stoker.model.Ending;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.PauseRequests;
import dev.stoker.model.Score;
import dev.stoker.model.Task;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Moment;
import dev.stoker.os.Poll;
import dev.stoker.process.LogFile;
import dev.stoker.service.daemon.QueueOperations;
import dev.stoker.service.home.Workspace;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Reads and changes one job, wherever it is stored. It comes from an {@link Inspector}, and stays on that thread. */
public abstract sealed class JobHandle permits QueueJob, DirectoryJob {
    final Workspace workspace;
    final QueueOperations kind;
    final Job job;

    /** Attempts that had an incident or were lost. Of a great many, {@code isPartial} says that these are the first. */
    public record Noteworthy(List<Attempt> attempts, boolean isPartial) {}

    JobHandle(Workspace workspace, Job job) {
        this.workspace = workspace;
        this.job = job;
        kind = QueueOperations.of(workspace);
    }

    /** The job as it was when this handle was made. A {@link #status} has a newer handle. */
    public Job job() {
        return job;
    }

    public Target whole() {
        return new Target(this, null);
    }

    public abstract JobStatus status();

    public Task task(int index) {
        if (index >= job.tasks()) {
            throw new UsageException("there is no task " + job.task(index) + "; job " + job.reference() + " has "
                    + Text.count(job.tasks(), "task") + ", counted from 0");
        }
        return read(index);
    }

    /** Visits the tasks in these states, in order, until the visitor returns false. */
    public void visit(Set<TaskState> states, Predicate<Task> visitor) {
        visit(states, 0, visitor);
    }

    public abstract void visit(Set<TaskState> states, int first, Predicate<Task> visitor);

    /** Oldest first. */
    public abstract List<Attempt> attempts(Task task);

    public Optional<Attempt> attempt(Task task, long number) {
        return attempts(task).stream()
                .filter(attempt -> attempt.number() == number)
                .findFirst();
    }

    /** A file on this machine with the attempt's output so far. Ask again to bring it up to date. */
    public LogFile log(Attempt attempt) {
        return LogFile.of(attempt);
    }

    /** The state and last values of every task that has reported a metric, in order. It reads no log and no curve. */
    public abstract List<Score> scores();

    /** The last values of one task. */
    public abstract TaskMetrics metrics(int index);

    /** The curves of a task's latest attempt, by metric. None is empty. */
    public abstract Map<String, Curve> curves(int index);

    /** The cost grows with the number of such attempts, and not with the size of the job. */
    public abstract Noteworthy noteworthy();

    /** The milliseconds since the attempt's log last grew, if that is known. */
    public abstract Optional<Long> outputAge(Attempt attempt);

    /** The attempt's devices as {@code stoker status} lists them. */
    public String devices(Attempt attempt) {
        return attempt.location().gpuList();
    }

    /** The ids of running attempts whose agents have not been heard from. */
    public Set<Long> silent() {
        return Set.of();
    }

    /** Who works on the job, as of the last {@link #status}. Only a shared directory records that. */
    public Optional<DirectoryJob.Machines> machines(Counts counts) {
        return Optional.empty();
    }

    /** This job, for a feature that only a queue has. */
    public abstract QueueJob inQueue(String feature);

    /** One sentence on why the task is in its state, or empty. */
    public String why(Task task) {
        Attempt latest = task.latest();
        Ending ending = latest == null ? null : latest.ending();
        long delay = task.retryState().notBefore() - System.currentTimeMillis();
        Optional<String> upstream = whyUpstream(task);
        if (upstream.isPresent()) {
            return upstream.get();
        }
        return switch (task.state()) {
            case QUEUED -> delay > 0 ? "its retry delay ends in " + Units.duration(delay) : status().whyWaiting();
            case HELD -> "it was held; `stoker unhold " + job.id() + "` lets it go";
            case SKIPPED -> "a job, which it came after, did not succeed";
            case RUNNING -> latest == null ? "" : whyRunning(latest);
            case CANCELLED ->
                job.spec().policy().has(JobSettings.FAIL_FAST)
                                && status().counts().failures() > 0
                        ? "another task failed, and the job has --fail-fast"
                        : "";
            case PRUNED -> whyPruned(metrics(task.id().index()));
            case SUCCEEDED, FAILED, TIMED_OUT, LOST ->
                ending == null ? "" : ending.outcome().describe();
        };
    }

    abstract Task read(int index);

    /** Whether a user has paused the job as a whole. */
    abstract boolean isPaused();

    abstract String whyWaiting(JobStatus status);

    /** Why the task is in its state, if another job is the reason. */
    Optional<String> whyUpstream(Task task) {
        return Optional.empty();
    }

    /** Says which hold keeps the target from ending, if one does. */
    Optional<String> obstructingHold(Target target, JobStatus status) {
        return Optional.empty();
    }

    /** Runs the {@code --notify} command of a job that has ended with no agent left to do so. */
    void notifyIfOwed() {}

    abstract int cancel(Selection selection);

    abstract int requeue(Selection selection);

    /** Whether a job without an agent can only go on if the user starts it again. */
    boolean isAbandoned(JobStatus status) {
        return false;
    }

    /** Starts an agent for a job that has none, or says why its tasks go on waiting. */
    abstract Optional<String> revive(JobStatus status);

    /** The milliseconds between two looks at the job while waiting for it. */
    abstract long pace();

    JobStatus await(Target target) {
        Moment revivedAt = Moment.LONG_AGO;
        boolean warned = false;
        Moment holdCheckAt = Moment.LONG_AGO;
        while (true) {
            JobStatus status = kind.retrying(this::status);
            if (kind.retrying(() -> target.hasEnded(status))) {
                notifyIfOwed();
                return status;
            }
            if (holdCheckAt.hasCome()) {
                Optional<String> hold = kind.retrying(
                        () -> isPaused() ? Optional.of(PauseRequests.describe(job)) : obstructingHold(target, status));
                hold.ifPresent(workspace::note);
                holdCheckAt = hold.isPresent() ? Moment.NEVER : Moment.in(Units.SECOND);
            }
            if (status.unattended()) {
                if (isAbandoned(status)) {
                    // It may have ended between the two looks.
                    return status();
                }
                kind.retrying(() -> {
                    kind.settle();
                    return true;
                });
                if (revivedAt.age() >= QueueOperations.REVIVAL_INTERVAL) {
                    revivedAt = Moment.now();
                    Optional<String> obstacle = revive(status);
                    if (obstacle.isPresent() && !warned) {
                        warned = true;
                        workspace.note(obstacle.get());
                    }
                }
            }
            Poll.pause(pace());
        }
    }

    private String whyRunning(Attempt attempt) {
        if (silent().contains(attempt.id())) {
            return "its agent on " + attempt.location().host()
                    + " is silent, and it may still run there; `stoker retry " + attempt.task()
                    + "` runs it again regardless";
        }
        return attempt.stop() == null
                ? attempt.pause().describe()
                : "it is being ended: " + attempt.stop().words();
    }

    private static String whyPruned(TaskMetrics metrics) {
        return metrics.rungs().values().entrySet().stream()
                .max(Comparator.<Map.Entry<Long, Double>, Boolean>comparing(rung -> !Double.isFinite(rung.getValue()))
                        .thenComparing(Map.Entry::getKey))
                .map(rung -> "its " + Text.printable(metrics.rungs().metric()) + " was " + Curve.format(rung.getValue())
                        + " at report " + rung.getKey()
                        + (Double.isFinite(rung.getValue()) ? ", behind that of other tasks" : ""))
                .orElse("it fell behind other tasks");
    }
}

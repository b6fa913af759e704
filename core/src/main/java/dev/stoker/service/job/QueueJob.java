package dev.stoker.service.job;

import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.Curve;
import dev.stoker.model.Job;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Policy;
import dev.stoker.model.Score;
import dev.stoker.model.Span;
import dev.stoker.model.StokerException;
import dev.stoker.model.StopReason;
import dev.stoker.model.Task;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.os.Disk;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import dev.stoker.process.LogFile;
import dev.stoker.service.home.Notifier;
import dev.stoker.service.home.ReservedSpace;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.InputSpool;
import dev.stoker.source.queue.PauseStore;
import dev.stoker.source.queue.Queue;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** A job in the embedded queue or in a lab's. Each change is stored first; waking an agent only shortens the wait. */
public final class QueueJob extends JobHandle {
    private static final int MOST_NOTEWORTHY = 10_000;

    private final Queue queue;

    public QueueJob(Workspace workspace, Job job) {
        super(workspace, job);
        queue = workspace.queue();
    }

    /** Call it inside the read that gave {@code job}, so that the counts belong to it. */
    static JobStatus assess(Workspace workspace, Job job) {
        QueueJob handle = new QueueJob(workspace, job);
        Counts counts = workspace.jobs().counts(job.id());
        boolean attended = job.isFinished()
                || (job.foreground() ? workspace.isServed(job.id()) : handle.kind.hasAgent(job))
                || (!job.foreground() && counts.unsettled() == counts.of(TaskState.HELD));
        return new JobStatus(handle, counts, !attended);
    }

    @Override
    public JobStatus status() {
        return queue.reading(() -> assess(workspace, queue.jobs().get(job.id())));
    }

    @Override
    public void visit(Set<TaskState> states, int first, Predicate<Task> visitor) {
        queue.tasks().visit(job, states, first, visitor);
    }

    @Override
    public List<Attempt> attempts(Task task) {
        return queue.tasks().attempts(task.id());
    }

    @Override
    public LogFile log(Attempt attempt) {
        return new LogFile(kind.log(attempt), "");
    }

    @Override
    public List<Score> scores() {
        return queue.metrics().scores(job.id());
    }

    @Override
    public TaskMetrics metrics(int index) {
        return queue.metrics().metrics(job.task(index));
    }

    @Override
    public Map<String, Curve> curves(int index) {
        return queue.metrics().curves(job.task(index));
    }

    @Override
    public Noteworthy noteworthy() {
        List<Attempt> found = queue.tasks().noteworthy(job.id(), MOST_NOTEWORTHY);
        return new Noteworthy(found, found.size() == MOST_NOTEWORTHY);
    }

    @Override
    public Optional<Long> outputAge(Attempt attempt) {
        return kind.log(attempt).equals(attempt.log())
                ? Disk.attributes(OsPaths.of(attempt.log()))
                        .map(file -> Math.max(
                                0,
                                System.currentTimeMillis()
                                        - file.lastModifiedTime().toMillis()))
                : workspace.lab().outputAge(attempt);
    }

    @Override
    public String devices(Attempt attempt) {
        return kind.devices(attempt.location());
    }

    @Override
    public Set<Long> silent() {
        return kind.silentIds();
    }

    @Override
    public QueueJob inQueue(String feature) {
        return this;
    }

    public void setPriority(int priority) {
        queue.store(() -> queue.jobs().setPriority(job.id(), priority));
    }

    @Override
    Task read(int index) {
        return queue.tasks().get(job, index);
    }

    @Override
    boolean isPaused() {
        return new PauseStore(queue).isPaused(job.id());
    }

    @Override
    String whyWaiting(JobStatus status) {
        if (status.unattended()) {
            return kind.whyUnattended(job);
        }
        Optional<String> upstream = new Upstream(queue, job).whyWaiting();
        if (upstream.isPresent()) {
            return upstream.get();
        }
        Optional<String> standstill = kind.standstill(job);
        if (standstill.isPresent()) {
            return standstill.get();
        }
        long delayed = queue.tasks().delayed(job.id(), System.currentTimeMillis());
        if (delayed > 0 && delayed == status.counts().of(TaskState.QUEUED)) {
            return "a retry delay has not ended";
        }
        String reason = kind.reason(job);
        return reason.isEmpty() ? "other tasks are ahead of it in line" : reason;
    }

    @Override
    Optional<String> whyUpstream(Task task) {
        return new Upstream(queue, job).why(task);
    }

    @Override
    Optional<String> obstructingHold(Target target, JobStatus status) {
        int held = status.counts().of(TaskState.HELD);
        if (target.index() == null ? held > 0 : target.task().state() == TaskState.HELD) {
            return Optional.of(target
                    + (target.index() != null || held == status.counts().total()
                            ? " is held"
                            : " has " + Text.count(held, "held task"))
                    + "; waiting until `stoker unhold " + job.id() + "` lets it go on");
        }
        return new Upstream(queue, job)
                .heldJob()
                .map(parent -> target + " comes after job " + parent + ", which is held; waiting until `stoker unhold "
                        + parent + "` lets it go on");
    }

    @Override
    int cancel(Selection target) {
        int count = ReservedSpace.spendOn(
                workspace.home(),
                () -> change(() -> {
                    int cancelled = queue.transitions().cancel(target.scope());
                    // A silent agent's tasks may still run, but the user has asked to give them up.
                    kind.abandonSilent(target::includes);
                    return cancelled;
                }));
        kind.endUnattended(job);
        Notifier.runDue(workspace);
        return count;
    }

    @Override
    int requeue(Selection target) {
        int count = change(() -> queue.transitions().requeue(target.scope()));
        if (count > 0) {
            kind.endUnattended(job);
            ensureAgent();
        }
        return count;
    }

    /** Stores more tasks, unless the job has got some since this handle was made. Says whether it did. */
    public boolean add(InputSpool records, List<String> words) {
        Downstream downstream = new Downstream(workspace, List.of(job.id()));
        boolean stored = queue.request(() -> {
            if (queue.jobs().get(job.id()).tasks() != job.tasks()) {
                return false;
            }
            refuseFailedParent(Set.of());
            keepServed();
            queue.jobs().add(queue.jobs().get(job.id()), records, words);
            queue.transitions()
                    .welcome(
                            job.id(),
                            new Span(job.tasks(), queue.jobs().get(job.id()).tasks() - 1));
            queue.transitions().conclude(job.id(), System.currentTimeMillis());
            return true;
        });
        if (stored) {
            if (queue.tasks().rest(job.id()) == TaskState.HELD) {
                workspace.note("job " + job.id() + " is held, and so are its new tasks");
            }
            ensureAgent();
            downstream.wake();
        }
        return stored;
    }

    int hold(Selection target) {
        return change(() -> queue.transitions().hold(target.scope()));
    }

    int unhold(Selection target) {
        int count = change(() -> queue.transitions().unhold(target.scope()));
        if (count > 0 && !job.foreground()) {
            kind.ensureAgent(job);
        }
        return count;
    }

    /** Lets those parents pass that are about to be retried. */
    void refuseFailedParent(Set<Long> retried) {
        queue.transitions()
                .failedDependency(job.id())
                .filter(failed -> !retried.contains(failed.parent()))
                .ifPresent(failed -> {
                    throw new UsageException("job " + job.id() + " comes after " + failed.describe()
                            + ", which did not succeed; retry that one first");
                });
    }

    /** After a retry, which cannot free the followers of tasks that did not succeed. */
    void noteStillSkipped(Selection target) {
        if (job.spec().work().leader() != null) {
            target.visit(EnumSet.of(TaskState.SKIPPED), task -> {
                workspace.note("task " + task.id() + " stays skipped: " + why(task));
                return false;
            });
        }
    }

    /** Call it inside a request. */
    int storeRetry(Selection target) {
        refuseFailedParent(Set.of());
        keepServed();
        int queued = queue.jobs().counts(job.id()).of(TaskState.QUEUED);
        kind.abandonSilent(target::includes);
        int count = queue.jobs().counts(job.id()).of(TaskState.QUEUED)
                - queued
                + queue.transitions().retry(target.scope());
        queue.transitions().conclude(job.id(), System.currentTimeMillis());
        return count;
    }

    void ensureAgent() {
        Job now = queue.jobs().get(job.id());

        if (!now.isFinished() && !now.foreground()) {
            kind.ensureAgent(now);
        }
    }

    @Override
    boolean isAbandoned(JobStatus status) {
        return status.job().foreground() && status.counts().of(TaskState.RUNNING) == 0;
    }

    @Override
    Optional<String> revive(JobStatus status) {
        return status.job().foreground() ? Optional.empty() : kind.revive();
    }

    @Override
    long pace() {
        return kind.pace();
    }

    /** A task that is being cancelled still shows as running, and a retry would pass it over. */
    void awaitCancelled(Selection target) {
        Predicate<Attempt> cancelled = attempt -> attempt.stop() == StopReason.CANCELLED && target.includes(attempt);
        BooleanSupplier ending = () -> queue.tasks().running().stream().anyMatch(cancelled);
        if (ending.getAsBoolean()) {
            workspace.note(target + ": waiting for cancelled tasks to end");
        }
        while (ending.getAsBoolean()) {
            if (!kind.endUnattended(job)) {
                throw new StokerException("nothing is retried, because the queue cannot be written");
            }
            // An attempt that is still silent is on another machine, or its agent is frozen. Nobody will end it.
            if (kind.silent().stream().anyMatch(cancelled)) {
                queue.request(() -> workspace.lab().abandonSilent(cancelled));
            }
            Poll.pause(pace());
        }
    }

    /** A job whose {@code run} has gone passes to the background agent, without that run's pipe and terminal. */
    private void keepServed() {
        Job current = queue.jobs().get(job.id());
        boolean staysWithRun = current.foreground() && !current.isFinished() && workspace.isServed(job.id());
        JobSpec spec = current.spec();
        if (!staysWithRun) {
            queue.jobs()
                    .amend(
                            job.id(),
                            spec.withTerms(
                                    spec.devices(), spec.needs(), spec.policy().without(Policy.Trait.SHARES_OUTPUT)),
                            false);
        }
        if (!staysWithRun && !kind.isFollowed(job)) {
            queue.jobs().endStream(job.id());
        }
    }

    /** Stores a step, and ends the job if that has settled its last task. */
    private int change(Supplier<Integer> step) {
        return queue.request(() -> {
            int count = step.get();
            queue.transitions().conclude(job.id(), System.currentTimeMillis());
            return count;
        });
    }
}

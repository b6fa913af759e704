package dev.stoker.service.job;

import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.Curve;
import dev.stoker.model.Score;
import dev.stoker.model.Shell;
import dev.stoker.model.StorageException;
import dev.stoker.model.Task;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.TaskState;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.OsPaths;
import dev.stoker.service.home.Notifier;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.site.Allocations;
import dev.stoker.source.directory.SharedJob;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** A job in a shared directory. Changes are files, which each machine's agent finds by itself. */
public final class DirectoryJob extends JobHandle {

    private static final int MOST_NOTEWORTHY = 500;

    private final SharedJob source;

    /** An agent that is alive, or that died without leaving. {@code age} is that of its heartbeat, in milliseconds. */
    public record Machine(String host, int pid, boolean alive, long age, List<Integer> tasks) {}

    public record Machines(List<Machine> all, List<Allocations.Row> allocations) {}

    DirectoryJob(Workspace workspace, SharedJob source, boolean finished) {
        super(workspace, source.job(finished));
        this.source = source;
    }

    @Override
    public JobStatus status() {
        Counts counts = source.refresh();
        boolean finished = counts.unsettled() == 0;
        return new JobStatus(
                new DirectoryJob(workspace, source, finished),
                counts,
                !finished && source.agents().stream().noneMatch(SharedJob.Agent::alive));
    }

    @Override
    public void visit(Set<TaskState> states, int first, Predicate<Task> visitor) {
        source.visit(states, first, visitor);
    }

    @Override
    public List<Attempt> attempts(Task task) {
        return source.attempts(task.id().index());
    }

    @Override
    public List<Score> scores() {
        return source.scores();
    }

    @Override
    public TaskMetrics metrics(int index) {
        return source.metrics(index);
    }

    @Override
    public Map<String, Curve> curves(int index) {
        return source.curves(index);
    }

    @Override
    public Noteworthy noteworthy() {
        List<Integer> tasks = source.noteworthyTasks();
        return new Noteworthy(
                tasks.stream()
                        .limit(MOST_NOTEWORTHY)
                        .flatMap(index -> source.attempts(index).stream())
                        .filter(Attempt::isNoteworthy)
                        .toList(),
                tasks.size() > MOST_NOTEWORTHY);
    }

    @Override
    public Optional<Long> outputAge(Attempt attempt) {
        return source.age(OsPaths.of(attempt.log()));
    }

    @Override
    public Optional<Machines> machines(Counts counts) {
        List<Machine> machines = source.agents().stream()
                .filter(agent -> !job.isFinished())
                .map(agent -> new Machine(
                        agent.heartbeat().host(),
                        agent.heartbeat().pid(),
                        agent.alive(),
                        agent.heartbeat().age(),
                        agent.tasks()))
                .toList();

        return Optional.of(new Machines(machines, new Allocations(workspace, job).list()));
    }

    @Override
    public QueueJob inQueue(String feature) {
        throw new UsageException(
                feature + " needs a job in the queue, and " + job.reference() + " is a shared directory");
    }

    @Override
    Task read(int index) {
        return source.task(index);
    }

    @Override
    boolean isPaused() {
        return source.isPaused();
    }

    @Override
    String whyWaiting(JobStatus status) {
        return status.unattended()
                ? "no machine works on it; `stoker run --shared " + Shell.quote(job.directory()) + "` joins it"
                : "for a free device on one of its machines";
    }

    @Override
    void notifyIfOwed() {
        if (job.spec().policy().notifyCommand().isEmpty()) {
            return;
        }
        Counts counts = source.refresh();
        if (counts.unsettled() == 0 && source.agents().stream().noneMatch(SharedJob.Agent::alive)) {
            try {
                source.requireOwn();
                source.notifyOnce(() -> Notifier.runNow(workspace, job, counts));
            } catch (UsageException someoneElses) {
                // Looking at a colleague's job must not run their command.
            } catch (StorageException e) {
                workspace.note("the --notify command has to wait: " + e.getMessage());
            }
        }
    }

    @Override
    int cancel(Selection target) {
        int count = target.isWhole() ? source.cancel(null) : source.cancelEach(target::includes);
        if (target.isWhole()) {
            new Allocations(workspace, job).cancel();
        }
        notifyIfOwed();
        return count;
    }

    @Override
    int requeue(Selection target) {
        List<Attempt> running = target.running();
        running.forEach(source::requeue);
        return running.size();
    }

    static UsageException ownTerms() {
        return new UsageException(
                "in a shared directory each machine has its own needs and limits; give them to `stoker run --shared`");
    }

    void checkRetry(Selection target) {
        source.checkRetry(target.isWhole() ? null : target::includes);
    }

    int retry(Selection target) {
        int count = source.retry(target.isWhole() ? null : target::includes);
        JobStatus status = status();
        if (status.unattended()) {
            workspace.note(whyWaiting(status));
        }
        return count;
    }

    @Override
    Optional<String> revive(JobStatus status) {
        return Optional.of(whyWaiting(status));
    }

    @Override
    long pace() {
        return Units.SECOND;
    }
}

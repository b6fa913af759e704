package dev.stoker.service;

import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.Ending;
import dev.stoker.model.Job;
import dev.stoker.model.Policy;
import dev.stoker.model.Shell;
import dev.stoker.model.StokerException;
import dev.stoker.model.Task;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Disk;
import dev.stoker.source.queue.Transitions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds jobs and tasks, and says how they stand. It first stores what ended while it had no agent. */
public final class Inspector {
    private static final Pattern TASK = Pattern.compile("(.+)[.:](\\d{1,9})");

    private final Workspace workspace;
    private final SharedJobs shared = new SharedJobs();

    /** {@code unattended} is true if the job has work left and no agent. */
    public record JobStatus(Job job, Counts counts, boolean unattended) {
        public TaskState state() {
            return job.streaming() && counts.unsettled() == 0 ? TaskState.QUEUED : counts.overall();
        }
    }

    /** A job, or one of its tasks. */
    public record Target(Job job, @Nullable Integer index) {
        Transitions.Scope scope() {
            return new Transitions.Scope(job.id(), index);
        }

        boolean includes(Attempt attempt) {
            return attempt.task().job() == job.id()
                    && (index == null || index == attempt.task().index());
        }

        @Override
        public String toString() {
            return index == null ? "job " + job.reference() : "task " + job.task(index);
        }
    }

    public Inspector(Workspace workspace) {
        this.workspace = workspace;
    }

    public Inspector settled() {
        workspace.kind().settle();
        return this;
    }

    /** By id, by name or as {@code last}. */
    public Job job(String reference) {
        return findJob(reference).orElseThrow(() -> unknown(reference));
    }

    /** A job for something that a shared directory does not have. */
    public Job queuedJob(String reference, String feature) {
        return inQueue(job(reference), feature);
    }

    static Job inQueue(Job job, String feature) {
        if (job.isShared()) {
            throw new UsageException(
                    feature + " needs a job in the queue, and " + job.reference() + " is a shared directory");
        }
        return job;
    }

    public Target target(String reference) {
        Optional<Job> whole = findJob(reference);
        if (whole.isPresent()) {
            return new Target(whole.get(), null);
        }
        Matcher task = TASK.matcher(reference);
        if (!task.matches()) {
            throw unknown(reference);
        }
        Job job = job(task.group(1));
        return new Target(job, task(job, Integer.parseInt(task.group(2))).id().index());
    }

    /** A job of one task stands for that task. */
    public Task task(Target target) {
        Integer index = target.index();
        if (index == null && target.job().tasks() != 1) {
            Job job = target.job();
            throw new UsageException("job " + job.reference() + " has " + Text.count(job.tasks(), "task")
                    + "; name one, like " + job.task(0) + " (`stoker status " + job.reference() + "` lists them)");
        }
        return task(target.job(), index == null ? 0 : index);
    }

    public Task task(Job job, int index) {
        if (index >= job.tasks()) {
            throw new UsageException("there is no task " + job.task(index) + "; job " + job.reference() + " has "
                    + Text.count(job.tasks(), "task") + ", counted from 0");
        }
        return job.isShared()
                ? shared.of(job.directory()).task(index)
                : workspace.queue().tasks().get(job, index);
    }

    public List<Attempt> attempts(TaskId task) {
        return task.directory().isEmpty()
                ? workspace.queue().tasks().attempts(task)
                : shared.of(task.directory()).attempts(task.index());
    }

    public Optional<Attempt> attempt(TaskId task, long number) {
        return attempts(task).stream()
                .filter(attempt -> attempt.number() == number)
                .findFirst();
    }

    /** The path of a file on this machine that holds the attempt's output so far. */
    public String log(Attempt attempt) {
        return attempt.task().directory().isEmpty() ? workspace.kind().log(attempt) : attempt.log();
    }

    /** The ids of the running attempts whose agents have not been heard from. Only a lab has any. */
    public Set<Long> silent() {
        return workspace.kind().silent().stream().map(Attempt::id).collect(Collectors.toSet());
    }

    public boolean isLab() {
        return workspace.isLab();
    }

    /** For whoever follows a job: in a lab, waits out a database that is away. */
    <T> T patiently(Supplier<T> read) {
        return workspace.kind().patiently(read);
    }

    /** Visits tasks in order until the visitor returns false. */
    public void visit(Job job, Set<TaskState> states, Predicate<Task> visitor) {
        visit(job, states, 0, visitor);
    }

    public void visit(Job job, Set<TaskState> states, int first, Predicate<Task> visitor) {
        if (job.isShared()) {
            shared.of(job.directory()).visit(states, first, visitor);
        } else {
            workspace.queue().tasks().visit(job, states, first, visitor);
        }
    }

    /** How the job stands now. */
    public JobStatus status(Job job) {
        return job.isShared()
                ? shared.status(job.directory())
                : workspace.queue().reading(() -> assess(workspace.jobs().get(job.id())));
    }

    /** Whether the target has ended, going by a status of its job. */
    public boolean hasEnded(Target target, JobStatus status) {
        Integer index = target.index();
        return index == null
                ? status.job().isFinished()
                : task(status.job(), index).state().isSettled();
    }

    /** The machines of a shared job, as of the last {@link #status}. */
    public SharedJobs.Machines machines(JobStatus status) {
        return shared.machines(status);
    }

    /** The latest jobs and every unfinished one, oldest first, if they have tasks in these states. */
    public List<JobStatus> jobs(int latest, Set<TaskState> states) {
        return workspace.queue().reading(() -> {
            Map<Long, Job> jobs = new TreeMap<>();
            workspace.jobs().unfinished().forEach(job -> jobs.put(job.id(), job));
            workspace.jobs().latest(latest).forEach(job -> jobs.put(job.id(), job));
            return Stream.concat(jobs.values().stream().map(this::assess), poolJobs().stream())
                    .filter(status -> states.contains(status.state())
                            || states.stream().anyMatch(state -> status.counts.of(state) > 0))
                    .toList();
        });
    }

    public List<Allocations.Row> allocations(Job job) {
        return new Allocations(workspace, job).list();
    }

    /** The jobs that pools have put under the working directory, which any login node can see. */
    private List<JobStatus> poolJobs() {
        Path parent = Path.of("/proc/self/cwd", SharedSetup.DEFAULT_PARENT);
        List<JobStatus> found = new ArrayList<>();
        for (Path directory : Disk.list(parent).stream().sorted().toList()) {
            try {
                shared.find(SharedSetup.DEFAULT_PARENT + "/" + directory.getFileName())
                        .ifPresent(job -> found.add(status(job)));
            } catch (UsageException | StokerException e) {
                workspace.note(String.valueOf(e.getMessage()));
            }
        }
        return found;
    }

    public long jobCount() {
        return workspace.jobs().count();
    }

    /** Why a queued task of the job has not started. */
    public String whyWaiting(JobStatus status) {
        Job job = status.job();
        if (job.isShared()) {
            return status.unattended()
                    ? "no machine works on it; `stoker run --shared " + Shell.quote(job.directory()) + "` joins it"
                    : "for a free device on one of its machines";
        }
        if (status.unattended()) {
            return workspace.kind().whyUnattended(job);
        }
        List<Long> awaited = workspace.jobs().awaited(job.id());
        if (!awaited.isEmpty()) {
            return "it comes after job " + awaited.stream().map(String::valueOf).collect(Collectors.joining(", "))
                    + ", which has not ended";
        }
        Optional<String> standstill = workspace.kind().standstill(job);
        if (standstill.isPresent()) {
            return standstill.get();
        }
        long delayed = workspace.queue().tasks().delayed(job.id(), System.currentTimeMillis());
        if (delayed > 0 && delayed == status.counts().of(TaskState.QUEUED)) {
            return "a retry delay has not ended";
        }
        String reason = workspace.kind().reason(job);
        return reason.isEmpty() ? "other tasks are ahead of it in line" : reason;
    }

    /** One sentence on why the task is in its state. */
    public String why(Job job, Task task) {
        Attempt latest = task.latest();
        Ending ending = latest == null ? null : latest.ending();
        long delay = task.standing().notBefore() - System.currentTimeMillis();
        return switch (task.state()) {
            case QUEUED -> delay > 0 ? "its retry delay ends in " + Units.duration(delay) : whyWaiting(status(job));
            case HELD -> "it was held; `stoker unhold " + job.id() + "` lets it go";
            case SKIPPED ->
                workspace
                                .queue()
                                .transitions()
                                .failedParent(job.id())
                                .map(parent -> "job " + parent)
                                .orElse("a job") + ", which it came after, did not succeed";
            case RUNNING -> latest == null ? "" : whyRunning(latest);
            case CANCELLED ->
                job.spec().policy().has(Policy.Trait.FAIL_FAST)
                                && status(job).counts().failures() > 0
                        ? "another task failed, and the job has --fail-fast"
                        : "";
            case SUCCEEDED, FAILED, TIMED_OUT, LOST ->
                ending == null ? "" : ending.outcome().describe();
        };
    }

    private String whyRunning(Attempt attempt) {
        if (silent().contains(attempt.id())) {
            return "its agent on " + attempt.seat().host() + " is silent, and it may still run there; `stoker retry "
                    + attempt.task() + "` runs it again regardless";
        }
        return attempt.stop() == null
                ? ""
                : "it is being ended: " + attempt.stop().words();
    }

    private JobStatus assess(Job job) {
        Counts counts = workspace.jobs().counts(job.id());
        boolean attended = job.isFinished()
                || (job.foreground()
                        ? workspace.isServed(job.id())
                        : workspace.kind().hasAgent(job))
                || (!job.foreground() && counts.unsettled() == counts.of(TaskState.HELD));
        return new JobStatus(job, counts, !attended);
    }

    private Optional<Job> findJob(String reference) {
        // A name wins over a directory, unless the directory is written with a slash.
        return reference.contains("/")
                ? shared.find(reference).or(() -> findInQueue(reference))
                : findInQueue(reference).or(() -> shared.find(reference));
    }

    private Optional<Job> findInQueue(String reference) {
        if (reference.matches("\\d{1,18}")) {
            return workspace.jobs().find(Long.parseLong(reference));
        }
        return reference.equals("last")
                ? workspace.jobs().latest(1).stream().findFirst()
                : workspace.jobs().latestNamed(reference).filter(job -> !reference.isEmpty());
    }

    private static UsageException unknown(String reference) {
        if (reference.contains("/")) {
            return new UsageException(Shell.quote(reference) + " is not a shared directory with a job in it");
        }
        return new UsageException(
                reference.equals("last")
                        ? "there are no jobs yet"
                        : "there is no job " + Shell.quote(reference) + "; `stoker status` lists the jobs");
    }
}

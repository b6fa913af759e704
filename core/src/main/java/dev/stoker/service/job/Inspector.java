package dev.stoker.service.job;

import dev.stoker.model.Job;
import dev.stoker.model.Shell;
import dev.stoker.model.StokerException;
import dev.stoker.model.TaskState;
import dev.stoker.model.UsageException;
import dev.stoker.os.Disk;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.service.daemon.QueueOperations;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.directory.SharedDirectory;
import dev.stoker.source.directory.SharedJob;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds jobs and tasks by what users call them. What it has read of a shared directory is kept for the next look. */
public final class Inspector {
    private static final Pattern TASK = Pattern.compile("(.+)[.:](\\d{1,9})");

    private final Workspace workspace;
    private final Map<String, SharedJob> directories = new HashMap<>();

    public Inspector(Workspace workspace) {
        this.workspace = workspace;
    }

    public Workspace workspace() {
        return workspace;
    }

    /** First stores the results of tasks that ended while they had no agent. */
    public Inspector settled() {
        QueueOperations.of(workspace).settle();
        return this;
    }

    /** By id, by name, as {@code last}, or by its shared directory. */
    public JobHandle job(String reference) {
        return find(reference).orElseThrow(() -> unknown(reference));
    }

    /** As {@link #job}, with advice for one who names a task. */
    public JobHandle wholeJob(String reference) {
        Target target = target(reference);
        if (target.index() != null) {
            throw new UsageException(reference + " is a task; name its job, "
                    + target.job().reference() + ". `stoker why` shows a task, and `stoker retry` runs one again");
        }
        return target.handle();
    }

    public JobHandle handle(Job job) {
        return job.isShared()
                ? new DirectoryJob(
                        workspace, directories.computeIfAbsent(job.directory(), SharedJob::open), job.isFinished())
                : new QueueJob(workspace, job);
    }

    /** A job for something that a shared directory does not have. */
    public Job queuedJob(String reference, String feature) {
        return job(reference).inQueue(feature).job();
    }

    public Target target(String reference) {
        Optional<JobHandle> whole = find(reference);
        if (whole.isPresent()) {
            return whole.get().whole();
        }
        Matcher task = TASK.matcher(reference);
        if (!task.matches()) {
            throw unknown(reference);
        }
        JobHandle job = job(task.group(1));
        return new Target(job, job.task(Integer.parseInt(task.group(2))).id().index());
    }

    /** The ids of the running attempts whose agents have not been heard from. Only a lab has any. */
    public Set<Long> silent() {
        return QueueOperations.of(workspace).silentIds();
    }

    /** Those of {@link #inQueue} and {@link #ofPools} that have tasks in these states. */
    public List<JobStatus> jobs(int latest, Set<TaskState> states) {
        return jobs(latest, states, JobFilter.NONE);
    }

    /** A filter looks at all jobs, whatever {@code latest} is. */
    public List<JobStatus> jobs(int latest, Set<TaskState> states, JobFilter filter) {
        List<JobStatus> queued =
                filter.isNone() ? inQueue(latest) : accepted(filter, Long.MAX_VALUE, Integer.MAX_VALUE);
        return Stream.concat(queued.stream(), ofPools().stream().filter(status -> filter.accepts(status.job())))
                .filter(status -> states.contains(status.state())
                        || states.stream().anyMatch(state -> status.counts().of(state) > 0))
                .toList();
    }

    /** The latest jobs of the queue that the filter accepts and whose id is below {@code before}, oldest first. */
    List<JobStatus> accepted(JobFilter filter, long before, int most) {
        return workspace
                .queue()
                .reading(() -> workspace.jobs().before(before, Integer.MAX_VALUE).reversed().stream()
                        .filter(filter::accepts)
                        .limit(most)
                        .map(job -> QueueJob.assess(workspace, job))
                        .toList()
                        .reversed());
    }

    public long jobCount() {
        return workspace.jobs().count();
    }

    /** The latest jobs and every unfinished one, oldest first. */
    List<JobStatus> inQueue(int latest) {
        return workspace.queue().reading(() -> {
            Map<Long, Job> jobs = new TreeMap<>();
            workspace.jobs().unfinished().forEach(job -> jobs.put(job.id(), job));
            workspace.jobs().latest(latest).forEach(job -> jobs.put(job.id(), job));
            return jobs.values().stream()
                    .map(job -> QueueJob.assess(workspace, job))
                    .toList();
        });
    }

    /** The jobs that pools have put under the working directory, which any login node can see. */
    List<JobStatus> ofPools() {
        // This process may be in a directory that is gone, which has no name any more.
        Path parent = Self.hasCaller()
                ? OsPaths.of(SharedDirectory.DEFAULT_PARENT)
                : Path.of("/proc/self/cwd", SharedDirectory.DEFAULT_PARENT);
        List<JobStatus> found = new ArrayList<>();
        for (Path directory : Disk.list(parent).stream().sorted().toList()) {
            try {
                findDirectory(SharedDirectory.DEFAULT_PARENT + "/" + directory.getFileName())
                        .ifPresent(job -> found.add(job.status()));
            } catch (UsageException | StokerException e) {
                workspace.note(String.valueOf(e.getMessage()));
            }
        }
        return found;
    }

    Optional<JobHandle> findDirectory(String name) {
        SharedDirectory directory = new SharedDirectory(name);
        return name.isEmpty()
                ? Optional.empty()
                : directory.manifest().map(manifest -> {
                    // The directory may have been removed and used again.
                    SharedJob job = directories.compute(
                            directory.name(),
                            (_, old) -> old != null && old.job(false).createdAt() == manifest.createdAt()
                                    ? old
                                    : new SharedJob(directory, manifest));
                    return new DirectoryJob(workspace, job, false);
                });
    }

    private Optional<JobHandle> find(String reference) {
        Supplier<Optional<JobHandle>> queued = () -> findInQueue(reference).map(this::handle);
        // A name wins over a directory, unless the directory is written with a slash.
        return reference.contains("/")
                ? findDirectory(reference).or(queued)
                : queued.get().or(() -> findDirectory(reference));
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

    /** The tasks of all jobs in the queue that have failed, timed out or been lost. */
    public long failureCount() {
        return workspace.jobs().failures();
    }

    /** The queue's latest jobs with an id below this one, oldest first. */
    public List<JobStatus> jobsBefore(long id, int most) {
        return workspace
                .queue()
                .reading(() -> workspace.jobs().before(id, most).stream()
                        .map(job -> QueueJob.assess(workspace, job))
                        .toList());
    }
}

package dev.stoker.service.job;

import dev.stoker.model.Attempt;
import dev.stoker.model.Job;
import dev.stoker.model.StokerException;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Disk;
import dev.stoker.os.Moment;
import dev.stoker.os.Poll;
import dev.stoker.process.Journal;
import dev.stoker.service.daemon.QueueOperations;
import dev.stoker.service.home.Notifier;
import dev.stoker.service.home.ReservedSpace;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.snapshot.Snapshots;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Removes finished jobs with their logs and snapshots. Nothing that another job or the user still needs goes. */
public final class Cleaner {
    private static final long LEFTOVER_AGE = Units.HOUR;
    private static final long PATIENCE = 10 * Units.SECOND;

    private final Workspace workspace;
    private final boolean dryRun;
    private final boolean withOutputs;

    /** What went, or would go. */
    public record Cleaned(List<Long> jobs, long bytes) {}

    /** {@code withOutputs} also removes snapshots that tasks have written into. */
    public Cleaner(Workspace workspace, boolean dryRun, boolean withOutputs) {
        this.workspace = workspace;
        this.dryRun = dryRun;
        this.withOutputs = withOutputs;
        QueueOperations.of(workspace).settle();
    }

    public Cleaned endedBefore(long time) {
        return clean(workspace.jobs().latest(Integer.MAX_VALUE).stream()
                .filter(job -> job.isFinished() && job.finishedAt() <= time)
                .toList());
    }

    public Cleaned clean(List<Job> chosen) {
        for (Job job : chosen) {
            if (!job.isFinished()) {
                throw new UsageException(
                        "job " + job.id() + " has not ended; `stoker cancel " + job.id() + "` ends it");
            }
        }
        Map<Long, Job> going = new TreeMap<>();
        chosen.forEach(job -> going.put(job.id(), job));
        going.values().removeIf(this::staysForOutputs);
        // Jobs that resumed each other need each other, and can only go together.
        boolean changed = true;
        while (changed) {
            changed = going.keySet().removeIf(job -> staysForOthers(job, going.keySet()));
        }
        long bytes = 0;
        if (!dryRun) {
            Notifier.runDue(workspace);
            for (Job job : List.copyOf(going.values()).reversed()) {
                bytes += remove(job);
            }
            bytes += removeLeftovers() + removeLogsWithoutJob();
            compact();
        }
        return new Cleaned(List.copyOf(going.keySet()), bytes);
    }

    private boolean staysForOutputs(Job job) {
        boolean stays = snapshot(job).filter(this::holdsOutputs).isPresent();
        if (stays) {
            workspace.note("job " + job.id() + " stays, because it wrote files in "
                    + job.spec().origin().runDirectory() + "; --outputs removes those too");
        }
        return stays;
    }

    private boolean staysForOthers(long job, Set<Long> going) {
        Optional<Long> needer = workspace.jobs().neededBy(job).stream()
                .filter(other -> !going.contains(other))
                .findFirst();
        needer.ifPresent(other -> workspace.note("job " + job + " stays, because job " + other + " needs it"));
        return needer.isPresent();
    }

    private Optional<Path> snapshot(Job job) {
        return Snapshots.of(workspace.home(), job.spec().origin());
    }

    /** Files go first: on a full disk, that makes the room that the queue needs to forget them. */
    private long remove(Job job) {
        // The agent of a job that has just been cancelled lets go of it a moment later.
        Moment deadline = Moment.in(PATIENCE);
        while (!workspace.locks().tryLock(job.id())) {
            if (deadline.hasCome()) {
                throw new StokerException(
                        "job " + job.id() + " is in use by another process, and stays; try again later");
            }
            Poll.pause(10);
        }
        if (workspace
                .jobs()
                .find(job.id())
                .filter(current -> !current.isFinished())
                .isPresent()) {
            throw new StokerException("job " + job.id() + " has just been started again; it stays");
        }
        long bytes = Disk.removeTree(workspace.home().queue().logs().resolve(Long.toString(job.id())))
                + snapshot(job).map(Disk::removeTree).orElse(0L);
        ReservedSpace.spendOn(
                workspace.home(),
                () -> workspace.queue().request(() -> workspace.jobs().remove(job.id())));
        workspace.locks().unlock(job.id());
        return bytes;
    }

    /** Snapshots and journals that crashes or new snapshots have left without a job. */
    private long removeLeftovers() {
        Set<Path> used = new HashSet<>();
        workspace.jobs().latest(Integer.MAX_VALUE).forEach(job -> snapshot(job).ifPresent(used::add));
        List<Attempt> running = workspace.queue().tasks().running();
        running.forEach(attempt -> used.add(Journal.in(
                        workspace.home().journals(), attempt.location().keeper().mark())
                .file()));
        // A running task may be in a snapshot that its job has since replaced.
        List<Path> candidates =
                new ArrayList<>(running.isEmpty() ? Disk.list(workspace.home().snapshots()) : List.of());
        candidates.addAll(Disk.list(workspace.home().journals()));
        long before = System.currentTimeMillis() - LEFTOVER_AGE;
        return candidates.stream()
                .filter(path ->
                        !used.contains(path) && !path.toString().endsWith(Journal.DAMAGED) && !holdsOutputs(path))
                .filter(path -> Disk.attributes(path)
                        .filter(file -> file.lastModifiedTime().toMillis() < before)
                        .isPresent())
                .mapToLong(Disk::removeTree)
                .sum();
    }

    /** In a lab, each machine still has the logs of the jobs that another has removed. */
    private long removeLogsWithoutJob() {
        return Disk.list(workspace.home().queue().logs()).stream()
                .filter(folder -> {
                    String name = String.valueOf(folder.getFileName());
                    return workspace.isLab()
                            && name.matches("\\d{1,18}")
                            && workspace.jobs().find(Long.parseLong(name)).isEmpty();
                })
                .mapToLong(Disk::removeTree)
                .sum();
    }

    private boolean holdsOutputs(Path snapshot) {
        return !withOutputs && Snapshots.hasOutputs(snapshot);
    }

    private void compact() {
        try {
            workspace.queue().compact();
        } catch (StorageException e) {
            workspace.note("the queue's file keeps its size for now: " + e.getMessage());
        }
    }
}

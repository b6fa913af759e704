package dev.stoker.service.job;

import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.TaskState;
import dev.stoker.source.queue.Lineage;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Estimates how long a job's running and queued tasks still need, without any wait for their turn. */
public final class TimeLeft {
    private static final int TASKS_TIMED = 32;
    private static final int MOST_RUNNING = 1024;

    private TimeLeft() {}

    /** In milliseconds. It goes by the job's finished tasks, or else by those of an earlier job with the same tasks. */
    public static Optional<Long> of(JobStatus status) {
        Counts counts = status.counts();
        int queued = counts.of(TaskState.QUEUED);
        int running = counts.of(TaskState.RUNNING);
        if (queued + running == 0 || (status.job().isShared() && status.unattended())) {
            return Optional.empty();
        }
        List<Attempt> timed = counts.done() > 0 ? finished(status.handle(), counts) : precedent(status.handle());
        if (timed.isEmpty()) {
            return Optional.empty();
        }
        long now = System.currentTimeMillis();
        List<Long> ages =
                attempts(status.handle(), EnumSet.of(TaskState.RUNNING), Math.min(running, MOST_RUNNING)).stream()
                        .map(attempt -> attempt.worked(now))
                        .toList();
        int limit = status.job().spec().policy().parallel();
        int width = limit == 0 ? mostAtOnce(timed) : Math.min(limit, mostAtOnce(timed));
        long mean = timed.stream().mapToLong(attempt -> attempt.worked(now)).sum() / timed.size();
        return estimate(mean, ages, queued + running - ages.size(), width);
    }

    /** Whether a wait of unknown length comes on top: nothing runs, or some tasks wait for their leaders. */
    public static boolean mustWait(JobStatus status) {
        return !status.advances()
                || (status.job().spec().work().leader() != null
                        && status.handle().workspace.queue().tasks().free(status.job())
                                < status.counts().of(TaskState.QUEUED));
    }

    /**
     * Deals the queued tasks out to the places of the running ones. Nothing if all that remains is overdue.
     *
     * @param ages how long each running task has run
     * @param width how many will run at once, if none runs now
     */
    static Optional<Long> estimate(long mean, List<Long> ages, int queued, int width) {
        if (ages.isEmpty()) {
            return Optional.of(mean * Math.ceilDiv(queued, width));
        }
        List<Long> freeIn =
                ages.stream().map(age -> Math.max(0, mean - age)).sorted().toList();
        long left = queued == 0
                ? freeIn.getLast()
                : freeIn.get((queued - 1) % freeIn.size()) + mean * Math.ceilDiv(queued, freeIn.size());
        return left == 0 ? Optional.empty() : Optional.of(left);
    }

    private static List<Attempt> precedent(JobHandle handle) {
        if (handle.job.isShared()) {
            return List.of();
        }
        return new Lineage(handle.workspace.queue())
                .precedents(handle.job).stream()
                        .flatMap(id -> handle.workspace.jobs().find(id).stream())
                        .map(job -> finished(
                                new QueueJob(handle.workspace, job),
                                handle.workspace.jobs().counts(job.id())))
                        .filter(attempts -> !attempts.isEmpty())
                        .findFirst()
                        .orElse(List.of());
    }

    private static List<Attempt> finished(JobHandle job, Counts counts) {
        return attempts(job, EnumSet.of(TaskState.SUCCEEDED, TaskState.PRUNED), Math.min(counts.done(), TASKS_TIMED));
    }

    private static List<Attempt> attempts(JobHandle job, Set<TaskState> states, int most) {
        List<Attempt> found = new ArrayList<>();
        if (most > 0) {
            job.visit(states, task -> {
                Stream.ofNullable(task.latest()).forEach(found::add);
                return found.size() < most;
            });
        }
        return found;
    }

    /** Counted at the middle of each attempt, since the end of one and the start of the next may seem to overlap. */
    private static int mostAtOnce(List<Attempt> ended) {
        return ended.stream()
                .mapToLong(attempt -> attempt.startedAt() + attempt.elapsed(0) / 2)
                .mapToInt(time -> (int) ended.stream()
                        .filter(other -> other.startedAt() <= time && time <= other.startedAt() + other.elapsed(0))
                        .count())
                .max()
                .orElse(1);
    }
}

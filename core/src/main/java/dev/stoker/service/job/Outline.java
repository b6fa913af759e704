package dev.stoker.service.job;

import dev.stoker.model.Counts;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The jobs that matter now, each followed by the tasks that say most about it. Its cost does not grow with the size of
 * a job.
 *
 * @param totals of the jobs that are listed
 */
public record Outline(List<Entry> entries, Counts totals) {
    private static final int LATEST_JOBS = 10;

    /** Of the jobs without a running task, only so many have tasks listed. */
    private static final int JOBS_OPENED = 50;

    private static final int MOST_RUNNING = 1024;
    private static final int TASKS_OF_A_KIND = 3;

    private static final Comparator<JobStatus> ORDER = Comparator.comparing(
                    (JobStatus status) -> status.job().isFinished())
            .thenComparing(status -> status.counts().of(TaskState.RUNNING) == 0)
            .thenComparingInt(
                    status -> status.job().isFinished() ? 0 : -status.job().priority())
            .thenComparingLong(status -> status.job().isFinished()
                    ? -status.job().id()
                    : status.job().id());

    /** A job, or one of its tasks. */
    public record Entry(JobStatus status, @Nullable Task task) {
        public Target target() {
            return new Target(
                    status.handle(),
                    task == null ? null : Integer.valueOf(task.id().index()));
        }
    }

    /** Jobs that run, then those that wait by priority, then the latest that have ended. */
    public static Outline of(Inspector inspector) {
        List<Entry> entries = new ArrayList<>();
        Map<TaskState, Integer> totals = new EnumMap<>(TaskState.class);
        int opened = 0;
        for (JobStatus status : inspector.jobs(LATEST_JOBS, EnumSet.allOf(TaskState.class)).stream()
                .sorted(ORDER)
                .toList()) {
            status.counts()
                    .byState()
                    .forEach((state, count) ->
                            totals.merge(state, count, (a, b) -> (int) Math.min(Integer.MAX_VALUE, (long) a + b)));
            entries.add(new Entry(status, null));
            if (status.job().tasks() > 1 && (status.counts().of(TaskState.RUNNING) > 0 || opened++ < JOBS_OPENED)) {
                add(entries, status, EnumSet.of(TaskState.RUNNING), MOST_RUNNING);
                add(entries, status, TaskState.FAILURES, TASKS_OF_A_KIND);
                add(entries, status, EnumSet.of(TaskState.QUEUED), TASKS_OF_A_KIND);
            }
        }
        return new Outline(entries, new Counts(totals));
    }

    /** The first failed task after this one, or else the job's first. */
    public static OptionalInt nextFailure(JobHandle job, int after) {
        List<Integer> found = new ArrayList<>();
        job.visit(TaskState.FAILURES, after + 1, task -> !found.add(task.id().index()));
        if (found.isEmpty()) {
            return after < 0 ? OptionalInt.empty() : nextFailure(job, -1);
        }
        return OptionalInt.of(found.getFirst());
    }

    private static void add(List<Entry> entries, JobStatus status, Set<TaskState> states, int most) {
        int wanted =
                Math.min(most, states.stream().mapToInt(status.counts()::of).sum());
        int end = entries.size() + wanted;
        if (wanted > 0) {
            status.handle().visit(states, task -> entries.add(new Entry(status, task)) && entries.size() < end);
        }
    }
}

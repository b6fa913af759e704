package dev.stoker.service.pool;

import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.TaskState;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.queue.PauseStore;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The work of a lab's queue that more agents could take. */
final class LabDemand {
    private LabDemand() {}

    /** Queued tasks by job, less those that are paused, or wait for another job or behind their job's {@code -j}. No count is 0. */
    static NavigableMap<Long, Integer> of(Workspace workspace) {
        return workspace.queue().reading(() -> {
            NavigableMap<Long, Integer> waiting = new TreeMap<>();
            for (Job job : workspace.jobs().unfinished()) {
                int tasks = runnable(workspace, job);
                if (tasks > 0) {
                    waiting.put(job.id(), tasks);
                }
            }
            return waiting;
        });
    }

    static int runnable(Workspace workspace, Job job) {
        Counts counts = workspace.jobs().counts(job.id());
        int most = job.spec().policy().parallel();
        int room = most == 0 ? Integer.MAX_VALUE : Math.max(0, most - counts.of(TaskState.RUNNING));
        int tasks = Math.min(room, workspace.queue().tasks().free(job));
        return tasks > 0
                        && workspace.jobs().awaited(job.id()).isEmpty()
                        && !new PauseStore(workspace.queue()).isPaused(job.id())
                ? tasks
                : 0;
    }
}

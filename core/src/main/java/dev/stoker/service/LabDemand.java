package dev.stoker.service;

import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.Limits;
import dev.stoker.model.TaskState;
import java.util.Map;

/** The work of a lab's queue that more agents could take. */
public final class LabDemand {
    private LabDemand() {}

    /** Queued and running tasks, less those that wait for another job or behind their job's {@code -j}. */
    public static Counts of(Workspace workspace) {
        return workspace.queue().reading(() -> {
            long queued = 0;
            long running = 0;
            for (Job job : workspace.jobs().unfinished()) {
                Counts counts = workspace.jobs().counts(job.id());
                running += counts.of(TaskState.RUNNING);
                queued += runnable(workspace, job, counts);
            }
            return new Counts(
                    Map.of(TaskState.QUEUED, (int) Math.min(queued, Limits.TASKS), TaskState.RUNNING, (int) running));
        });
    }

    static int runnable(Workspace workspace, Job job, Counts counts) {
        int most = job.spec().policy().parallel();
        int room = most == 0 ? Integer.MAX_VALUE : Math.max(0, most - counts.of(TaskState.RUNNING));
        return workspace.jobs().awaited(job.id()).isEmpty() ? Math.min(room, counts.of(TaskState.QUEUED)) : 0;
    }
}

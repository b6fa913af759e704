package dev.stoker.service.job;

import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.PauseRequests;
import dev.stoker.model.TaskState;
import java.util.EnumSet;
import java.util.concurrent.atomic.AtomicBoolean;

/** How a job stood at one moment. {@code unattended} is true if it has work left and no agent. */
public record JobStatus(JobHandle handle, Counts counts, boolean unattended) {
    public Job job() {
        return handle.job();
    }

    public TaskState state() {
        return job().streaming() && counts.unsettled() == 0 ? TaskState.QUEUED : counts.overall();
    }

    /** Why the job's queued tasks have not started. */
    public String whyWaiting() {
        return !unattended && handle.isPaused() ? PauseRequests.describe(job()) : handle.whyWaiting(this);
    }

    /** Whether a pause keeps the whole job still: that of all its running tasks, or without any, that of the job. */
    public boolean isPaused() {
        if (counts.of(TaskState.RUNNING) == 0) {
            return counts.of(TaskState.QUEUED) > 0 && handle.isPaused();
        }
        AtomicBoolean paused = new AtomicBoolean();
        handle.visit(EnumSet.of(TaskState.RUNNING), task -> {
            paused.set(task.latest() != null && task.latest().pause().isActive());
            return paused.get();
        });
        return paused.get();
    }

    /** Whether some task gets on with its work. */
    public boolean advances() {
        return counts.of(TaskState.RUNNING) > 0 && !isPaused();
    }
}

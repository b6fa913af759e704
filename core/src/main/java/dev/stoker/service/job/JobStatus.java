package dev.stoker.service.job;

import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.TaskState;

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
        return handle.whyWaiting(this);
    }
}

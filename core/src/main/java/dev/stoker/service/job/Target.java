package dev.stoker.service.job;

import dev.stoker.model.Attempt;
import dev.stoker.model.Job;
import dev.stoker.model.Task;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the user named: a whole job, or with an {@code index} one of its tasks. */
public record Target(JobHandle handle, @Nullable Integer index) {
    public Job job() {
        return handle.job();
    }

    /** A job of one task stands for that task. */
    public Task task() {
        Job job = job();
        if (index == null && job.tasks() != 1) {
            throw new UsageException("job " + job.reference() + " has " + Text.count(job.tasks(), "task")
                    + "; name one, like " + job.task(0) + " (`stoker status " + job.reference() + "` lists them)");
        }
        return handle.task(index == null ? 0 : index);
    }

    public boolean hasEnded(JobStatus status) {
        return index == null
                ? status.job().isFinished()
                : status.handle().task(index).state().isSettled();
    }

    /** Returns how many tasks it concerns. Running ones show as cancelled once their processes are gone. */
    public int cancel() {
        return Selection.of(this).cancel();
    }

    /** Queues what did not succeed. Returns how many tasks that is. */
    public int retry() {
        return Retry.of(List.of(Selection.of(this)), Amendment.NONE, false)
                .counts()
                .getFirst();
    }

    public int hold() {
        return Selection.of(this).hold();
    }

    public int unhold() {
        return Selection.of(this).unhold();
    }

    /** Blocks until it has ended or nothing can end it, and returns how its job then stands. */
    public JobStatus await() {
        return handle.await(this);
    }

    boolean includes(Attempt attempt) {
        return attempt.task().job() == job().id()
                && (index == null || index == attempt.task().index());
    }

    @Override
    public String toString() {
        return index == null ? "job " + job().reference() : "task " + job().task(index);
    }
}

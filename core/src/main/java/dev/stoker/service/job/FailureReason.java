package dev.stoker.service.job;

import dev.stoker.model.Attempt;
import dev.stoker.model.Ending;
import dev.stoker.model.Task;
import org.jspecify.annotations.Nullable;

/** Says in one line how an attempt failed, with the line of its log that explains it. */
public final class FailureReason {
    private FailureReason() {}

    /** Null unless the task has failed, timed out or been lost. */
    public static @Nullable String of(JobHandle job, Task task) {
        Attempt latest = task.latest();
        return latest == null || !task.state().isFailure() ? null : of(job, latest);
    }

    /** Null while the attempt runs. */
    public static @Nullable String of(JobHandle job, Attempt attempt) {
        Ending ending = attempt.ending();
        if (ending == null) {
            return null;
        }
        String line = FailureCause.of(attempt, job.log(attempt).refusingLink()).text();
        return ending.outcome().describe() + (line.isEmpty() ? "" : ": " + line);
    }
}

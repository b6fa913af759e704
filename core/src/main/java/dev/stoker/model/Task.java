package dev.stoker.model;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A task as it stands, with its latest attempt if it has had one. */
public record Task(
        TaskId id,
        Work.Point point,
        RetryState retryState,
        @Nullable Attempt latest) {
    public TaskState state() {
        return retryState.state();
    }

    public int attempts() {
        return latest == null ? 0 : latest.number();
    }

    /** The command as it last ran, or as far as it is known before it runs. */
    public Command command() {
        return latest == null ? point.command(id) : commandOf(point, latest);
    }

    public static Command commandOf(Work.Point point, Attempt attempt) {
        return point.command(Map.of(
                "job", Long.toString(attempt.task().job()),
                "task", Integer.toString(attempt.task().index()),
                "gpu", attempt.location().gpuList(),
                "port", Integer.toString(attempt.location().port())));
    }

    /** What tells this task from its siblings: its parameters in a sweep, else its command. */
    public String label(Work work) {
        return work.template() != null && !point.params().isEmpty()
                ? point.describeParams()
                : command().shellLine();
    }
}

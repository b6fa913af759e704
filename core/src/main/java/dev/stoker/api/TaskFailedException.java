package dev.stoker.api;

/**
 * A function's task ended without a result, and without an exception that could be brought back: it crashed, was
 * killed, called {@link System#exit}, ran past its timeout or was lost. The message ends with the last
 * lines of the task's output.
 */
public final class TaskFailedException extends StokerException {
    private static final long serialVersionUID = 1L;

    /** The task. */
    private final TaskResult task;

    TaskFailedException(String message, TaskResult task) {
        super(message, null);
        this.task = task;
    }

    /** {@return how the task ended} */
    public TaskResult task() {
        return task;
    }
}

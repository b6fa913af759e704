package dev.stoker.service.embed;

import dev.stoker.model.Task;
import org.jspecify.annotations.Nullable;

/** A task that gave no result. The cause, if there is one, is what its function threw. */
public final class CallFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final transient Task task;

    CallFailure(Task task, String message, @Nullable Throwable thrown) {
        super(message, thrown);
        this.task = task;
    }

    public Task task() {
        return task;
    }
}

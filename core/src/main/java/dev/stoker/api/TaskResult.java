package dev.stoker.api;

import dev.stoker.model.Attempt;
import dev.stoker.model.Task;
import java.io.Serializable;
import java.util.Collections;
import java.util.Map;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** How a task ended. */
public final class TaskResult implements Serializable {
    private static final long serialVersionUID = 1L;

    /** Such as 12.3. */
    private final String id;
    /** In the order of their declaration. */
    private final Map<String, String> parameters;
    /** How it ended. */
    private final State state;
    /** Null if there is none. */
    private final @Nullable Integer exitCode;

    /** The ways in which a task ends. */
    public enum State {
        /** It exited with 0. */
        SUCCEEDED,
        /** It exited with another code, and has no retry left. */
        FAILED,
        /** It ran past its timeout. */
        TIMED_OUT,
        /** It was called off, or pruned. */
        CANCELLED,
        /** A job that it waited for did not succeed. */
        SKIPPED,
        /** Its exit status could not be learned, time after time, as when it takes its machine down. */
        LOST
    }

    TaskResult(Task task) {
        Attempt latest = task.latest();
        id = task.id().toString();
        parameters = Collections.unmodifiableMap(task.point().params());
        state = switch (task.state()) {
            // A task that `stoker retry` has queued again at this very moment had not succeeded.
            case QUEUED, HELD, RUNNING -> State.FAILED;
            // A new constant would break the exhaustive switches of existing programs.
            case PRUNED -> State.CANCELLED;
            default -> State.valueOf(task.state().name());
        };
        exitCode = latest == null ? null : latest.exitCode();
    }

    /** {@return the task's name on the command line, such as 12.3} */
    public String id() {
        return id;
    }

    /** {@return the values of its sweep's parameters, by name} */
    public Map<String, String> parameters() {
        return parameters;
    }

    /** {@return how it ended} */
    public State state() {
        return state;
    }

    /** {@return the code of its last attempt, if that ended by itself} A signal shows as 128 plus its number. */
    public OptionalInt exitCode() {
        return exitCode == null ? OptionalInt.empty() : OptionalInt.of(exitCode);
    }

    @Override
    public String toString() {
        return "task " + id + " " + state;
    }
}

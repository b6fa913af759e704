package dev.stoker.model;

import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Where a task stands. The labels are stored and appear in JSON. */
public enum TaskState {
    QUEUED,
    HELD,
    RUNNING,
    SUCCEEDED,
    FAILED,
    TIMED_OUT,
    CANCELLED,
    SKIPPED,
    LOST,
    /** Stopped early by {@code --prune}, which is no failure. */
    PRUNED;

    public static final Set<TaskState> FAILURES = Set.of(FAILED, TIMED_OUT, LOST);

    private final String label = name().toLowerCase(Locale.ROOT);

    public static TaskState of(String label) {
        for (TaskState state : values()) {
            if (state.label.equals(label)) {
                return state;
            }
        }
        throw new UsageException("'" + label + "' is not a state; the states are "
                + Stream.of(values()).map(TaskState::label).collect(Collectors.joining(", ")));
    }

    public String label() {
        return label;
    }

    public String words() {
        return label.replace('_', ' ');
    }

    public boolean isSettled() {
        return this != QUEUED && this != HELD && this != RUNNING;
    }

    /** Whether the task ended as its job meant it to, so that nothing runs it again. */
    public boolean isDone() {
        return this == SUCCEEDED || this == PRUNED;
    }

    /** Whether the task ran and went wrong, as opposed to being called off. */
    public boolean isFailure() {
        return FAILURES.contains(this);
    }
}

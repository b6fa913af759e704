package dev.stoker.model;

import org.jspecify.annotations.Nullable;

/** A task's state, and what it has reported. */
public record Score(int index, TaskState state, TaskMetrics metrics) {
    /** The last value so far, however the task ended. */
    public @Nullable Double last(String metric) {
        return metrics.last().get(metric);
    }

    /** The value that tasks are ranked by: the last one of a task that ran to its end, if it is finite. */
    public @Nullable Double result(String metric) {
        Double value = last(metric);
        return state == TaskState.SUCCEEDED && value != null && Double.isFinite(value) ? value : null;
    }
}

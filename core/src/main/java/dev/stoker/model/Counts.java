package dev.stoker.model;

import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** How many of a job's tasks are in each state. */
public record Counts(Map<TaskState, Integer> byState) {
    public int of(TaskState state) {
        return byState.getOrDefault(state, 0);
    }

    public int total() {
        return where(state -> true);
    }

    public int unsettled() {
        return where(state -> !state.isSettled());
    }

    public int failures() {
        return where(TaskState::isFailure);
    }

    /** The tasks that have succeeded or were pruned. */
    public int done() {
        return where(TaskState::isDone);
    }

    /** Whether the job has succeeded, which pruned tasks do not prevent. */
    public boolean allSucceeded() {
        return done() == total();
    }

    /** One state for the whole job: the liveliest while it goes on, then the worst. */
    public TaskState overall() {
        return Stream.of(
                        TaskState.RUNNING,
                        TaskState.QUEUED,
                        TaskState.HELD,
                        TaskState.FAILED,
                        TaskState.TIMED_OUT,
                        TaskState.LOST,
                        TaskState.CANCELLED,
                        TaskState.SKIPPED)
                .filter(state -> of(state) > 0)
                .findFirst()
                .orElse(TaskState.SUCCEEDED);
    }

    /** Such as "3 succeeded, 1 failed". */
    public String describe() {
        String parts = Stream.of(TaskState.values())
                .filter(state -> of(state) > 0)
                .map(state -> of(state) + " " + state.words())
                .collect(Collectors.joining(", "));
        return parts.isEmpty() ? "no tasks" : parts;
    }

    private int where(Predicate<TaskState> wanted) {
        return Stream.of(TaskState.values()).filter(wanted).mapToInt(this::of).sum();
    }
}

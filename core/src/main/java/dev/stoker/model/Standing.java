package dev.stoker.model;

/**
 * A task's state and what its earlier attempts mean for the next.
 *
 * @param failures its own, which spend retries
 * @param mishaps attempts that were lost or displaced, which spend none
 * @param alone whether it must have its devices to itself
 * @param notBefore the end of its retry delay
 */
public record Standing(TaskState state, int failures, int mishaps, boolean alone, long notBefore) {
    public static final Standing FRESH = new Standing(TaskState.QUEUED, 0, 0, false, 0);

    /** Bounds a task that takes its machine or its GPU down each time it runs. */
    public static final int MOST_MISHAPS = 3;

    /** The one place that decides what an ending means for a task. */
    public Standing after(Ending ending, Retries retries) {
        boolean spared = mishaps < MOST_MISHAPS;
        return switch (ending.outcome()) {
            case Outcome.Exited exited when retries.successCodes().contains(exited.code()) -> in(TaskState.SUCCEEDED);
            case Outcome.Exited _ -> afterFailure(ending, retries);
            case Outcome.Displaced displaced
            when spared ->
                new Standing(
                        TaskState.QUEUED,
                        failures,
                        mishaps + 1,
                        alone || displaced.cause() == Outcome.Displaced.Cause.OUT_OF_SHARED_MEMORY,
                        0);
            case Outcome.Displaced _ -> afterFailure(ending, retries);
            case Outcome.Lost _ ->
                new Standing(spared ? TaskState.QUEUED : TaskState.LOST, failures, mishaps + 1, alone, 0);
            case Outcome.NotStarted _ -> in(TaskState.QUEUED);
            case Outcome.Stopped stopped ->
                switch (stopped.reason()) {
                    case CANCELLED -> in(TaskState.CANCELLED);
                    case TIMED_OUT, STALLED -> in(TaskState.TIMED_OUT);
                    case PREEMPTED, HANDED_BACK, OUT_OF_TIME -> in(TaskState.QUEUED);
                };
        };
    }

    public Standing in(TaskState newState) {
        return new Standing(newState, failures, mishaps, alone, 0);
    }

    private Standing afterFailure(Ending ending, Retries retries) {
        return failures < retries.count()
                ? new Standing(
                        TaskState.QUEUED, failures + 1, mishaps, alone, ending.at() + retries.delayAfter(failures + 1))
                : new Standing(TaskState.FAILED, failures + 1, mishaps, alone, 0);
    }
}

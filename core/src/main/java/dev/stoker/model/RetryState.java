package dev.stoker.model;

/**
 * A task's state and what its earlier attempts mean for the next.
 *
 * @param failures its own, which spend retries
 * @param mishaps attempts that were lost or displaced, which spend none
 * @param alone whether it must have its devices to itself
 * @param notBefore the end of its retry delay
 */
public record RetryState(TaskState state, int failures, int mishaps, boolean alone, long notBefore) {
    public static final RetryState FRESH = new RetryState(TaskState.QUEUED, 0, 0, false, 0);

    /** Bounds a task that takes its machine or its GPU down each time it runs. */
    public static final int MOST_MISHAPS = 3;

    /** The one place that decides what an ending means for a task. */
    public RetryState after(Ending ending, Retries retries) {
        boolean spared = mishaps < MOST_MISHAPS;
        if (ending.outcome() instanceof Outcome.Displaced displaced) {
            boolean crowded = displaced.cause() != Outcome.Displaced.Cause.FAULTY_DEVICE;
            // A task that then runs alone has no neighbour again, so this needs no bound.
            if (spared || (displaced.cause() == Outcome.Displaced.Cause.SHARED_FAULT && !alone)) {
                return new RetryState(TaskState.QUEUED, failures, mishaps + 1, alone || crowded, 0);
            }
        }
        TaskState verdict = ending.outcome().verdict(retries);
        return switch (verdict) {
            case FAILED -> afterFailure(ending, retries);
            case LOST -> new RetryState(spared ? TaskState.QUEUED : verdict, failures, mishaps + 1, alone, 0);
            default -> in(verdict);
        };
    }

    public RetryState in(TaskState newState) {
        return new RetryState(newState, failures, mishaps, alone, 0);
    }

    /** With another end of its retry delay. */
    public RetryState until(long end) {
        return new RetryState(state, failures, mishaps, alone, end);
    }

    private RetryState afterFailure(Ending ending, Retries retries) {
        return failures < retries.count()
                ? new RetryState(
                        TaskState.QUEUED, failures + 1, mishaps, alone, ending.at() + retries.delayAfter(failures + 1))
                : new RetryState(TaskState.FAILED, failures + 1, mishaps, alone, 0);
    }
}

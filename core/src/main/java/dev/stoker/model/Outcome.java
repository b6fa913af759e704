package dev.stoker.model;

import org.jspecify.annotations.Nullable;

/** How an attempt ended. */
public sealed interface Outcome {
    String describe();

    /** The task ended by itself. A signal shows as 128 plus its number. */
    record Exited(int code) implements Outcome {
        @Override
        public String describe() {
            return "exit " + code
                    + switch (code) {
                        case 134 -> " (aborted)";
                        case 137 -> " (killed, perhaps for lack of memory)";
                        case 139 -> " (segmentation fault)";
                        default -> "";
                    };
        }
    }

    /** The task failed, but the fault was that of its place. */
    record Displaced(int code, Cause cause) implements Outcome {
        /** The first two names are stored. */
        public enum Cause {
            OUT_OF_SHARED_MEMORY,
            FAULTY_DEVICE,
            /** Under MPS, one task's GPU fault ends them all, and nothing says whose it was. */
            SHARED_FAULT
        }

        @Override
        public String describe() {
            return "exit " + code
                    + switch (cause) {
                        case OUT_OF_SHARED_MEMORY -> ", out of memory on a shared GPU";
                        case FAULTY_DEVICE -> " on a faulty GPU";
                        case SHARED_FAULT -> " after a fault on a shared GPU";
                    };
        }
    }

    record Stopped(StopReason reason) implements Outcome {
        @Override
        public String describe() {
            return reason.words();
        }
    }

    /** The exit status cannot be known, and the task's processes are gone. */
    record Lost(String cause) implements Outcome {
        @Override
        public String describe() {
            return "lost: " + cause;
        }
    }

    /** The command never began, so the attempt does not count. */
    record NotStarted() implements Outcome {
        @Override
        public String describe() {
            return "never started";
        }
    }

    /** The state in which it leaves a task that gets no second chance. One that was interrupted is still queued. */
    default TaskState verdict(Retries retries) {
        return switch (this) {
            case Exited exited when retries.successCodes().contains(exited.code()) -> TaskState.SUCCEEDED;
            case Exited _, Displaced _ -> TaskState.FAILED;
            case Lost _ -> TaskState.LOST;
            case NotStarted _ -> TaskState.QUEUED;
            case Stopped stopped ->
                switch (stopped.reason()) {
                    case CANCELLED -> TaskState.CANCELLED;
                    case PRUNED -> TaskState.PRUNED;
                    case TIMED_OUT, STALLED -> TaskState.TIMED_OUT;
                    case PREEMPTED, HANDED_BACK, OUT_OF_TIME, REQUEUED -> TaskState.QUEUED;
                };
        };
    }

    default @Nullable Integer exitCode() {
        return switch (this) {
            case Exited exited -> exited.code();
            case Displaced displaced -> displaced.code();
            default -> null;
        };
    }
}

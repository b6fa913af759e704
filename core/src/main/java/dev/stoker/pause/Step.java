package dev.stoker.pause;
/** What a {@link Checkpointer} is started for. A step goes by the driver's own states, so it can be repeated. */
public enum Step {
    /** Blocks the CUDA calls of those processes that use CUDA. */
    LOCK,
    /** Copies their GPU memory to the host, and stops them. */
    CHECKPOINT,
    /** Undoes both. */
    RESTORE,
    /** The same, unless that needs room on a GPU. */
    UNLOCK,
    /** All of that in turn, on a process that is worth nothing. */
    TRIAL,
    /** Be that process. */
    STAND_BY
}

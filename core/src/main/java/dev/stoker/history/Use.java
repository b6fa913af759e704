package dev.stoker.history;

/** Who has a GPU, as its history's owner sees it. The order is stored. */
public enum Use {
    FREE,
    /** One of the owner's tasks, or an {@code exec}. */
    TASK,
    /** The owner's reservation, with no task of Stoker's on it. */
    RESERVED,
    /** A colleague, a process outside Stoker, or a fault. */
    OTHER
}

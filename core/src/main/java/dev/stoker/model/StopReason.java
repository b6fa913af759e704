package dev.stoker.model;

/** Why Stoker ends an attempt. It is stored before any signal is sent, because KILL leaves no status. */
public enum StopReason {
    CANCELLED("cancelled"),
    TIMED_OUT("ran past its --timeout"),
    STALLED("wrote nothing for its --stall time"),
    PREEMPTED("gave way to a job of higher priority"),
    HANDED_BACK("handed back by a machine that left"),
    OUT_OF_TIME("outlasted its allocation"),
    PRUNED("pruned"),
    REQUEUED("requeued on request");

    private final String words;

    StopReason(String words) {
        this.words = words;
    }

    public String words() {
        return words;
    }
}

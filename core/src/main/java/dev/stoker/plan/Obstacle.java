package dev.stoker.plan;

/** What keeps a task off one device. {@code detail} names who or what. */
public record Obstacle(Kind kind, String detail) {
    /** The phrase takes the detail in place of its mark. */
    public enum Kind {
        BUSY("busy with this agent's tasks", false),
        HELD("held by *", false),
        RESERVED("reserved by *", true),
        OUTSIDER("an outsider computes there (*); --ignore-outsiders overrides", true),
        MEMORY_NOT_BACK("* of memory is in use with no task there; --ignore-outsiders overrides", true),
        NO_ROOM("too little memory is left", false),
        UNMEASURED("readings are unknown, so it takes one task at a time", false),
        SETTLING("the tasks added last are still being measured", false),
        SATURATED("more tasks would get no more work out of it", false),
        HOST_BUSY("the host has no cores or memory to spare for more tasks", false),
        ONE_PROCESS("it is in exclusive-process mode, so it takes one task unless MPS is up", false),
        MPS_FULL("its MPS server takes no more clients", false),
        PROMISED("kept for *, which is ahead in line", false),
        FAULTY("set aside: *", true);

        private final String phrase;
        private final boolean lasting;

        Kind(String phrase, boolean lasting) {
            this.phrase = phrase;
            this.lasting = lasting;
        }

        /** Whether it remains when every task on the device has ended. */
        boolean isLasting() {
            return lasting;
        }
    }

    static Obstacle of(Kind kind) {
        return new Obstacle(kind, "");
    }

    public String describe() {
        return kind.phrase.replace("*", detail);
    }
}

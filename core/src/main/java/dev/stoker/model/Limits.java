package dev.stoker.model;

/** The stated limits on input. */
public final class Limits {
    public static final int TASKS = 10_000_000;
    public static final int COMMAND_BYTES = 128 * 1024;
    public static final long INPUT_BYTES = 1L << 30;
    public static final int JSON_BYTES = 1 << 20;
    public static final int JSON_DEPTH = 64;
    public static final int DEVICES = 4096;
    public static final int PRIORITY = 1_000_000;

    private Limits() {}

    public static UsageException tooManyTasks() {
        return new UsageException("a job holds at most 10 million tasks; split it, or pick points with --samples");
    }

    public static UsageException commandTooLong(String where) {
        return new UsageException(where + ": a command holds at most 128 KiB; move the rest into a script or a file");
    }
}

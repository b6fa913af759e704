package dev.stoker.model;

/** Task {@code index} of job {@code job}, written {@code 12.3}, or of the job in a shared directory, written {@code DIR:3}. */
public record TaskId(long job, int index, String directory) {
    public TaskId(long job, int index) {
        this(job, index, "");
    }

    /** Without the directory, for a row under its job. */
    public String brief() {
        return directory.isEmpty() ? toString() : ":" + index;
    }

    @Override
    public String toString() {
        return directory.isEmpty() ? job + "." + index : Text.printable(directory) + ":" + index;
    }
}

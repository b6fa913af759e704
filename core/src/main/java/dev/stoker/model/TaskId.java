package dev.stoker.model;

/** Task {@code index} of job {@code job}, written {@code 12.3}. */
public record TaskId(long job, int index) {
    @Override
    public String toString() {
        return job + "." + index;
    }
}

package dev.stoker.model;

import java.util.Set;

/** Which exit codes count as success, and how often and how soon a failure is tried again. */
public record Retries(int count, long delay, Set<Integer> successCodes) {
    public static final Retries NONE = new Retries(0, Units.SECOND, Set.of(0));

    /** The wait after the given number of failures. It doubles, up to an hour or the first delay if that is longer. */
    public long delayAfter(int failures) {
        return Math.min(delay << Math.min(failures - 1, 20), Math.max(delay, Units.HOUR));
    }
}

package dev.stoker.model;

import java.util.List;
import java.util.Map;

/**
 * What a process passes on to its children besides its environment.
 *
 * @param host the machine on which the cores and limits mean something; empty if nothing was recorded
 * @param limits by the kernel's number for the resource. One that is missing is unlimited
 */
public record Conditions(String host, int nice, List<Integer> cores, Map<Integer, Limit> limits) {
    /** The tasks of such a job run as their agent does. */
    public static final Conditions UNKNOWN = new Conditions("", 0, List.of(), Map.of());

    public record Limit(long soft, long hard) {
        public static final Limit NONE = new Limit(Long.MAX_VALUE, Long.MAX_VALUE);
    }

    public boolean isKnown() {
        return !host.isEmpty();
    }

    public Limit limit(int resource) {
        return limits.getOrDefault(resource, Limit.NONE);
    }
}

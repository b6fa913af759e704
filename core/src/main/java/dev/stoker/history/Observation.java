package dev.stoker.history;

import org.jspecify.annotations.Nullable;

/**
 * One reading of a GPU, which stands for the time from {@code from} to {@code to}.
 *
 * @param utilisation in percent
 * @param busySms in percent
 * @param memory bytes in use
 */
public record Observation(
        long from,
        long to,
        Use use,
        @Nullable Long utilisation,
        @Nullable Long busySms,
        @Nullable Long memory,
        boolean faulty) {
    public Observation(
            long from, long to, Use use, @Nullable Long utilisation, @Nullable Long busySms, @Nullable Long memory) {
        this(from, to, use, utilisation, busySms, memory, false);
    }
}

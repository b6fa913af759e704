package dev.stoker.device;

import dev.stoker.os.Moment;
import dev.stoker.os.Poll;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One card's performance counters, which Hopper and later cards have. A figure covers the time between two samples. */
final class Gpm {
    private static final int VERSION = 1;
    private static final int BUSY_SMS = 2;

    /** NVML wants more than 100 ms. */
    private static final long SHORTEST_SPAN = 110;

    private static final long ENTRIES_AT = 24;

    /** The struct has 333 entries of 40 bytes today, and grows without a new version. */
    private static final long REQUEST_BYTES = ENTRIES_AT + 40 * 2048;

    private final Nvml nvml;
    private final long card;
    private long older;
    private long newer;
    private Moment sampledAt = Moment.LONG_AGO;
    private boolean sampled;
    private boolean compared;
    private @Nullable Long busySms;

    private Gpm(Nvml nvml, long card, long older, long newer) {
        this.nvml = nvml;
        this.card = card;
        this.older = older;
        this.newer = newer;
        sample();
    }

    /** Empty if the card or its driver has no such counters. The two samples last as long as the process. */
    static Optional<Gpm> open(Nvml nvml, long card) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment support = arena.allocateFrom(ValueLayout.JAVA_INT, VERSION, 0);
            MemorySegment samples = arena.allocate(ValueLayout.JAVA_LONG, 2);
            boolean usable = nvml.call("nvmlGpmQueryDeviceSupport", card, support.address()) == Nvml.SUCCESS
                    && support.getAtIndex(ValueLayout.JAVA_INT, 1) != 0
                    && nvml.call("nvmlGpmSampleAlloc", samples.address()) == Nvml.SUCCESS
                    && nvml.call("nvmlGpmSampleAlloc", samples.address() + Long.BYTES) == Nvml.SUCCESS;
            long[] pointers = samples.toArray(ValueLayout.JAVA_LONG);
            return usable ? Optional.of(new Gpm(nvml, card, pointers[0], pointers[1])) : Optional.empty();
        }
    }

    /**
     * The percentage of busy multiprocessors since the last figure, or that figure again if it is too recent. Only the
     * first call waits, and only for a card on which kernels run.
     */
    @Nullable
    Long busySms(boolean idle) {
        if (!compared && sampled) {
            if (idle && untilDue() > 0) {
                return 0L;
            }
            while (untilDue() > 0 && !Thread.currentThread().isInterrupted()) {
                Poll.pause(untilDue());
            }
        }
        if (untilDue() <= 0) {
            boolean hadSample = sampled;
            sample();
            busySms = hadSample && sampled ? compare() : null;
            compared = true;
        }
        return busySms;
    }

    private long untilDue() {
        return sampledAt.plus(SHORTEST_SPAN).remaining();
    }

    private void sample() {
        long spare = older;
        older = newer;
        newer = spare;
        sampled = nvml.call("nvmlGpmSampleGet", card, newer) == Nvml.SUCCESS;
        sampledAt = Moment.now();
    }

    private @Nullable Long compare() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment request = arena.allocate(REQUEST_BYTES, Long.BYTES);
            request.set(ValueLayout.JAVA_INT, 0, VERSION);
            request.set(ValueLayout.JAVA_INT, 4, 1);
            request.set(ValueLayout.JAVA_LONG, 8, older);
            request.set(ValueLayout.JAVA_LONG, 16, newer);
            request.set(ValueLayout.JAVA_INT, ENTRIES_AT, BUSY_SMS);
            boolean answered = nvml.call("nvmlGpmMetricsGet", request.address()) == Nvml.SUCCESS
                    && request.get(ValueLayout.JAVA_INT, ENTRIES_AT + 4) == Nvml.SUCCESS;
            double percent = request.get(ValueLayout.JAVA_DOUBLE, ENTRIES_AT + 8);
            return answered && percent >= 0 ? Long.valueOf(Math.min(100, Math.round(percent))) : null;
        }
    }
}

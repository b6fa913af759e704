package dev.stoker.service.embed;

import dev.stoker.os.Machine;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A function's result, and what this process used while it ran.
 *
 * @param peakResident bytes
 * @param peakHeap bytes, garbage included
 */
public record ProfiledResult<T extends @Nullable Object>(T result, long nanos, long peakResident, long peakHeap) {
    private static final long INTERVAL = 10;

    public static <T extends @Nullable Object> ProfiledResult<T> call(Callable<T> work) throws Exception {
        AtomicLong resident = new AtomicLong();
        AtomicLong heap = new AtomicLong();
        Runtime runtime = Runtime.getRuntime();
        Runnable look = () -> {
            resident.accumulateAndGet(bytes("VmRSS:"), Math::max);
            heap.accumulateAndGet(runtime.totalMemory() - runtime.freeMemory(), Math::max);
        };
        look.run();
        long recordBefore = bytes("VmHWM:");
        try (Ticker _ = new Ticker("stoker-profile", INTERVAL, look)) {
            long start = System.nanoTime();
            T result = work.call();
            long nanos = System.nanoTime() - start;
            look.run();
            // The kernel knows a peak between two looks only if it is the highest so far.
            long record = bytes("VmHWM:");
            return new ProfiledResult<>(
                    result, nanos, Math.max(resident.get(), record > recordBefore ? record : 0), heap.get());
        }
    }

    private static long bytes(String field) {
        return Machine.bytes(Path.of("/proc/self/status"), field).orElse(0L);
    }
}

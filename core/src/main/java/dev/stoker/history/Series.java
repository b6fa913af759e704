package dev.stoker.history;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A GPU's slices over some time, oldest first and {@code step} milliseconds apart, without gaps. */
public record Series(Gpu gpu, int step, List<Slice> slices) {
    /** {@code host} is empty for this machine, whose name may change. {@code capacity} is in bytes. */
    public record Gpu(
            String host,
            String key,
            String id,
            String model,
            @Nullable Long capacity) {}

    /** The slices that overlap the time from {@code from} to {@code to}. */
    public List<Slice> during(long from, long to) {
        long first = slices.getFirst().start();
        int low = Math.clamp(Math.floorDiv(from - first, step), 0, slices.size());
        return slices.subList(low, Math.clamp(Math.ceilDiv(to - first, step), low, slices.size()));
    }
}

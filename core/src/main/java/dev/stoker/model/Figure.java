package dev.stoker.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One result of {@code stoker bench}.
 *
 * @param instruction the PTX instruction or driver call that was timed; empty if the device has none that would do
 * @param rate floating-point operations or bytes in a second; null unless it was measured and its result was right
 * @param problem why there is no rate
 */
public record Figure(
        Measure measure,
        String instruction,
        @Nullable Long rate,
        @Nullable String problem) {
    public enum Measure {
        FP32,
        TENSOR,
        MEMORY,
        HOST_TO_DEVICE,
        PEER,
        /** A copy between devices that cannot reach each other's memory. */
        PEER_THROUGH_HOST;

        public static final List<Measure> OF_ONE_DEVICE = List.of(FP32, TENSOR, MEMORY, HOST_TO_DEVICE);

        public boolean countsOperations() {
            return this == FP32 || this == TENSOR;
        }
    }

    public boolean failed() {
        return rate == null && !instruction.isEmpty();
    }
}

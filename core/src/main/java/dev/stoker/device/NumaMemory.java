package dev.stoker.device;

import dev.stoker.model.Reading;
import java.util.Objects;
import java.util.regex.Pattern;

/**
 * The memory of a GPU that is a NUMA node, such as a GH200, belongs to Linux. Linux keeps freed pages and its file cache
 * there until someone needs the room, and the driver counts them as used.
 */
final class NumaMemory {
    /** For nvidia-smi, and for drivers that are too old to say. */
    private static final Pattern MODELS = Pattern.compile("\\bG[HB][23]00\\b");

    private static final long WORKING = 10;

    private NumaMemory() {}

    static boolean isLikely(String model) {
        return MODELS.matcher(model).find();
    }

    /** Counts only the memory of the listed processes, unless the card is in use by some that tell no size. */
    static Reading withoutCache(Reading reading) {
        Reading.Memory memory = reading.memory();
        boolean untold = reading.processes().isEmpty()
                ? Objects.requireNonNullElse(reading.utilisation(), 0L) >= WORKING
                : reading.processes().stream().anyMatch(process -> process.memory() == null);
        if (memory == null || untold) {
            return reading;
        }
        long used = Math.min(
                memory.used(),
                reading.processes().stream()
                        .mapToLong(process -> Objects.requireNonNull(process.memory()))
                        .sum());
        return new Reading(
                new Reading.Memory(memory.total(), used, memory.capacity() - used),
                reading.utilisation(),
                reading.busySms(),
                reading.temperature(),
                reading.power(),
                reading.processes(),
                reading.fault(),
                reading.exclusive());
    }
}

package dev.stoker.pause;

import dev.stoker.model.Reading;
import dev.stoker.model.Units;
import java.util.Objects;

/**
 * A task's memory on one GPU, by one reading. Where the driver hides pids, all that is no other task's counts as its own.
 *
 * @param listed the bytes that the driver ascribes to its processes
 * @param unclaimed the bytes in use that belong to no task
 */
public record Footprint(long listed, long unclaimed, Reading.Memory memory) {
    /** A process that is off its GPU has left 4 MiB there. */
    private static final long TRACE = 64 * Units.MIB;

    private static final long MARGIN = 256 * Units.MIB;

    /** The reading must have its memory. */
    public static Footprint of(Reading reading, long mark) {
        Reading.Memory memory = Objects.requireNonNull(reading.memory());
        long claimed = reading.processes().stream()
                .filter(process -> process.mark() != 0)
                .mapToLong(process -> Objects.requireNonNullElse(process.memory(), 0L))
                .sum();
        return new Footprint(reading.memoryOf(mark), Math.max(0, memory.used() - claimed), memory);
    }

    public long bytes() {
        return listed > 0 ? listed : unclaimed;
    }

    /** Whether much of the memory in use may be the task's or somebody else's. */
    public boolean isGuess() {
        return listed == 0 && unclaimed >= Reading.NEGLIGIBLE_MEMORY;
    }

    public boolean isGone() {
        return listed < TRACE && !isGuess();
    }

    /** The free bytes to wait for before it returns. A task that filled its GPU gets no margin. */
    public long room() {
        return bytes() + Math.min(MARGIN, memory.free());
    }

    /** What has come back already counts, and no GPU gets emptier than empty. */
    public boolean hasRoom(long room) {
        return memory.free() + listed >= room || memory.used() < TRACE;
    }
}

package dev.stoker.model;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What the driver says of a device at one moment. Unknown is null, never 0.
 *
 * @param utilisation in percent
 * @param busySms the share of its multiprocessors that were at work, in percent
 * @param power in milliwatts
 * @param fault why the device cannot be used
 * @param exclusive whether its compute mode admits only one process
 */
public record Reading(
        @Nullable Memory memory,
        @Nullable Long utilisation,
        @Nullable Long busySms,
        @Nullable Long temperature,
        @Nullable Long power,
        List<GpuProcess> processes,
        @Nullable String fault,
        boolean exclusive) {
    public static final Reading UNKNOWN = new Reading(null, null, null, null, List.of(), null);

    /** Less than this is a desktop or an idle context, and makes no GPU busy. */
    public static final long NEGLIGIBLE_MEMORY = Units.GIB;

    /** In bytes. The driver keeps some of the total, so used and free need not add up to it. */
    public record Memory(long total, long used, long free) {
        public long capacity() {
            return used + free;
        }
    }

    /**
     * A process that computes on the device.
     *
     * @param pid as the driver gave it, which in a container may mean nothing or another process
     * @param mark of the task that it belongs to, or 0
     * @param user null where the pid is not visible here
     */
    public record GpuProcess(
            long pid,
            @Nullable Long memory,
            long mark,
            @Nullable String user,
            String name) {
        /** The kernel cuts a name to 15 bytes, and nvidia-smi gives a path. */
        public boolean isMpsServer() {
            return name.contains("nvidia-cuda-mps");
        }

        public boolean isLarge() {
            return memory != null && memory >= NEGLIGIBLE_MEMORY;
        }
    }

    /** For a driver that tells neither busy SMs nor the compute mode. */
    public Reading(
            @Nullable Memory memory,
            @Nullable Long utilisation,
            @Nullable Long temperature,
            @Nullable Long power,
            List<GpuProcess> processes,
            @Nullable String fault) {
        this(memory, utilisation, null, temperature, power, processes, fault, false);
    }

    public static Reading faulted(String fault) {
        return new Reading(null, null, null, null, List.of(), fault);
    }

    public boolean hasMpsServer() {
        return processes.stream().anyMatch(GpuProcess::isMpsServer);
    }

    public long mpsServerMemory() {
        return processes.stream()
                .filter(GpuProcess::isMpsServer)
                .mapToLong(process -> Objects.requireNonNullElse(process.memory, 0L))
                .sum();
    }

    /** The memory that the driver ascribes to the task with this mark. */
    public long memoryOf(long mark) {
        long sum = 0;
        for (GpuProcess process : processes) {
            if (mark != 0 && process.mark == mark && process.memory != null) {
                sum += process.memory;
            }
        }
        return sum;
    }
}

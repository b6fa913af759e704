package dev.stoker.device;

import dev.stoker.model.Inventory;
import dev.stoker.model.Reading;
import dev.stoker.os.Marks;
import dev.stoker.os.Processes;
import org.jspecify.annotations.Nullable;

/** Reads one vendor's GPUs. */
interface DeviceReader {
    /**
     * The devices and their readings now. A card that fails is listed with its fault.
     *
     * @throws DriverException if the driver as a whole fails
     */
    Inventory read();

    /** Describes a process by what this machine's {@code /proc} says of its pid. */
    static Reading.GpuProcess process(long pid, @Nullable Long memory, String reportedName) {
        int local = pid > 0 && pid <= Integer.MAX_VALUE ? (int) pid : -1;
        return new Reading.GpuProcess(
                pid,
                memory,
                Marks.ofAnyone(local),
                Processes.owner(local).orElse(null),
                Processes.stat(local).map(Processes.Stat::name).orElse(reportedName));
    }
}

package dev.stoker.service.embed;

import dev.stoker.os.Cores;
import dev.stoker.os.Machine;
import dev.stoker.os.load.CpuTimes;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/** Reads the cores and memory of this machine. For one thread at a time. */
public final class HostMeter {
    private Map<Integer, CpuTimes> last = CpuTimes.read();

    /**
     * The machine at one moment.
     *
     * @param cores the percent that each usable core was busy since the last sample, where that is known
     * @param memoryAvailable bytes
     */
    public record Sample(
            SortedMap<Integer, Integer> cores, @Nullable Long memoryAvailable, List<LocalGpus.Gpu> gpus) {}

    HostMeter() {}

    Sample read(List<LocalGpus.Gpu> gpus) {
        Map<Integer, CpuTimes> now = CpuTimes.read();
        SortedMap<Integer, Integer> cores = CpuTimes.percents(last, now, Cores.allowed());
        last = now;
        return new Sample(
                cores, Machine.bytes(Path.of("/proc/meminfo"), "MemAvailable:").orElse(null), gpus);
    }
}

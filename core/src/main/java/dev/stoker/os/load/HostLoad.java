package dev.stoker.os.load;

import dev.stoker.os.Cores;
import dev.stoker.os.Disk;
import dev.stoker.os.Machine;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** How busy this machine's cores and memory are. */
public final class HostLoad {
    private Map<Integer, CpuTimes> previous = Map.of();

    /** {@code cores} are in percent since the sample before, and empty in the first. Memory is in bytes. */
    public record Sample(List<Integer> cores, long memoryUsed, long memoryTotal) {
        public int mean() {
            return (int) Math.round(
                    cores.stream().mapToInt(Integer::intValue).average().orElse(0));
        }
    }

    public Sample read() {
        long total = bytes("MemTotal:");
        return new Sample(
                cores(Disk.text(Path.of("/proc/stat")).orElse(""), Set.copyOf(Cores.allowed())),
                total - bytes("MemAvailable:"),
                total);
    }

    List<Integer> cores(String stat, Set<Integer> allowed) {
        Map<Integer, CpuTimes> now = CpuTimes.parse(stat);
        List<Integer> percents =
                List.copyOf(CpuTimes.percents(previous, now, allowed).values());
        previous = now;
        return percents;
    }

    private static long bytes(String field) {
        return Machine.bytes(Path.of("/proc/meminfo"), field).orElse(0L);
    }
}

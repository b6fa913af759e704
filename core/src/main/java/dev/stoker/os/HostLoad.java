package dev.stoker.os;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** How busy this machine's cores and memory are. */
public final class HostLoad {
    private static final Pattern CORE = Pattern.compile("^cpu(\\d+) (.*)", Pattern.MULTILINE);

    /** The later columns count a guest's time a second time. */
    private static final int TIME_COLUMNS = 8;

    private final Map<Integer, Ticks> previous = new HashMap<>();

    private record Ticks(long all, long idle) {}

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
        List<Integer> percents = new ArrayList<>();
        for (Matcher line = CORE.matcher(stat); line.find(); ) {
            int core = Integer.parseInt(line.group(1));
            long[] times = Stream.of(line.group(2).strip().split(" +", -1))
                    .limit(TIME_COLUMNS)
                    .mapToLong(Long::parseLong)
                    .toArray();
            Ticks now = new Ticks(Arrays.stream(times).sum(), times[3] + times[4]);
            Ticks then = previous.put(core, now);
            if (then != null && allowed.contains(core) && now.all > then.all) {
                percents.add(Math.clamp(100 - 100 * (now.idle - then.idle) / (now.all - then.all), 0, 100));
            }
        }
        return percents;
    }

    private static long bytes(String field) {
        return Machine.field(Path.of("/proc/meminfo"), field)
                .map(value -> Long.parseLong(value.replaceAll("\\D", "")) * 1024)
                .orElse(0L);
    }
}

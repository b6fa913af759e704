package dev.stoker.os.load;

import dev.stoker.os.Disk;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** The clock ticks that some cores have counted since boot. */
public record CpuTimes(long busy, long total) {
    private static final int IDLE = 4;
    private static final int WAITING = 5;
    /** Later columns repeat the time of guests. */
    private static final int STOLEN = 8;

    /** By the number of the core. */
    public static Map<Integer, CpuTimes> read() {
        return parse(Disk.text(Path.of("/proc/stat")).orElse(""));
    }

    static Map<Integer, CpuTimes> parse(String stat) {
        Map<Integer, CpuTimes> cores = new HashMap<>();
        for (String line : stat.lines().toList()) {
            if (line.matches("cpu\\d+( \\d+){8,}")) {
                String[] fields = line.split(" ", -1);
                long total = IntStream.rangeClosed(1, STOLEN)
                        .mapToLong(i -> Long.parseLong(fields[i]))
                        .sum();
                long idle = Long.parseLong(fields[IDLE]) + Long.parseLong(fields[WAITING]);
                cores.put(Integer.valueOf(fields[0].substring("cpu".length())), new CpuTimes(total - idle, total));
            }
        }
        return cores;
    }

    /** How busy each of these cores was between two readings. One on which no tick has passed is left out. */
    public static SortedMap<Integer, Integer> percents(
            Map<Integer, CpuTimes> earlier, Map<Integer, CpuTimes> later, Collection<Integer> cores) {
        SortedMap<Integer, Integer> percents = new TreeMap<>();
        for (int core : cores) {
            CpuTimes before = earlier.get(core);
            CpuTimes after = later.get(core);
            if (before != null && after != null && after.total > before.total) {
                percents.put(core, Math.clamp(100 * (after.busy - before.busy) / (after.total - before.total), 0, 100));
            }
        }
        return percents;
    }
}

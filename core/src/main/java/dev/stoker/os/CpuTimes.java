package dev.stoker.os;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The clock ticks that some cores have counted since boot. */
public record CpuTimes(long busy, long total) {
    private static final int IDLE = 4;
    private static final int WAITING = 5;
    /** Later columns repeat the time of guests. */
    private static final int STOLEN = 8;

    /** By the number of the core. */
    public static Map<Integer, CpuTimes> read() {
        Map<Integer, CpuTimes> cores = new HashMap<>();
        for (String line : Disk.text(Path.of("/proc/stat")).orElse("").lines().toList()) {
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

    /** Null if no tick has passed. */
    public @Nullable Long percentSince(CpuTimes earlier) {
        return total <= earlier.total
                ? null
                : Long.valueOf(Math.clamp(100 * (busy - earlier.busy) / (total - earlier.total), 0, 100));
    }
}

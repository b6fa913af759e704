package dev.stoker.os.load;

import dev.stoker.os.Disk;
import dev.stoker.os.Machine;
import dev.stoker.os.Marks;
import dev.stoker.os.Processes;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * What some processes take of the host.
 *
 * @param cpuMillis since they started, with that of the children that they have reaped
 * @param resident in bytes
 */
public record Consumption(long cpuMillis, long resident) {
    /** {@code /proc} counts in hundredths of a second on every architecture that Stoker runs on. */
    private static final long TICK_MILLIS = 10;

    /** Of the four times in {@code /proc/PID/stat}, counted from the field after the name. */
    private static final int FIRST_TIME = 11;

    /** Adds up the processes of each of these marks, other than those left out. It looks at every process. */
    public static Map<Long, Consumption> byMark(Set<Long> marks, Set<Integer> leftOut) {
        Map<Long, Consumption> sums = new HashMap<>();
        for (int pid : Processes.all()) {
            long mark = Marks.of(pid);
            if (marks.contains(mark) && !leftOut.contains(pid)) {
                sums.merge(mark, of(pid), Consumption::plus);
            }
        }
        return sums;
    }

    private static Consumption of(int pid) {
        String stat = Disk.text(Path.of("/proc/" + pid + "/stat")).orElse("");
        String[] fields = stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", -1);
        long ticks = IntStream.range(FIRST_TIME, Math.min(fields.length, FIRST_TIME + 4))
                .mapToLong(index -> Long.parseLong(fields[index]))
                .sum();
        return new Consumption(
                ticks * TICK_MILLIS,
                Machine.bytes(Path.of("/proc/" + pid + "/status"), "VmRSS:").orElse(0L));
    }

    private Consumption plus(Consumption other) {
        return new Consumption(cpuMillis + other.cpuMillis, resident + other.resident);
    }
}

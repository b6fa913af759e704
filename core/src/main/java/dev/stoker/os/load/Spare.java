package dev.stoker.os.load;

import dev.stoker.os.Disk;
import dev.stoker.os.Machine;
import dev.stoker.os.Processes;
import dev.stoker.os.Rlimit;
import dev.stoker.os.Self;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What this process can still have under its limits. */
public final class Spare {
    private static final Pattern ALL_THREADS = Pattern.compile("/(\\d+) ");
    private static final Pattern USER_AND_THREADS = Pattern.compile("(?s)\nUid:\t(\\d+).*\nThreads:\t(\\d+)");

    private Spare() {}

    public static long files() {
        return Math.min(Integer.MAX_VALUE, Rlimit.own(Rlimit.OPEN_FILES).soft())
                - Disk.list(Path.of("/proc/self/fd")).size();
    }

    /** Processes and threads. An answer of {@code enough} or more may be too low, which saves a scan of all processes. */
    public static long processes(long enough) {
        long limit = Rlimit.own(Rlimit.PROCESSES).soft();
        Matcher all = ALL_THREADS.matcher(Disk.text(Path.of("/proc/loadavg")).orElse(""));
        long everyones = all.find() ? Long.parseLong(all.group(1)) : 0;
        // Linux does not hold root to this limit.
        long spare = Self.uid() == 0
                ? Long.MAX_VALUE
                : everyones > 0 && limit - everyones >= enough ? limit - everyones : limit - ownThreads();
        return Math.min(spare, Machine.freeProcesses());
    }

    private static long ownThreads() {
        long threads = 0;
        for (int pid : Processes.all()) {
            Matcher status = USER_AND_THREADS.matcher(
                    Disk.text(Path.of("/proc/" + pid + "/status")).orElse(""));
            if (status.find() && Integer.parseUnsignedInt(status.group(1)) == Self.uid()) {
                threads += Long.parseLong(status.group(2));
            }
        }
        return threads;
    }
}

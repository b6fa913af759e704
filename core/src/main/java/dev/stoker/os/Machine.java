package dev.stoker.os;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Facts about this machine. */
public final class Machine {
    private static final String HOST = firstLine("/proc/sys/kernel/hostname");
    private static final String BOOT = firstLine("/proc/sys/kernel/random/boot_id");
    private static final Map<Integer, String> USERS = new ConcurrentHashMap<>();
    private static final Path MEMINFO = Path.of("/proc/meminfo");
    private static final int BOOT_CLOCK = 7;
    private static final int PASSWD_BYTES = 48;
    private static final int PASSWD_BUFFER_BYTES = 16_384;

    private Machine() {}

    public static String host() {
        return HOST;
    }

    /** Changes at every boot. */
    public static String boot() {
        return BOOT;
    }

    /** Milliseconds since the machine started, asleep or awake. Setting the clock does not change it. */
    public static long uptime() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment time = arena.allocate(ValueLayout.JAVA_LONG, 2);
            CFunction.libc("clock_gettime").call(BOOT_CLOCK, time.address());
            return time.getAtIndex(ValueLayout.JAVA_LONG, 0) * 1000
                    + time.getAtIndex(ValueLayout.JAVA_LONG, 1) / 1_000_000;
        }
    }

    /** The login name, or the number where there is none. */
    public static String userName(int uid) {
        return USERS.computeIfAbsent(uid, Machine::lookUpUser);
    }

    /** Bytes of memory, within the limit of a container or an allocation. */
    public static long memory() {
        return Math.min(
                bytes(MEMINFO, "MemTotal:").orElse(Long.MAX_VALUE),
                Cgroups.own().memory());
    }

    /** The bytes of that memory that more processes could have. */
    public static long freeMemory() {
        return Math.min(
                bytes(MEMINFO, "MemAvailable:").orElseGet(Machine::memory),
                Cgroups.own().freeMemory());
    }

    /** The processes and threads that a container or a service may still start. */
    public static long freeProcesses() {
        return Cgroups.own().freeProcesses();
    }

    /** The cores that this process may use, or the time of fewer where a container's quota says so. */
    public static double cores() {
        return Math.min(Cores.allowed().size(), Cgroups.own().cores());
    }

    /** The rest of the first line that starts with {@code name}. */
    public static Optional<String> field(Path file, String name) {
        return Disk.text(file)
                .flatMap(text ->
                        text.lines().filter(line -> line.startsWith(name)).findFirst())
                .map(line -> line.substring(name.length()).strip());
    }

    /** A field that {@code /proc} gives in kB. */
    public static Optional<Long> bytes(Path file, String name) {
        return field(file, name)
                .map(value -> Long.parseLong(value.replace("kB", "").strip()) * 1024);
    }

    private static String lookUpUser(int uid) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment entry = arena.allocate(PASSWD_BYTES, Long.BYTES);
            MemorySegment found = arena.allocate(ValueLayout.JAVA_LONG);
            long buffer = arena.allocate(PASSWD_BUFFER_BYTES).address();
            CFunction.libc("getpwuid_r").call(uid, entry.address(), buffer, PASSWD_BUFFER_BYTES, found.address());
            return found.get(ValueLayout.JAVA_LONG, 0) == 0
                    ? Integer.toUnsignedString(uid)
                    : CFunction.stringAt(entry.get(ValueLayout.JAVA_LONG, 0));
        }
    }

    private static String firstLine(String file) {
        return Disk.text(Path.of(file)).orElse("unknown").strip();
    }
}

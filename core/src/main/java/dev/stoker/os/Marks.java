package dev.stoker.os;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A number that a process and all its descendants carry, whatever they do to their session or environment. It is kept
 * as the soft limit on file locks, which Linux passes on to children and has not enforced since 2.4.
 */
public final class Marks {
    public static final long NONE = 0;

    private static final CFunction PRLIMIT = CFunction.libc("prlimit");
    private static final int FILE_LOCKS = 10;
    private static final long UNLIMITED = -1;
    private static final long LOWEST = 1L << 61;

    private Marks() {}

    public static long fresh() {
        return LOWEST + ThreadLocalRandom.current().nextLong(LOWEST);
    }

    /** Fails only where an administrator has set a hard limit. */
    public static boolean put(int pid, long mark) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment limits =
                    arena.allocateFrom(ValueLayout.JAVA_LONG, mark == NONE ? UNLIMITED : mark, UNLIMITED);
            return PRLIMIT.system(pid, FILE_LOCKS, limits.address(), 0) == 0;
        }
    }

    /** The mark of one of the user's own processes. */
    public static long of(int pid) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment limits = arena.allocate(ValueLayout.JAVA_LONG, 2);
            return PRLIMIT.system(pid, FILE_LOCKS, 0, limits.address()) == 0
                    ? asMark(limits.get(ValueLayout.JAVA_LONG, 0))
                    : NONE;
        }
    }

    /** The mark of any user's process, as far as {@code /proc} shows it. */
    public static long ofAnyone(int pid) {
        return Machine.field(Path.of("/proc/" + pid + "/limits"), "Max file locks")
                .map(limits -> limits.split(" ", 2)[0])
                .filter(soft -> Character.isDigit(soft.charAt(0)))
                .map(soft -> asMark(Long.parseUnsignedLong(soft)))
                .orElse(NONE);
    }

    /** Starts a child that carries the mark from its first instruction. */
    public static synchronized int spawn(Spawn child, long mark) {
        long own = of(Self.pid());
        put(Self.pid(), mark);
        try {
            return child.start();
        } finally {
            put(Self.pid(), own);
        }
    }

    private static long asMark(long limit) {
        return limit >= LOWEST && limit < 2 * LOWEST ? limit : NONE;
    }
}

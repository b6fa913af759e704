package dev.stoker.os;

import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A number that a process and all its descendants carry, whatever they do to their session or environment. It is kept
 * as the soft limit on file locks, which Linux passes on to children and has not enforced since 2.4. One further value
 * says that a process is <i>detached</i>: Stoker's own, and no part of the task that it descends from.
 */
public final class Marks {
    public static final long NONE = 0;

    private static final long LOWEST = 1L << 61;

    private Marks() {}

    public static long fresh() {
        return LOWEST + ThreadLocalRandom.current().nextLong(LOWEST);
    }

    /** False where a hard limit leaves no room for a mark. */
    public static boolean fitIn(long hardLimit) {
        return hardLimit >= 2 * LOWEST;
    }

    /** Where the mark does not fit, the process is left with none. */
    public static void put(int pid, long mark) {
        Rlimit.read(pid, Rlimit.FILE_LOCKS)
                .ifPresent(now ->
                        now.withSoft(fitIn(now.hard()) ? mark : now.hard()).apply(pid, Rlimit.FILE_LOCKS));
    }

    /** The mark of one of the user's own processes. */
    public static long of(int pid) {
        return Rlimit.read(pid, Rlimit.FILE_LOCKS)
                .map(limit -> asMark(limit.soft()))
                .orElse(NONE);
    }

    /** The mark of any user's process, as far as {@code /proc} shows it. */
    public static long ofAnyone(int pid) {
        return Machine.field(Path.of("/proc/" + pid + "/limits"), "Max file locks")
                .map(limits -> limits.split(" ", 2)[0])
                .filter(soft -> Character.isDigit(soft.charAt(0)))
                .map(soft -> asMark(Long.parseUnsignedLong(soft)))
                .orElse(NONE);
    }

    /** The soft limit of a detached process. */
    public static long detachedValue() {
        return detached(own()).soft();
    }

    public static boolean isDetached(int pid) {
        return Rlimit.read(pid, Rlimit.FILE_LOCKS)
                .filter(limit -> limit.equals(detached(limit)))
                .isPresent();
    }

    /**
     * Lets this process's own children be told from those of a task that has lost its mark, and says whether they can.
     * Inside a task, they have that task's mark.
     */
    public static synchronized boolean setOwnChildrenApart() {
        return of(Self.pid()) != NONE || detached(own()).apply(Self.pid(), Rlimit.FILE_LOCKS);
    }

    /** Starts a child that carries the mark from its first instruction. With {@link #NONE} it is detached. */
    public static synchronized int spawn(Spawn child, long mark) {
        Rlimit own = own();
        if (mark == NONE) {
            detached(own).apply(Self.pid(), Rlimit.FILE_LOCKS);
        } else {
            put(Self.pid(), mark);
        }
        try {
            return child.start();
        } finally {
            own.apply(Self.pid(), Rlimit.FILE_LOCKS);
        }
    }

    private static Rlimit own() {
        return Rlimit.own(Rlimit.FILE_LOCKS);
    }

    private static Rlimit detached(Rlimit limit) {
        return limit.withSoft(limit.hard() == 0 ? 1 : Math.min(limit.hard(), LOWEST) - 1);
    }

    private static long asMark(long limit) {
        return limit >= LOWEST && limit < 2 * LOWEST ? limit : NONE;
    }
}

package dev.stoker.os.lock;

import dev.stoker.os.CFunction;
import dev.stoker.os.Fd;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.OptionalLong;

/**
 * Read locks on single bytes of a file or a directory. One lasts until every copy of its descriptor is closed, and
 * anyone who can open the file can see it without taking a lock.
 */
public final class ReadLocks {
    private static final CFunction FCNTL = CFunction.libc("fcntl");
    private static final int QUERY = 36;
    private static final int SET = 37;
    private static final short READ = 0;
    private static final short WRITE = 1;
    private static final short NONE = 2;
    private static final int STRUCT_BYTES = 32;
    private static final int START = 8;
    private static final int LENGTH = 16;

    private ReadLocks() {}

    public static void take(Fd file, long position) {
        try (Arena arena = Arena.ofConfined()) {
            FCNTL.system(file.number(), SET, lock(arena, READ, position, 1).address());
        }
    }

    public static void releaseAll(Fd file) {
        try (Arena arena = Arena.ofConfined()) {
            FCNTL.system(file.number(), SET, lock(arena, NONE, 0, 0).address());
        }
    }

    /** The position of any one lock that another open file has from {@code from} to just before {@code to}. */
    public static OptionalLong find(Fd file, long from, long to) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment lock = lock(arena, WRITE, from, to - from);
            return from < to
                            && FCNTL.system(file.number(), QUERY, lock.address()) == 0
                            && lock.get(ValueLayout.JAVA_SHORT, 0) == READ
                            && lock.get(ValueLayout.JAVA_LONG, LENGTH) == 1
                    ? OptionalLong.of(lock.get(ValueLayout.JAVA_LONG, START))
                    : OptionalLong.empty();
        }
    }

    private static MemorySegment lock(Arena arena, short type, long start, long length) {
        MemorySegment lock = arena.allocate(STRUCT_BYTES, Long.BYTES);
        lock.set(ValueLayout.JAVA_SHORT, 0, type);
        lock.set(ValueLayout.JAVA_LONG, START, start);
        lock.set(ValueLayout.JAVA_LONG, LENGTH, length);
        return lock;
    }
}

package dev.stoker.os;

import dev.stoker.model.StokerException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;

/**
 * Numbered locks in one file. They belong to the open file, so the kernel frees them when their holder dies, a child
 * can be handed them, and anyone can ask whether one is held without taking it.
 */
public final class ByteLocks implements AutoCloseable {
    private static final CFunction FCNTL = CFunction.libc("fcntl");
    private static final int QUERY = 36;
    private static final int SET = 37;
    private static final short LOCKED = 1;
    private static final short UNLOCKED = 2;
    private static final int STRUCT_BYTES = 32;

    private final Fd file;

    public ByteLocks(Fd file) {
        this.file = file;
    }

    public static ByteLocks open(Path path) {
        return new ByteLocks(Fd.open(path, Fd.READ_WRITE | Fd.CREATE));
    }

    public Fd file() {
        return file;
    }

    public boolean tryLock(long number) {
        return request(SET, LOCKED, number) == LOCKED;
    }

    public void unlock(long number) {
        request(SET, UNLOCKED, number);
    }

    public boolean isHeldElsewhere(long number) {
        return request(QUERY, LOCKED, number) != UNLOCKED;
    }

    @Override
    public void close() {
        file.close();
    }

    private short request(int command, short type, long number) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment lock = arena.allocate(STRUCT_BYTES, Long.BYTES);
            lock.set(ValueLayout.JAVA_SHORT, 0, type);
            lock.set(ValueLayout.JAVA_LONG, 8, number);
            lock.set(ValueLayout.JAVA_LONG, 16, 1);
            int result = FCNTL.system(file.number(), command, lock.address());
            if (result == -Errno.EAGAIN || result == -Errno.EACCES) {
                return UNLOCKED;
            }
            if (result < 0) {
                throw new StokerException("cannot lock a file in STOKER_HOME: " + Errno.words(result)
                        + "; set STOKER_HOME to a directory on a local disk");
            }
            return lock.get(ValueLayout.JAVA_SHORT, 0);
        }
    }
}

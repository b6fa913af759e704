package dev.stoker.os;

import java.io.ByteArrayOutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** An open file descriptor. Children get it only when {@link Spawn} passes it. */
public final class Fd implements AutoCloseable {
    public static final int READ = 0;
    public static final int WRITE = 1;
    public static final int READ_WRITE = 2;
    public static final int CREATE = 0x40;
    public static final int EXCLUSIVE = 0x80;
    public static final int APPEND = 0x400;
    public static final int NON_BLOCKING = 0x800;
    public static final int NO_FOLLOW = "aarch64".equals(System.getProperty("os.arch")) ? 0x8000 : 0x20000;
    public static final int OWNER_ONLY = 0x180;
    public static final int WORLD_READABLE = 0x1A4;

    static final int CLOSE_ON_EXEC = 0x80000;

    private static final int NO_TERMINAL = 0x100;
    private static final int SET_PIPE_SIZE = 1031;
    private static final int LOCK_SHARED = 1;
    private static final int LOCK_EXCLUSIVE = 2;
    private static final int LOCK_NO_WAIT = 4;

    private static final CFunction OPEN = CFunction.libc("open");
    private static final CFunction CLOSE = CFunction.libc("close");
    private static final CFunction READ_CALL = CFunction.libc("read");
    private static final CFunction WRITE_CALL = CFunction.libc("write");
    private static final CFunction PREAD = CFunction.libc("pread");
    private static final CFunction PWRITE = CFunction.libc("pwrite");
    private static final CFunction PIPE = CFunction.libc("pipe2");
    private static final CFunction FLOCK = CFunction.libc("flock");
    private static final CFunction FCHMOD = CFunction.libc("fchmod");

    private int number;

    /** What is written to one end is read from the other. */
    public record Pipe(Fd reader, Fd writer) {}

    public Fd(int number) {
        this.number = number;
    }

    public static Fd open(Path path, int flags) {
        return new Fd(Errno.check(openNumber(path, flags), "open " + OsPaths.text(path)));
    }

    public static @Nullable Fd tryOpen(Path path, int flags) {
        int number = openNumber(path, flags);
        return number < 0 ? null : new Fd(number);
    }

    public static Pipe pipe(int flags) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment ends = arena.allocate(ValueLayout.JAVA_INT, 2);
            Errno.check(PIPE.system(ends.address(), flags | CLOSE_ON_EXEC), "make a pipe");
            return new Pipe(new Fd(ends.get(ValueLayout.JAVA_INT, 0)), new Fd(ends.get(ValueLayout.JAVA_INT, 4)));
        }
    }

    /** Makes a named pipe and opens it for reading, without waiting for a writer. */
    public static Fd namedPipe(Path path) {
        try (Arena arena = Arena.ofConfined()) {
            Errno.check(
                    CFunction.libc("mkfifo").system(CFunction.string(arena, OsPaths.text(path)), OWNER_ONLY),
                    "create " + OsPaths.text(path));
        }
        return open(path, READ | NON_BLOCKING);
    }

    public int number() {
        return number;
    }

    /** One read. No bytes means the end, an error, or nothing yet on a descriptor that does not block. */
    public byte[] read(int most) {
        return readWith(READ_CALL, most);
    }

    public byte[] readAll() {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        for (byte[] part = read(1 << 16); part.length > 0; part = read(1 << 16)) {
            all.writeBytes(part);
        }
        return all.toByteArray();
    }

    public byte[] readFromStart(int most) {
        return readWith(PREAD, most);
    }

    /** Writes everything, and returns 0 or minus the errno. */
    public int write(byte[] bytes) {
        return writeWith(WRITE_CALL, bytes);
    }

    /** As {@link #write}, at the start of the file. Overwriting needs no new space on most file systems. */
    public int overwrite(byte[] bytes) {
        return writeWith(PWRITE, bytes);
    }

    /** Tries for a {@code flock}. It lasts until every copy of the descriptor is closed, those of children too. */
    public boolean tryLock(boolean exclusive) {
        return FLOCK.system(number, (exclusive ? LOCK_EXCLUSIVE : LOCK_SHARED) | LOCK_NO_WAIT) == 0;
    }

    /** Lets a pipe take so many bytes without a reader, as far as the system allows. */
    public void makeRoom(int bytes) {
        CFunction.libc("fcntl").system(number, SET_PIPE_SIZE, bytes);
    }

    public void setMode(int mode) {
        Errno.check(FCHMOD.system(number, mode), "set a file's mode");
    }

    /** A path that leads to this very file, whatever has become of its name. */
    public Path path() {
        return Path.of("/proc/self/fd/" + number);
    }

    @Override
    public void close() {
        if (number >= 0) {
            CLOSE.once(number);
            number = -1;
        }
    }

    private byte[] readWith(CFunction function, int most) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment buffer = arena.allocate(most);
            int count = function.system(number, buffer.address(), most, 0);
            return buffer.asSlice(0, Math.max(0, count)).toArray(ValueLayout.JAVA_BYTE);
        }
    }

    private int writeWith(CFunction function, byte[] bytes) {
        try (Arena arena = Arena.ofConfined()) {
            long address = CFunction.copy(arena, bytes);
            int done = 0;
            while (done < bytes.length) {
                int count = function.system(number, address + done, bytes.length - done, done);
                if (count < 0) {
                    return count;
                }
                done += count;
            }
            return 0;
        }
    }

    private static int openNumber(Path path, int flags) {
        try (Arena arena = Arena.ofConfined()) {
            return OPEN.system(
                    CFunction.string(arena, OsPaths.text(path)), flags | CLOSE_ON_EXEC | NO_TERMINAL, OWNER_ONLY);
        }
    }
}

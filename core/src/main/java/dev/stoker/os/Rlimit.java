package dev.stoker.os;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Optional;

/** One resource limit of a process, as {@code ulimit} shows it but in the kernel's units. */
public record Rlimit(long soft, long hard) {
    public static final long UNLIMITED = Long.MAX_VALUE;

    public static final int PROCESSES = 6;
    public static final int OPEN_FILES = 7;
    public static final int FILE_LOCKS = 10;

    private static final CFunction PRLIMIT = CFunction.libc("prlimit");

    public static Rlimit own(int resource) {
        return read(0, resource).orElse(new Rlimit(UNLIMITED, UNLIMITED));
    }

    /** Nothing if the process is gone or another user's. */
    public static Optional<Rlimit> read(int pid, int resource) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment pair = arena.allocate(ValueLayout.JAVA_LONG, 2);
            return PRLIMIT.system(pid, resource, 0, pair.address()) == 0
                    ? Optional.of(new Rlimit(
                            fromKernel(pair.getAtIndex(ValueLayout.JAVA_LONG, 0)),
                            fromKernel(pair.getAtIndex(ValueLayout.JAVA_LONG, 1))))
                    : Optional.empty();
        }
    }

    public Rlimit withSoft(long value) {
        return new Rlimit(value, hard);
    }

    /** Says whether the kernel allowed it. */
    public boolean apply(int pid, int resource) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment pair = arena.allocateFrom(ValueLayout.JAVA_LONG, toKernel(soft), toKernel(hard));
            return PRLIMIT.system(pid, resource, pair.address(), 0) == 0;
        }
    }

    private static long fromKernel(long value) {
        return value < 0 ? UNLIMITED : value;
    }

    private static long toKernel(long value) {
        return value == UNLIMITED ? -1 : value;
    }
}

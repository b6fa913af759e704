package dev.stoker.os;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Waits until descriptors can be read or have been closed. */
public final class Poll {
    private static final CFunction POLL = CFunction.libc("poll");
    private static final int ENTRY_BYTES = 8;
    private static final short READABLE = 1;

    private Poll() {}

    /** Those that are ready; none after the timeout or a signal. */
    public static List<Fd> ready(List<Fd> watched, long timeoutMillis) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment entries = arena.allocate((long) ENTRY_BYTES * watched.size(), Integer.BYTES);
            for (int i = 0; i < watched.size(); i++) {
                entries.set(
                        ValueLayout.JAVA_INT,
                        (long) i * ENTRY_BYTES,
                        watched.get(i).number());
                entries.set(ValueLayout.JAVA_SHORT, (long) i * ENTRY_BYTES + 4, READABLE);
            }
            List<Fd> ready = new ArrayList<>();
            if (POLL.once(entries.address(), watched.size(), Math.clamp(timeoutMillis, 0, Integer.MAX_VALUE)) > 0) {
                for (int i = 0; i < watched.size(); i++) {
                    if (entries.get(ValueLayout.JAVA_SHORT, (long) i * ENTRY_BYTES + 6) != 0) {
                        ready.add(watched.get(i));
                    }
                }
            }
            return ready;
        }
    }

    public static void pause(long millis) {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(millis));
    }
}

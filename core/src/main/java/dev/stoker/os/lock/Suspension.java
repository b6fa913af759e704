package dev.stoker.os.lock;

import dev.stoker.os.CFunction;
import dev.stoker.os.Machine;
import dev.stoker.os.Signals;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/** Puts off Ctrl-Z until this process holds no lock that others would have to wait for. */
public final class Suspension {
    private static final int TERMINAL_STOP = 20;
    private static final long LONGEST_DELAY_SECONDS = 5;
    private static final ReentrantReadWriteLock GATE = new ReentrantReadWriteLock();
    private static final AtomicInteger RESUMPTIONS = new AtomicInteger();

    private Suspension() {}

    /** Ends on the thread that began it. */
    public interface Delay extends AutoCloseable {
        @Override
        void close();
    }

    /** For the command line. In a user's program, signals are not Stoker's business. */
    public static void handleCtrlZ() {
        boolean ignored = Machine.field(Path.of("/proc/self/status"), "SigIgn:")
                .filter(mask -> (Long.parseUnsignedLong(mask, 16) >> (TERMINAL_STOP - 1) & 1) != 0)
                .isPresent();
        if (!ignored) {
            Signals.on(_ -> RESUMPTIONS.incrementAndGet(), "CONT");
            catchNext();
        }
    }

    /** Ctrl-Z takes effect only once the result is closed, or after a few seconds. */
    public static Delay delay() {
        GATE.readLock().lock();
        return GATE.readLock()::unlock;
    }

    /** Lets Ctrl-Z take effect during a wait for the lock that this thread's delays are for. */
    public static void allowDuring(Runnable wait) {
        int delays = GATE.getReadHoldCount();
        IntStream.range(0, delays).forEach(_ -> GATE.readLock().unlock());
        try {
            wait.run();
        } finally {
            IntStream.range(0, delays).forEach(_ -> GATE.readLock().lock());
        }
    }

    /** Stops the process as Ctrl-Z would, and returns when it is resumed. The signal is then left without a handler. */
    public static void stop() {
        stopIf(() -> true);
    }

    private static void catchNext() {
        Signals.on(
                _ -> {
                    int before = RESUMPTIONS.get();
                    // A CONT that comes during the delay takes the stop back.
                    stopIf(() -> RESUMPTIONS.get() == before);
                    catchNext();
                },
                "TSTP");
    }

    private static void stopIf(BooleanSupplier stillWanted) {
        try {
            boolean closed = GATE.writeLock().tryLock(LONGEST_DELAY_SECONDS, TimeUnit.SECONDS);
            try {
                if (stillWanted.getAsBoolean()) {
                    CFunction.libc("signal").call(TERMINAL_STOP, 0);
                    CFunction.libc("raise").call(TERMINAL_STOP);
                }
            } finally {
                if (closed) {
                    GATE.writeLock().unlock();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}

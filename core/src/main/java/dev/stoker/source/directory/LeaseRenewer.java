package dev.stoker.source.directory;

import dev.stoker.model.StorageException;
import dev.stoker.os.Poll;
import dev.stoker.process.Watchdog;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Renews an agent's claims on a thread of its own, and has its tasks killed before others may take them over. */
final class LeaseRenewer implements AutoCloseable {
    private static final int RENEWALS = 10;

    /** The part of a lease, in tenths, after which the watchdog kills the tasks, before others can take them. */
    private static final int TRUSTED_TENTHS = 7;

    private final long length;
    private final Runnable renewal;
    private final Set<Long> marks = new HashSet<>();
    private final Set<Long> lapsed = new HashSet<>();
    private final Thread thread =
            Thread.ofPlatform().daemon().name("stoker-lease").unstarted(this::keepRenewing);
    private @Nullable Watchdog watchdog;
    private long deadline;
    private volatile boolean closed;

    LeaseRenewer(long length, Runnable renewal) {
        this.length = length;
        this.renewal = renewal;
    }

    void start() {
        renew();
        thread.start();
    }

    /** Puts a keeper under the watchdog, before its task is claimed. */
    synchronized void cover(long mark) {
        marks.add(mark);
        if (!feed()) {
            marks.remove(mark);
            throw new StorageException("the lease on the shared directory could not be renewed in time");
        }
    }

    /** The watchdog learns this at the next renewal. Until then it may kill the keeper, which is idle anyway. */
    synchronized void uncover(long mark) {
        marks.remove(mark);
        lapsed.remove(mark);
    }

    /** Whether the lease has run out while this keeper was covered, so that the watchdog has killed it. */
    synchronized boolean hasLapsedFor(long mark) {
        return lapsed.contains(mark) || Watchdog.clock() >= deadline;
    }

    /** The milliseconds without a renewal after which the tasks are killed. */
    long trusted() {
        return length * TRUSTED_TENTHS / 10;
    }

    /** Tasks that are still covered are killed. */
    @Override
    public void close() {
        closed = true;
        LockSupport.unpark(thread);
        synchronized (this) {
            if (watchdog != null) {
                watchdog.feed(deadline, marks);
                watchdog.close();
            }
            deadline = 0;
        }
    }

    private void keepRenewing() {
        while (true) {
            Poll.pause(length / RENEWALS);
            if (closed) {
                return;
            }
            try {
                renew();
            } catch (StorageException e) {
                // The next renewal may succeed. If none does, the watchdog kills the tasks.
            }
        }
    }

    private void renew() {
        long began = Watchdog.clock();
        renewal.run();
        synchronized (this) {
            if (!closed) {
                // The lease has run out, so the old tasks must be dead before new ones start.
                if (watchdog != null && Watchdog.clock() >= deadline) {
                    lapsed.addAll(marks);
                    watchdog.close();
                    watchdog = null;
                }
                deadline = began + trusted();
                feed();
            }
        }
    }

    private boolean feed() {
        if (Watchdog.clock() >= deadline) {
            return false;
        }
        if (watchdog != null && watchdog.feed(deadline, marks)) {
            return true;
        }
        if (watchdog != null) {
            watchdog.close();
        }
        watchdog = new Watchdog(deadline);
        return watchdog.feed(deadline, marks);
    }
}

package dev.stoker.simulation;

import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A thread of a simulated process. It runs only when the scheduler resumes it, and nothing else runs meanwhile. */
final class Strand {
    final SimProcess process;
    final Thread thread;

    /** Set by an unpark, and taken by the next park. */
    boolean permit;

    private final Thread scheduler;
    private volatile boolean running;
    private long wakeAt;
    private BooleanSupplier wakesEarly = () -> false;
    private boolean ended;
    private @Nullable Throwable failure;

    /** Unwinds the threads of a process that has been killed. No code of the product catches it. */
    static final class Death extends Error {
        private static final long serialVersionUID = 1;

        Death() {
            super(null, null, false, false);
        }
    }

    Strand(SimProcess process, Thread scheduler, Runnable body) {
        this.process = process;
        this.scheduler = scheduler;
        thread = Thread.ofVirtual().unstarted(() -> {
            try {
                requireLife();
                body.run();
            } catch (Death expected) {
                // The process is gone, with all that it had not written down.
            } catch (RuntimeException | Error e) {
                failure = e;
            }
            ended = true;
            running = false;
            LockSupport.unpark(scheduler);
        });
    }

    long wakeAt() {
        return wakeAt;
    }

    boolean isReady(long now) {
        return now >= wakeAt || wakesEarly.getAsBoolean();
    }

    /** Runs it until it next waits, and says whether it has ended. */
    boolean resume() {
        running = true;
        if (thread.getState() == Thread.State.NEW) {
            thread.start();
        } else {
            LockSupport.unpark(thread);
        }
        while (running) {
            LockSupport.park();
        }
        if (failure instanceof AssertionError violation) {
            throw violation;
        } else if (failure != null) {
            throw new AssertionError(process + " ended with " + failure, failure);
        }
        return ended;
    }

    void await(long until, BooleanSupplier orElse) {
        requireLife();
        wakeAt = until;
        wakesEarly = orElse;
        running = false;
        LockSupport.unpark(scheduler);
        while (!running) {
            LockSupport.park();
        }
        requireLife();
    }

    void requireLife() {
        if (!process.isAlive()) {
            throw new Death();
        }
    }
}

package dev.stoker.service.embed;

import dev.stoker.os.Moment;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Repeats a step on a thread of its own. */
public final class Ticker implements AutoCloseable {
    private final CountDownLatch closed = new CountDownLatch(1);
    private final Object stepping = new Object();

    /** The first step comes after one interval. A step that overruns delays the next, and none is made up for. */
    Ticker(String name, long intervalMillis, Runnable step) {
        Daemons.start(name, () -> {
            Moment due = Moment.in(intervalMillis);
            while (!isClosedBy(due)) {
                synchronized (stepping) {
                    if (closed.getCount() > 0) {
                        step.run();
                    }
                }
                due = Moment.in(due.plus(intervalMillis).remaining());
            }
        });
    }

    /** Waits for a step in progress, unless the step itself calls this. */
    @Override
    public void close() {
        closed.countDown();
        synchronized (stepping) {
            // Having the lock is all that is waited for.
        }
    }

    private boolean isClosedBy(Moment due) {
        while (true) {
            try {
                return closed.await(due.remaining(), TimeUnit.MILLISECONDS);
            } catch (InterruptedException e) {
                // Only closing ends it.
            }
        }
    }
}

package dev.stoker.service.embed;

import dev.stoker.model.Retries;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/** Calls again after a failure, with the same doubling delay as a task's retries. */
public final class Backoff {
    private static final int USUAL_RETRIES = 3;

    private final Retries retries;
    private final EmbeddedLog log;

    private Backoff(int count, long delay, EmbeddedLog log) {
        retries = new Retries(count, delay, Retries.NONE.successCodes());
        this.log = log;
    }

    static Backoff of(Map<String, String> environment, EmbeddedLog log) {
        String count = environment.getOrDefault("RETRY_COUNT", "").strip();
        String delay = environment.getOrDefault("RETRY_DELAY", "").strip();
        if (!count.matches("\\d{0,9}")) {
            throw new UsageException(
                    "RETRY_COUNT: '" + count + "' is not a number of retries; give a whole number, 0 or more");
        }
        try {
            return new Backoff(
                    count.isEmpty() ? USUAL_RETRIES : Integer.parseInt(count),
                    delay.isEmpty() ? Units.SECOND : Units.parseDuration(delay),
                    log);
        } catch (UsageException e) {
            throw new UsageException("RETRY_DELAY: " + e.getMessage(), e);
        }
    }

    public Backoff with(int count, long delay) {
        return new Backoff(count, delay, log);
    }

    long delay() {
        return retries.delay();
    }

    /** A wrong argument stays wrong, and whoever interrupts or cancels wants an end, so those are not retried. */
    public <T extends @Nullable Object> T call(Callable<T> work) throws Exception {
        for (int failures = 0; ; failures++) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            try {
                return work.call();
            } catch (IllegalArgumentException | InterruptedException | CancellationException e) {
                throw e;
            } catch (Exception e) {
                if (failures == retries.count() || Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                long delay = retries.delayAfter(failures + 1);
                log.warn("attempt " + (failures + 1) + " failed with " + e + "; the next starts in "
                        + Units.duration(delay));
                Thread.sleep(delay);
            }
        }
    }
}

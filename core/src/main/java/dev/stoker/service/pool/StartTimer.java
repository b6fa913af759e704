package dev.stoker.service.pool;

import dev.stoker.model.Units;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Ends an agent that hangs before its first report, so that its machine shuts down even if the pool has died. */
final class StartTimer implements AutoCloseable {
    private static final long SHORTEST = 2 * Units.MINUTE;

    /** An agent that exits with this is not started again. */
    private static final int EXIT_CODE = 2;

    private final CompletableFuture<Boolean> reported = new CompletableFuture<>();

    /** Runs {@code onExpiry} after so many milliseconds, unless it is closed before. */
    @SuppressWarnings("FutureReturnValueIgnored")
    StartTimer(long millis, Runnable onExpiry) {
        reported.completeOnTimeout(false, millis, TimeUnit.MILLISECONDS).thenAccept(inTime -> {
            if (!inTime) {
                onExpiry.run();
            }
        });
    }

    /** Without a {@code cutOff}, it never expires. It prints nothing, as writing the log may be what hangs. */
    static StartTimer forAgent(long cutOff) {
        return new StartTimer(
                cutOff == 0 ? Long.MAX_VALUE : cutOff + SHORTEST,
                () -> Runtime.getRuntime().halt(EXIT_CODE));
    }

    @Override
    public void close() {
        reported.complete(true);
    }
}

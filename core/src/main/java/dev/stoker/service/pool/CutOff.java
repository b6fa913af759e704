package dev.stoker.service.pool;

import dev.stoker.model.Units;
import dev.stoker.os.Disk;
import dev.stoker.os.Moment;
import dev.stoker.os.Poll;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicReference;

/** Ends this process when a shared directory has been out of reach for too long, even if its other threads hang on it. */
final class CutOff {
    private static final int EXIT_CODE = 3;

    private CutOff() {}

    static void after(long deadline, Path file) {
        AtomicReference<Moment> reachedAt = new AtomicReference<>(Moment.now());
        long pace = Math.clamp(deadline / 10, 50, 10 * Units.SECOND);
        Thread.ofPlatform().daemon().start(() -> {
            while (true) {
                // Opening a file makes NFS ask the server.
                if (Disk.text(file).isPresent()) {
                    reachedAt.set(Moment.now());
                }
                Poll.pause(pace);
            }
        });
        Thread.ofPlatform().daemon().start(() -> {
            while (reachedAt.get().age() < deadline) {
                Poll.pause(pace);
            }
            // Print nothing, as the log may be on the same file server. The watchdog ends the tasks.
            Runtime.getRuntime().halt(EXIT_CODE);
        });
    }
}

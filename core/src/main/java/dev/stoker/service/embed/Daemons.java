package dev.stoker.service.embed;

import dev.stoker.os.Cores;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Threads that the engine runs inside a user's program. */
final class Daemons {
    private Daemons() {}

    /** The thread, and so each process that it starts, has all cores even if a pinned thread has called this. */
    static Thread start(String name, Runnable work) {
        return Thread.ofPlatform()
                .daemon()
                .inheritInheritableThreadLocals(false)
                .name(name)
                .start(() -> {
                    Cores.pin(0, Cores.allowed());
                    work.run();
                });
    }

    /** Waits whatever interrupts come, and throws the failure itself. */
    static <T> T join(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }
}

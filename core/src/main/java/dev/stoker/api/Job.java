package dev.stoker.api;

import dev.stoker.service.embed.Calls;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A submitted {@link Command}. It runs on when the {@link Stoker} is closed and when this JVM ends. */
public final class Job {
    private final long id;
    private final Calls calls;
    private @Nullable CompletableFuture<List<TaskResult>> results;

    Job(long id, Calls calls) {
        this.id = id;
        this.calls = calls;
    }

    /** {@return the id that the command line's verbs take} */
    public long id() {
        return id;
    }

    /**
     * Follows the job. Cancelling the future, or completing it by other means, cancels the job. If the {@link Stoker}
     * is closed first, the future fails with an {@link IllegalStateException} and the job runs on.
     *
     * @return how each task ended, in order, once all have; a task's failure does not fail the future
     */
    public synchronized CompletableFuture<List<TaskResult>> results() {
        CompletableFuture<List<TaskResult>> future = results;
        if (future == null) {
            future = Failures.translating(() -> calls.follow(
                    id, tasks -> tasks.stream().map(TaskResult::new).toList(), Failures::translate));
            results = future;
        }
        return future;
    }

    @Override
    public String toString() {
        return "job " + id;
    }
}

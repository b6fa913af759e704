package dev.stoker.cli.top;

import dev.stoker.model.Limits;
import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.JobHandle;
import dev.stoker.service.job.Target;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;

/** Makes changes in order on a thread of its own, since cancelling can take a task's whole grace time. */
final class Changes implements AutoCloseable {

    private final Workspace workspace;
    private final Consumer<String> outcomes;
    private final ExecutorService thread = Executors.newSingleThreadExecutor();

    Changes(Workspace workspace, Consumer<String> outcomes) {
        this.workspace = workspace;
        this.outcomes = outcomes;
    }

    void cancel(Target target) {
        submit(target, own -> "cancelling " + Text.count(own.cancel(), "task"));
    }

    void retry(Target target) {
        submit(target, own -> "queued " + Text.count(own.retry(), "task") + " again");
    }

    /** {@code change} gets the priority as it is when the request's turn comes. */
    void prioritise(JobHandle job, IntUnaryOperator change) {
        submit(job.whole(), own -> {
            int priority = Math.clamp(
                    change.applyAsInt(own.handle().status().job().priority()), -Limits.PRIORITY, Limits.PRIORITY);
            own.handle().inQueue("a priority").setPriority(priority);
            return "priority " + priority;
        });
    }

    /** Waits for what was asked for. */
    @Override
    public void close() {
        thread.shutdown();
        try {
            if (!thread.awaitTermination(1, TimeUnit.SECONDS)) {
                outcomes.accept("waiting for a change to be made; Ctrl-C leaves now");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        thread.close();
    }

    /** {@code request} gets the same target, opened again for this thread. */
    private void submit(Target target, Function<Target, String> request) {
        outcomes.accept(target + ": …");
        thread.execute(() -> {
            try (Workspace own = workspace.sibling()) {
                JobHandle job = new Inspector(own).settled().handle(target.job());
                outcomes.accept(target + ": " + request.apply(new Target(job, target.index())));
            } catch (RuntimeException e) {
                outcomes.accept(
                        e instanceof UsageException || e instanceof StokerException
                                ? String.valueOf(e.getMessage())
                                : "internal error: " + e);
            }
        });
    }
}

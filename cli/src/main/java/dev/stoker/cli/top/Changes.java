package dev.stoker.cli.top;

import dev.stoker.model.Job;
import dev.stoker.model.Limits;
import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.service.Control;
import dev.stoker.service.Inspector;
import dev.stoker.service.Workspace;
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

    void cancel(Inspector.Target target) {
        submit(target, own -> "cancelling " + Text.count(new Control(own).cancel(target), "task"));
    }

    void retry(Inspector.Target target) {
        submit(
                target,
                own -> "queued " + Text.count(new Control(own).retry(target, terms -> terms, false), "task")
                        + " again");
    }

    /** {@code change} gets the priority as it is when the request's turn comes. */
    void prioritise(Job job, IntUnaryOperator change) {
        submit(new Inspector.Target(job, null), own -> {
            int priority = Math.clamp(
                    change.applyAsInt(new Inspector(own).status(job).job().priority()),
                    -Limits.PRIORITY,
                    Limits.PRIORITY);
            new Control(own).setPriority(job, priority);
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

    private void submit(Inspector.Target target, Function<Workspace, String> request) {
        outcomes.accept(target + ": …");
        thread.execute(() -> {
            try (Workspace own = workspace.sibling()) {
                outcomes.accept(target + ": " + request.apply(own));
            } catch (RuntimeException e) {
                outcomes.accept(
                        e instanceof UsageException || e instanceof StokerException
                                ? String.valueOf(e.getMessage())
                                : "internal error: " + e);
            }
        });
    }
}

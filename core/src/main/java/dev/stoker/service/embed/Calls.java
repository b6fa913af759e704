package dev.stoker.service.embed;

import dev.stoker.model.Axis;
import dev.stoker.model.Command;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Policy;
import dev.stoker.model.RunSettings;
import dev.stoker.model.Task;
import dev.stoker.os.OsPaths;
import dev.stoker.service.submit.JobRequest;
import dev.stoker.service.submit.WorkRequest;
import dev.stoker.source.directory.SharedDirectory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs the functions and commands of a user's program as jobs. Any thread may call this. */
@SuppressWarnings("UndefinedEquals") // Futures are keys here, and each equals only itself.
public final class Calls {
    private final Embedding embedding;
    private final Set<JobTracker.Ticket> awaited = ConcurrentHashMap.newKeySet();
    /** What closing waits for, with the way to cut each short. */
    private final Map<CompletableFuture<?>, Runnable> pending = new ConcurrentHashMap<>();

    private record Started(FunctionCall call, JobTracker.Ticket ticket) {}

    Calls(Embedding embedding) {
        this.embedding = embedding;
    }

    /** Runs the function once on each of these GPUs of this machine, side by side. */
    public List<@Nullable Object> onEach(List<Integer> gpus, CallRequest request) {
        embedding.gpus().check(gpus);
        return await(
                request, gpus.stream().map(gpu -> CallSettings.on(List.of(gpu))).toList(), false);
    }

    /** Like {@code stoker run}: on this machine, unless there is a lab's queue. */
    public List<@Nullable Object> map(CallRequest request, CallSettings terms) {
        return await(request, request.items().isEmpty() ? List.of() : List.of(terms), embedding.hasLabQueue());
    }

    /** {@code translate} makes the caller's exception of a failure. */
    public CompletableFuture<@Nullable Object> submit(
            CallRequest request, CallSettings terms, Function<RuntimeException, Throwable> translate) {
        Started started = start(request, terms, true);
        CompletableFuture<@Nullable Object> result = promise(
                started.ticket,
                ended -> {
                    try (FunctionCall call = started.call) {
                        return call.results(ended).getFirst();
                    }
                },
                translate);
        track(result, () -> result.cancel(true));
        // A cancelled call's files are removed here, since closing does not wait for the thread that delivers results.
        whenDone(started.ticket.ended, () -> {
            if (result.isDone() && !started.ticket.ended.isCompletedExceptionally()) {
                started.call.close();
            }
        });
        return result;
    }

    /** Returns the id of the job, which outlives this program. */
    public long submit(Command command, List<Axis> axes, CallSettings terms) {
        return embedding.desk(true).submit(job(terms.name(), FunctionCall.sweep(command, axes), terms, true, false));
    }

    /** Closing does not wait for this. */
    public <T> CompletableFuture<T> follow(
            long job, Function<List<Task>, T> convert, Function<RuntimeException, Throwable> translate) {
        return promise(embedding.desk(true).follow(job), ended -> convert.apply(ended.tasks()), translate);
    }

    /** Waits for every function. An interrupt cancels them, as it does for an executor. */
    void drain() {
        boolean interrupted = false;
        while (!pending.isEmpty()) {
            for (CompletableFuture<?> future : List.copyOf(pending.keySet())) {
                try {
                    future.get();
                    pending.remove(future);
                } catch (ExecutionException | CancellationException e) {
                    pending.remove(future);
                } catch (InterruptedException e) {
                    interrupted = true;
                    pending.values().forEach(Runnable::run);
                }
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Ends the calls that threads are waiting in, as Ctrl-C ends a {@code stoker run}. */
    void cancelAwaited() {
        List<JobTracker.Ticket> tickets = List.copyOf(awaited);
        tickets.forEach(JobTracker.Ticket::cancel);
        awaitEnds(tickets);
    }

    private List<@Nullable Object> await(CallRequest request, List<CallSettings> places, boolean queued) {
        List<Started> all = new ArrayList<>();
        try {
            for (CallSettings terms : places) {
                Started started = start(request, terms, queued);
                all.add(started);
                awaited.add(started.ticket);
                track(started.ticket.ended, started.ticket::cancel);
            }
            return collect(all);
        } finally {
            List<JobTracker.Ticket> tickets = all.stream()
                    .map(Started::ticket)
                    .filter(ticket -> !ticket.ended.isDone())
                    .toList();
            tickets.forEach(JobTracker.Ticket::cancel);
            awaitEnds(tickets);
            for (Started started : all) {
                awaited.remove(started.ticket);
                started.call.close();
            }
        }
    }

    /** Takes the jobs as they end, so that a failure does not wait for those before it. */
    private static List<@Nullable Object> collect(List<Started> all) {
        BlockingQueue<Integer> ended = new LinkedBlockingQueue<>();
        IntStream.range(0, all.size()).forEach(i -> whenDone(all.get(i).ticket.ended, () -> ended.add(i)));
        Map<Integer, List<@Nullable Object>> parts = new TreeMap<>();
        try {
            while (parts.size() < all.size()) {
                int position = ended.take();
                Started started = all.get(position);
                parts.put(position, started.call.results(Daemons.join(started.ticket.ended)));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("the calling thread was interrupted");
        }
        List<@Nullable Object> results = new ArrayList<>();
        parts.values().forEach(results::addAll);
        return Collections.unmodifiableList(results);
    }

    private Started start(CallRequest request, CallSettings terms, boolean queued) {
        boolean lab = queued && embedding.hasLabQueue();
        Path parent = lab ? OsPaths.of(SharedDirectory.DEFAULT_PARENT) : embedding.callDirectory();
        FunctionCall call = new FunctionCall(embedding.callFolders(), parent, lab, request, terms.jvmOptions());
        try {
            String name = terms.name().isEmpty() ? request.origin() : terms.name();
            JobRequest job = job(name, call.work(), terms, queued, true);
            return new Started(call, embedding.desk(queued).submitAndFollow(job));
        } catch (RuntimeException e) {
            call.close();
            throw e;
        }
    }

    private JobRequest job(String name, WorkRequest work, CallSettings terms, boolean queued, boolean failsFast) {
        DeviceChoice devices = queued && embedding.hasLabQueue()
                ? LocalGpus.choice(terms.gpus())
                : embedding.gpus().check(terms.gpus());
        Policy policy = terms.policy(embedding.backoff().delay());
        RunSettings asked = new RunSettings(
                devices,
                terms.needs(),
                failsFast && work.sweep().axes().getFirst().size() > 1 ? policy.with(JobSettings.FAIL_FAST) : policy);
        return JobRequest.of(work, asked).with(JobSettings.NAME, name).with(JobSettings.PRIORITY, terms.priority());
    }

    private void track(CompletableFuture<?> future, Runnable cancel) {
        pending.put(future, cancel);
        whenDone(future, () -> pending.remove(future));
    }

    /** A future that ends the job if anyone else completes it. Its dependants never run on the desk's thread. */
    private static <T extends @Nullable Object> CompletableFuture<T> promise(
            JobTracker.Ticket ticket,
            Function<JobTracker.Ended, T> convert,
            Function<RuntimeException, Throwable> translate) {
        CompletableFuture<T> result = new CompletableFuture<>() {
            // Dependants run in no set order, and one that blocks must not delay the cancelling.
            @Override
            public boolean cancel(boolean mayInterruptIfRunning) {
                ticket.cancel();
                return super.cancel(mayInterruptIfRunning);
            }
        };
        whenDone(result, ticket::cancel);
        whenDone(
                ticket.ended,
                () -> Thread.ofVirtual().name("stoker-result").start(() -> {
                    try {
                        result.complete(convert.apply(Daemons.join(ticket.ended)));
                    } catch (RuntimeException e) {
                        result.completeExceptionally(translate.apply(e));
                    } catch (Error e) {
                        result.completeExceptionally(e);
                    }
                }));
        return result;
    }

    private static void awaitEnds(List<JobTracker.Ticket> tickets) {
        if (!tickets.isEmpty()) {
            CompletableFuture.allOf(tickets.stream().map(ticket -> ticket.ended).toArray(CompletableFuture[]::new))
                    .orTimeout(JobTracker.PATIENCE, TimeUnit.MILLISECONDS)
                    .exceptionally(_ -> null)
                    .join();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private static void whenDone(CompletableFuture<?> future, Runnable action) {
        future.whenComplete((_, _) -> action.run());
    }
}

package dev.stoker.api;

import dev.stoker.os.Cores;
import dev.stoker.service.embed.Calls;
import dev.stoker.service.embed.Embedding;
import dev.stoker.service.embed.ProfiledResult;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs functions on cores, GPUs and clusters. Open one for the whole program; any thread may use it.
 *
 * {@snippet :
 * try (Stoker stoker = Stoker.open()) {
 *     int a = stoker.onCpu(0, () -> square(10));
 *     String mask = stoker.onGpu(0, () -> System.getenv("CUDA_VISIBLE_DEVICES"));
 *     List<Integer> squares = stoker.map(List.of(1, 2, 3), n -> square(n));
 * }
 * }
 *
 * <h2>Functions in other JVMs</h2>
 *
 * <p>A {@link RemoteCall} or {@link RemoteFunction} runs as an ordinary task: it waits in line for its GPUs, sees no
 * others, and shows in {@code stoker status}. Its JVM has this one's class path, module path, directory and environment,
 * and its output goes to the task's log. A method that waits for one throws:
 *
 * <ul>
 *   <li>what the function threw, with its type and stack trace;
 *   <li>{@link IllegalArgumentException} at once, if it captures something that is not serializable or its needs can
 *       never be met;
 *   <li>{@link TaskFailedException} if its task crashed or timed out;
 *   <li>{@link CancellationException} if its job was cancelled, or the thread was interrupted, which ends the task and
 *       leaves the thread interrupted.
 * </ul>
 *
 * <p>Any method may throw {@link StokerException}, and {@link IllegalStateException} after {@link #close}.
 */
public final class Stoker implements AutoCloseable {
    private final Embedding embedding;

    private Stoker(Embedding embedding) {
        this.embedding = embedding;
    }

    /**
     * {@return a Stoker that follows this process's environment} It touches no file or driver until a call needs one.
     *
     * @throws IllegalArgumentException if {@code RETRY_COUNT}, {@code RETRY_DELAY} or {@code LOG_LEVEL} has a bad value
     */
    public static Stoker open() {
        return open(Map.of());
    }

    /**
     * {@return a Stoker for which, and for whose tasks, some variables differ from this process's}
     *
     * @param environment variables to add or replace, such as {@code STOKER_QUEUE}
     * @throws IllegalArgumentException if {@code RETRY_COUNT}, {@code RETRY_DELAY} or {@code LOG_LEVEL} has a bad value
     */
    public static Stoker open(Map<String, String> environment) {
        String system = System.getProperty("os.name");
        if (!"Linux".equals(system)) {
            throw new StokerException("Stoker runs on Linux and WSL2, and this is " + system, null);
        }
        return Failures.translating(() -> new Stoker(new Embedding(environment)));
    }

    /** {@return the cores that a container, Slurm or {@code taskset} leaves to this process, in order} */
    public List<Integer> cpus() {
        embedding.open();
        return Failures.translating(Cores::allowed);
    }

    /**
     * {@return this machine's GPUs with fresh readings} An inherited {@code CUDA_VISIBLE_DEVICES} narrows them. With
     * neither that nor a driver there are none.
     *
     * @throws StokerException if a driver is installed and fails
     */
    public List<Gpu> gpus() {
        return Failures.translating(() -> Gpu.of(embedding.open().gpus().read()));
    }

    /** {@return the working GPU with the most free memory, if there is any} This holds nothing. */
    public Optional<Gpu> bestGpu() {
        return Failures.translating(() -> embedding.open().gpus().best().map(Gpu::new));
    }

    /**
     * Runs a function on a new thread that is pinned to a core, and waits for it. Threads that the function starts
     * are pinned too. An interrupt is passed on to the function.
     *
     * @param core one of {@link #cpus}
     * @param function the work
     * @param <T> its result
     * @param <X> its checked exception
     * @return its result
     * @throws X what the function threw
     * @throws IllegalArgumentException if this process may not use that core
     */
    public <T extends @Nullable Object, X extends Exception> T onCpu(int core, Call<T, X> function) throws X {
        return Failures.<T, X>translating(() -> embedding.open().pinned().onCore(core, function::call));
    }

    /**
     * As {@link #onCpu}, on several cores: those that the fewest other calls are on.
     *
     * @param count from 1 to the number of {@link #cpus}
     * @param function the work
     * @param <T> its result
     * @param <X> its checked exception
     * @return its result
     * @throws X what the function threw
     * @throws IllegalArgumentException if the count is out of that range
     */
    public <T extends @Nullable Object, X extends Exception> T onCores(int count, Call<T, X> function) throws X {
        return Failures.<T, X>translating(() -> embedding.open().pinned().onCores(count, function::call));
    }

    /**
     * As {@link #onCpu}, on all of {@link #cpus}.
     *
     * @param function the work
     * @param <T> its result
     * @param <X> its checked exception
     * @return its result
     * @throws X what the function threw
     */
    public <T extends @Nullable Object, X extends Exception> T onAllCores(Call<T, X> function) throws X {
        return onCores(cpus().size(), function);
    }

    /**
     * Runs a function in a child JVM that has one GPU of this machine to itself, and waits for it. On a machine with
     * neither a driver nor {@code CUDA_VISIBLE_DEVICES}, the index is taken at its word.
     *
     * @param gpu an {@link Gpu#index}
     * @param function the work, to which its GPU is device 0
     * @param <T> its result
     * @param <X> its checked exception
     * @return its result
     * @throws X what the function threw
     * @throws IllegalArgumentException if this process may not use that GPU
     */
    public <T extends @Nullable Object, X extends Exception> T onGpu(int gpu, RemoteCall<T, X> function) throws X {
        return onGpus(List.of(gpu), function).getFirst();
    }

    /**
     * As {@link #onGpu}, once on each of several GPUs, side by side. The first failure ends the others.
     *
     * @param gpus each an {@link Gpu#index}
     * @param function the work
     * @param <T> its result
     * @param <X> its checked exception
     * @return the results in the order of {@code gpus}
     * @throws X what the function threw
     * @throws IllegalArgumentException if this process may not use one of the GPUs; nothing has run then
     */
    public <T extends @Nullable Object, X extends Exception> List<T> onGpus(
            List<Integer> gpus, RemoteCall<T, X> function) throws X {
        return Failures.<List<T>, X>translating(() -> cast(calls().onEach(List.copyOf(gpus), Bodies.of(function))));
    }

    /**
     * As {@link #map(List, RemoteFunction, TaskOptions)}, with a GPU for each item.
     *
     * @param items the arguments
     * @param function the work
     * @param <T> its argument
     * @param <R> its result
     * @param <X> its checked exception
     * @return the results in the order of {@code items}
     * @throws X what the function threw
     */
    public <T extends @Nullable Object, R extends @Nullable Object, X extends Exception> List<R> map(
            List<? extends T> items, RemoteFunction<T, R, X> function) throws X {
        return map(items, function, TaskOptions.defaults());
    }

    /**
     * Applies a function to each item, each in a JVM of its own, as devices become free, and waits for all. The
     * devices are this machine's, or with {@code STOKER_QUEUE} the lab's. The first failure that has no retry left ends
     * the rest.
     *
     * @param items the arguments
     * @param function the work
     * @param options for each item's task
     * @param <T> its argument
     * @param <R> its result
     * @param <X> its checked exception
     * @return the results in the order of {@code items}
     * @throws X what the function threw
     */
    public <T extends @Nullable Object, R extends @Nullable Object, X extends Exception> List<R> map(
            List<? extends T> items, RemoteFunction<T, R, X> function, TaskOptions options) throws X {
        return Failures.<List<R>, X>translating(() -> cast(calls().map(Bodies.of(items, function), options.terms())));
    }

    /**
     * As {@link #submit(RemoteCall, TaskOptions)}, with one GPU.
     *
     * @param function the work
     * @param <T> its result
     * @return its result to come
     */
    public <T extends @Nullable Object> CompletableFuture<T> submit(RemoteCall<T, ?> function) {
        return submit(function, TaskOptions.defaults());
    }

    /**
     * Stores a function in the queue, as {@code stoker submit} does a command. It runs under this machine's background
     * agent, or with {@code STOKER_QUEUE} under an agent of the lab, which must see this program's working directory
     * and class path at the same paths.
     *
     * {@snippet :
     * CompletableFuture<Double> loss = stoker.submit(() -> train(seed), TaskOptions.defaults().withRetries(2));
     * }
     *
     * <p>Cancelling the future, or completing it by other means such as {@link CompletableFuture#orTimeout}, ends the
     * task. Cancelling a stage that depends on it does not.
     *
     * @param function the work
     * @param options for its task
     * @param <T> its result
     * @return its result to come, or the exception that {@link #onGpu} would throw
     */
    public <T extends @Nullable Object> CompletableFuture<T> submit(RemoteCall<T, ?> function, TaskOptions options) {
        return Failures.translating(
                () -> cast(calls().submit(Bodies.of(function), options.terms(), Failures::translate)));
    }

    /**
     * As {@link #submit(Command, TaskOptions)}, with one GPU for each task.
     *
     * @param command the command or sweep
     * @return the stored job
     */
    public Job submit(Command command) {
        return submit(command, TaskOptions.defaults());
    }

    /**
     * Stores a command or a sweep in the queue, as {@code stoker submit} does.
     *
     * {@snippet :
     * Job job = stoker.submit(Command.shell("./train {seed}").withParameter("seed", List.of(1, 2)), options);
     * List<TaskResult> results = job.results().join();
     * }
     *
     * @param command the command or sweep
     * @param options for each task
     * @return the stored job
     * @throws IllegalArgumentException if there is no such program, or the needs can never be met
     */
    public Job submit(Command command, TaskOptions options) {
        return Failures.translating(
                () -> new Job(calls().submit(command.template, command.axes, options.terms()), calls()));
    }

    /**
     * Waits in line for GPUs of this machine, and holds them for code in this JVM.
     *
     * {@snippet :
     * try (Lease lease = stoker.lease(Needs.gpus(1))) {
     *     train(lease.gpus().getFirst().index());
     * }
     * }
     *
     * @param needs what to hold
     * @return the hold
     * @throws IllegalArgumentException if the needs can never be met
     * @throws CancellationException if the thread is interrupted or this Stoker is closed during the wait
     */
    public Lease lease(Needs needs) {
        return Failures.translating(() -> new Lease(embedding.open().hold(needs.amounts, needs.among)));
    }

    /**
     * As {@link #retry(Callable, int, Duration)}, with {@code RETRY_COUNT} retries (3 if it is not set) and a first
     * delay of {@code RETRY_DELAY} (1 second).
     *
     * @param function the work
     * @param <T> its result
     * @return its first result
     * @throws Exception what its last attempt threw, or {@link InterruptedException}
     */
    public <T extends @Nullable Object> T retry(Callable<T> function) throws Exception {
        return embedding.open().backoff().call(function);
    }

    /**
     * Calls a function on this thread until it returns. An {@link IllegalArgumentException}, an interrupt, a
     * cancellation and an {@link Error} are not retried.
     *
     * {@snippet :
     * double loss = stoker.retry(() -> stoker.onGpu(0, () -> train(seed)), 2, Duration.ofSeconds(5));
     * }
     *
     * @param function the work
     * @param retries the number of attempts after the first
     * @param delay before the first retry; it doubles for each further one, until it has reached an hour
     * @param <T> its result
     * @return its first result
     * @throws Exception what its last attempt threw, or {@link InterruptedException}
     */
    public <T extends @Nullable Object> T retry(Callable<T> function, int retries, Duration delay) throws Exception {
        return embedding
                .open()
                .backoff()
                .with(Checks.retries(retries), Checks.millis(delay, "a retry delay"))
                .call(function);
    }

    /**
     * Gives a listener this machine's CPU and GPU readings at the end of each interval, on a thread of its own. An
     * exception from the listener is logged, and the stream goes on.
     *
     * {@snippet :
     * try (Monitor _ = stoker.monitor(Duration.ofSeconds(1), readings -> show(readings.gpus()))) {
     *     train(seed);
     * }
     * }
     *
     * @param interval between two readings
     * @param listener gets them
     * @return what ends the stream
     */
    public Monitor monitor(Duration interval, Consumer<? super Readings> listener) {
        long millis = Checks.positiveMillis(interval, "an interval");
        Objects.requireNonNull(listener, "listener");
        return Failures.translating(() ->
                new Monitor(embedding.open().monitor(millis, sample -> listener.accept(new Readings(sample)))));
    }

    /**
     * Calls a function on this thread, and measures its time and this JVM's peak memory.
     *
     * @param function the work
     * @param <T> its result
     * @param <X> its checked exception
     * @return its result with the measurements
     * @throws X what the function threw
     */
    public <T extends @Nullable Object, X extends Exception> Profile<T> profile(Call<T, X> function) throws X {
        embedding.open();
        return Failures.<Profile<T>, X>translating(() -> new Profile<>(ProfiledResult.<T>call(function::call)));
    }

    /**
     * Takes no more work, ends leases, waits for every function that has become a task, and ends monitors. An interrupt
     * cancels those functions. Submitted commands run on.
     */
    @Override
    public void close() {
        embedding.close();
    }

    private Calls calls() {
        return embedding.open().calls();
    }

    /** A task's result has the type of the function that it ran. */
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    private static <T> T cast(Object value) {
        return (T) value;
    }
}

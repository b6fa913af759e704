package dev.stoker.e2e.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.assertj.core.api.Assertions.tuple;

import dev.stoker.api.Command;
import dev.stoker.api.Gpu;
import dev.stoker.api.Job;
import dev.stoker.api.Lease;
import dev.stoker.api.Needs;
import dev.stoker.api.RemoteCall;
import dev.stoker.api.Stoker;
import dev.stoker.api.StokerException;
import dev.stoker.api.TaskFailedException;
import dev.stoker.api.TaskOptions;
import dev.stoker.api.TaskResult;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.os.CFunction;
import dev.stoker.os.Disk;
import dev.stoker.os.Poll;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The Java API in this JVM, with two GPUs that are taken at their word, beside the command line. */
@Timeout(300)
class ApiIT {
    private static final TaskOptions DEFAULTS = TaskOptions.defaults();

    private final Sandbox box = new Sandbox();
    private final Stoker stoker = open();

    private record Point(int x, List<String> tags) implements Serializable {}

    private static final class Attached extends RuntimeException {
        private static final long serialVersionUID = 1L;

        final Object thread = Thread.currentThread();
    }

    @AfterEach
    void close() {
        try (box) {
            Thread.currentThread().interrupt();
            stoker.close();
            Thread.interrupted();
            if (Files.exists(box.home.resolve("agent.log"))) {
                box.stoker("agent", "stop").succeeds();
            }
        }
    }

    @Test
    void aFunctionIsATaskThatSeesOnlyItsGpu() {
        Point point = new Point(3, List.of("é"));

        assertThat(stoker.gpus()).extracting(Gpu::index).containsExactly(0, 1);
        assertThat(stoker.onGpus(List.of(1, 0, 1), ApiIT::mask)).containsExactly("1", "0", "1");
        assertThat(stoker.onGpu(0, () -> {
                    System.out.println("from the task");
                    new Thread(new Semaphore(0)::acquireUninterruptibly).start();
                    return new Point(point.x + 1, point.tags);
                }))
                .isEqualTo(new Point(4, List.of("é")));
        assertThat(box.stoker("logs", "ApiIT").out()).isEqualTo("from the task\n");
        assertThat(stoker.onGpu(0, () -> (String) null)).isNull();
        // What waits for the next call holds nothing of this one's, and may be removed.
        List<Path> spares = Disk.list(box.home.resolve("calls"));
        assertThat(spares).hasSize(1);
        assertThat(Disk.list(spares.getFirst()))
                .containsExactly(spares.getFirst().resolve("runner"));
        Disk.removeTree(spares.getFirst());
        assertThat(stoker.onGpu(0, () -> 5)).isEqualTo(5);

        stoker.close();
        assertThat(box.processes()).isEmpty();
        assertThat(box.board).isEmptyDirectory();
        assertThat(box.home.resolve("calls")).isEmptyDirectory();
    }

    @Test
    void anExceptionArrivesWithItsTypeAndStackTrace() {
        NoSuchFileException thrown =
                catchThrowableOfType(NoSuchFileException.class, () -> stoker.onGpu(0, ApiIT::loadWeights));

        assertThat(thrown).hasMessage("weights").hasCauseInstanceOf(ArithmeticException.class);
        assertThat(thrown.getStackTrace())
                .extracting(StackTraceElement::getMethodName)
                .startsWith("loadWeights")
                .contains("onGpu");
        assertThatThrownBy(() -> stoker.onGpu(0, () -> {
                    throw new AssertionError("wrong");
                }))
                .isInstanceOf(AssertionError.class)
                .hasMessage("wrong");
    }

    @Test
    void aTaskThatGivesNoResultSaysWhy() {
        TaskOptions crashing =
                DEFAULTS.withJvmOptions("-XX:ErrorFile=" + box.work + "/crash", "-XX:-CreateCoredumpOnCrash");
        TaskFailedException crash = catchThrowableOfType(
                TaskFailedException.class,
                () -> stoker.map(
                        List.of(8L), address -> CFunction.libc("strlen").call(address), crashing));

        assertThat(crash).hasMessageContaining("SIGSEGV");
        assertThat(crash.task().state()).isEqualTo(TaskResult.State.FAILED);
        assertThat(failure(() -> {
                    System.exit(0);
                    return 1;
                }))
                .hasMessageContaining("exited without a result");
        assertThat(failure(Thread::currentThread)).hasMessageContaining("NotSerializableException: java.lang.Thread");
        assertThat(failure(() -> {
                    throw new Attached();
                }))
                .hasMessageContaining("ApiIT$Attached");
        assertThat(stoker.onGpu(0, () -> 1)).isEqualTo(1);
    }

    @Test
    void whatCanNeverRunIsRefusedAtOnce() {
        StringJoiner joiner = new StringJoiner(",");

        assertThatIllegalArgumentException()
                .isThrownBy(() -> stoker.onGpu(0, () -> joiner.length()))
                .withMessageContaining("java.util.StringJoiner");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> stoker.submit(() -> box.root))
                .withMessageContaining(ApiIT.class.getName());
        assertThatIllegalArgumentException()
                .isThrownBy(() -> stoker.map(List.of(1, joiner), item -> 1))
                .withMessageContaining("java.util.StringJoiner");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> stoker.onGpus(List.of(0, 2), () -> 1))
                .withMessageContainingAll("GPU 2", "[0, 1]");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> stoker.lease(Needs.gpus(1).among(List.of(-1))))
                .withMessageContaining("[0, 1]");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> stoker.submit(() -> 1, DEFAULTS.withNeeds(Needs.gpus(3))))
                .withMessageContaining("only 2");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> stoker.submit(Command.of("no-such-program")))
                .withMessageContaining("no-such-program");
        assertThat(stoker.map(List.of(), item -> 1)).isEmpty();
        assertThat(box.stoker("status", "--json").json().objects("jobs", job -> job))
                .isEmpty();
        stoker.close();
        assertThat(box.home.resolve("calls")).isEmptyDirectory();
    }

    @Test
    void mapSpreadsOverTheDevicesKeepsTheOrderAndStopsAtAFailure() throws IOException {
        String last = box.work.resolve("last").toString();

        // The first item outlasts the others, which the second GPU gets.
        List<String> places = stoker.map(
                List.of(0, 1, 2), n -> n + (n == 0 ? awaitFile(last) : n == 2 ? touch(last) : "") + "@" + mask());
        assertThat(places).isIn(List.of("0@0", "1@1", "2@1"), List.of("0@1", "1@0", "2@0"));

        assertThatThrownBy(() -> stoker.map(List.of(0, 1, 2), n -> n == 1 ? loadWeights() : awaitFile("/never")))
                .isInstanceOf(NoSuchFileException.class);
        assertThat(box.states("last")).containsExactly("cancelled", "failed", "cancelled");
    }

    @Test
    void manyThreadsCallAtOnceAndNeverShareAGpu() throws Exception {
        String work = box.work.toString();
        List<Callable<Integer>> calls = IntStream.range(0, 8)
                .<Callable<Integer>>mapToObj(n -> () -> stoker.onGpu(n % 2, () -> {
                    Path claim = Files.createFile(Path.of(work, mask()));
                    Thread.sleep(50);
                    Files.delete(claim);
                    return n;
                }))
                .toList();

        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            assertThat(threads.invokeAll(calls)).extracting(Future::resultNow).containsExactly(0, 1, 2, 3, 4, 5, 6, 7);
        }
    }

    @Test
    void anInterruptOrTheCommandLineEndsACall() throws Exception {
        FutureTask<Boolean> interrupted = new FutureTask<>(() -> {
            assertThatThrownBy(() -> stoker.onGpu(0, hang("first"))).isInstanceOf(CancellationException.class);
            return Thread.interrupted();
        });
        Thread thread = Thread.ofPlatform().start(interrupted);
        int pid = pidIn("first");
        thread.interrupt();
        assertThat(interrupted.get()).isTrue();
        assertThat(Sandbox.isAlive(pid)).isFalse();

        CompletableFuture<String> call = CompletableFuture.supplyAsync(() -> {
            try {
                return stoker.onGpu(0, hang("second"));
            } catch (CancellationException | IOException e) {
                return e.getClass().getSimpleName();
            }
        });
        pidIn("second");
        box.stoker("cancel", "last").succeeds();
        assertThat(call.get()).isEqualTo("CancellationException");
    }

    @Test
    void submittedFunctionsHavePrioritiesRetriesAndTimeouts() throws Exception {
        TaskOptions onBoth = DEFAULTS.withNeeds(Needs.gpus(2));
        CompletableFuture<String> blocker = stoker.submit(hang("blocker"), onBoth);
        int pid = pidIn("blocker");
        CompletableFuture<Long> low = stoker.submit(System::nanoTime, onBoth);
        CompletableFuture<Long> high =
                stoker.submit(System::nanoTime, onBoth.withPriority(5).withName("urgent one"));

        assertThat(blocker.cancel(true)).isTrue();
        assertThat(high.get()).isLessThan(low.get());
        assertThat(Sandbox.isAlive(pid)).isFalse();
        assertThat(box.states("1")).containsExactly("cancelled");
        assertThat(box.states("urgent one")).containsExactly("succeeded");

        RemoteCall<String, IOException> flaky =
                () -> System.getenv("STOKER_ATTEMPT").equals("3") ? "third" : loadWeights();
        TaskOptions quick = DEFAULTS.withRetryDelay(Duration.ZERO);
        CompletableFuture<String> enough = stoker.submit(flaky, quick.withRetries(2));
        CompletableFuture<String> tooFew = stoker.submit(flaky, quick.withRetries(1));
        CompletableFuture<String> slow = stoker.submit(hang("slow"), DEFAULTS.withTimeout(Duration.ofMillis(200)));
        stoker.close();

        assertThat(enough.resultNow()).isEqualTo("third");
        assertThat(tooFew.exceptionNow()).isInstanceOf(NoSuchFileException.class);
        assertThat(((TaskFailedException) slow.exceptionNow()).task().state()).isEqualTo(TaskResult.State.TIMED_OUT);
        assertThat(box.home.resolve("calls")).isEmptyDirectory();
    }

    @Test
    void aFutureOutlivesItsAgentAndItsDependantsMayUseTheStoker() throws Exception {
        String gate = box.work.resolve("gate").toString();
        CompletableFuture<String> chained = stoker.submit(() -> touch(gate + ".started") + awaitFile(gate) + "a")
                .thenApply(first -> first + stoker.submit(() -> "b").join());
        Sandbox.until(() -> assertThat(Path.of(gate + ".started")).exists());
        Processes.signal(box.stoker("agent", "status", "--json").json().integer("pid"), Processes.KILL);
        box.open("gate");

        assertThat(chained.get()).isEqualTo("ab");
    }

    @Test
    void aSweepReportsEachTaskAndACommandOutlivesTheStoker() throws Exception {
        Path out = box.work.resolve("out");
        Job sweep = stoker.submit(Command.shell("printf '%s\\n' {text} >> " + out + "; exit {code}")
                .withParameter("text", List.of("a, $(b) 1..3"))
                .withParameter("code", List.of(0, 7)));
        Job lasting = stoker.submit(Command.of("bash", "-c", Sandbox.gate(box.work + "/gate")));
        List<TaskResult> results = sweep.results().get();

        assertThat(results)
                .extracting(
                        TaskResult::id,
                        TaskResult::state,
                        task -> task.exitCode().orElseThrow(),
                        task -> task.parameters().get("code"))
                .containsExactly(
                        tuple("1.0", TaskResult.State.SUCCEEDED, 0, "0"),
                        tuple("1.1", TaskResult.State.FAILED, 7, "7"));
        assertThat(box.lines("out")).containsExactly("a, $(b) 1..3", "a, $(b) 1..3");

        CompletableFuture<List<TaskResult>> unfinished = lasting.results();
        stoker.close();
        assertThatThrownBy(unfinished::get).hasCauseInstanceOf(IllegalStateException.class);
        box.open("gate");
        box.stoker("wait", Long.toString(lasting.id())).succeeds();
    }

    @Test
    void aLeaseKeepsEveryoneOffUntilItIsClosed() throws Exception {
        Lease lease = stoker.lease(Needs.gpus(2).withCpus(1));
        assertThat(lease.gpus()).isEqualTo(stoker.gpus());
        assertThat(lease.cpus()).hasSize(1);

        Started colleague = box.start("exec", "--", "true");
        Sandbox.until(() -> assertThat(colleague.err()).contains("lease of pid " + Self.pid()));
        Future<Integer> call = CompletableFuture.supplyAsync(() -> stoker.onGpu(0, () -> 1));
        Sandbox.until(() -> assertThat(box.stoker("why", "last").out()).contains("lease of pid"));
        FutureTask<Lease> second = new FutureTask<>(() -> stoker.lease(Needs.gpus(1)));
        Thread.ofPlatform().start(second).interrupt();
        assertThatThrownBy(second::get).hasCauseInstanceOf(CancellationException.class);

        lease.close();
        colleague.finish().succeeds();
        assertThat(call.get()).isEqualTo(1);

        stoker.lease(Needs.gpuShare(0.5));
        stoker.close();
        assertThat(box.board).isEmptyDirectory();
    }

    @Test
    void aDamagedQueueIsNamedAndTheStokerRecoversWhenItIsMovedAway() throws IOException {
        Path queue = box.write("../home/queue.db", "not a database, though long enough to be taken for one".repeat(99));
        Path leftover = box.write("../home/calls/call-1/call", "").getParent();

        assertThatThrownBy(() -> stoker.onGpu(0, () -> 1))
                .isInstanceOf(StokerException.class)
                .hasMessageContaining("damaged");
        Files.delete(queue);
        Disk.stamp(leftover, 0);
        assertThat(stoker.onGpu(0, () -> 1)).isEqualTo(1);
        assertThat(leftover).doesNotExist();
    }

    private Stoker open() {
        box.environment.putAll(Map.of("CUDA_VISIBLE_DEVICES", "0,1", "LOG_LEVEL", "ERROR"));
        return Stoker.open(box.environment);
    }

    private TaskFailedException failure(RemoteCall<?, RuntimeException> function) {
        return catchThrowableOfType(TaskFailedException.class, () -> stoker.onGpu(0, function));
    }

    /** Writes its pid to a file, and never returns. */
    private RemoteCall<String, IOException> hang(String name) {
        String file = box.work.resolve(name).toString();
        return () -> Files.writeString(Path.of(file), ProcessHandle.current().pid() + "\n") + awaitFile("/never");
    }

    private int pidIn(String name) {
        return Integer.parseInt(box.awaitLines(name, 1).getFirst());
    }

    private static String mask() {
        return System.getenv("CUDA_VISIBLE_DEVICES");
    }

    private static String loadWeights() throws IOException {
        throw (IOException) new NoSuchFileException("weights").initCause(new ArithmeticException());
    }

    private static String touch(String file) throws IOException {
        Files.createFile(Path.of(file));
        return "";
    }

    private static String awaitFile(String file) {
        while (!Files.exists(Path.of(file))) {
            Poll.pause(20);
        }
        return "";
    }
}

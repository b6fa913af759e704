package dev.stoker.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.stoker.model.Units;
import dev.stoker.os.Cores;
import dev.stoker.os.Machine;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the API does without a task. */
class InThisJvmTest {
    @AutoClose
    private final Stoker stoker = Stoker.open(Map.of("RETRY_COUNT", "", "RETRY_DELAY", "0.001", "LOG_LEVEL", "off"));

    private final AtomicInteger attempts = new AtomicInteger();

    @Test
    void aFunctionIsPinnedAndItsCallerIsNot() {
        List<Integer> cores = stoker.cpus();

        assertThat(affinity()).isEqualTo(cores);
        for (int core : cores) {
            assertThat(stoker.onCpu(core, InThisJvmTest::affinity)).containsExactly(core);
        }
        assertThat(stoker.onCores(1, InThisJvmTest::affinity)).hasSize(1).isSubsetOf(cores);
        assertThat(stoker.onAllCores(InThisJvmTest::affinity)).isEqualTo(cores);
        assertThat(stoker.onCpu(cores.getFirst(), stoker::cpus)).isEqualTo(cores);
        assertThat(affinity()).isEqualTo(cores);
    }

    @Test
    void callsSideBySideGetDifferentCores() {
        List<List<Integer>> both =
                stoker.onCores(1, () -> List.of(affinity(), stoker.onCores(1, InThisJvmTest::affinity)));

        assertThat(Set.copyOf(both)).hasSize(Math.min(2, stoker.cpus().size()));
    }

    @Test
    void aPinnedFunctionThrowsAsItself() {
        IOException checked = new IOException("gone");

        assertThatThrownBy(() -> stoker.onCores(1, () -> {
                    throw checked;
                }))
                .isSameAs(checked);
        assertThatThrownBy(() -> stoker.onCores(1, () -> {
                    throw new StackOverflowError();
                }))
                .isInstanceOf(StackOverflowError.class);
        assertThat(stoker.onCores(1, () -> (String) null)).isNull();
    }

    @Test
    void anInterruptReachesThePinnedFunction() {
        Thread.currentThread().interrupt();

        assertThatThrownBy(() -> stoker.onCores(1, () -> new CountDownLatch(1).await(1, TimeUnit.HOURS)))
                .isInstanceOf(InterruptedException.class);
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void anInvalidCoreOrCountListsTheValidOnesAndIsNotRetried() {
        List<Callable<Integer>> calls = List.of(
                () -> stoker.onCpu(-1, () -> 1), () -> stoker.onCpu(99_999, () -> 1),
                () -> stoker.onCores(0, () -> 1),
                        () -> stoker.onCores(stoker.cpus().size() + 1, () -> 1));

        for (Callable<Integer> call : calls) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> stoker.retry(() -> attempts.incrementAndGet() + call.call()))
                    .withMessageContaining(stoker.cpus().toString());
        }
        assertThat(attempts).hasValue(calls.size());
    }

    @Test
    void retryGivesTheFirstResultOrTheLastFailure() throws Exception {
        assertThat(stoker.retry(() -> failUntil(3))).isEqualTo(3);

        attempts.set(0);
        assertThatThrownBy(() -> stoker.retry(() -> failUntil(9)))
                .isInstanceOf(IOException.class)
                .hasMessage("attempt 4");

        attempts.set(0);
        try (Stoker brief = Stoker.open(Map.of("RETRY_COUNT", " 1 ", "RETRY_DELAY", "1ms", "LOG_LEVEL", "ERROR"))) {
            assertThatThrownBy(() -> brief.retry(() -> failUntil(9))).hasMessage("attempt 2");
        }
    }

    @Test
    void theDelayDoubles() throws Exception {
        long start = System.nanoTime();
        stoker.retry(() -> failUntil(4), 3, Duration.ofMillis(20));

        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(20 + 40 + 80));
    }

    @Test
    void anInterruptEndsTheDelay() {
        FutureTask<Integer> retrying = new FutureTask<>(() -> stoker.retry(() -> failUntil(9), 5, Duration.ofHours(1)));
        Thread thread = Thread.ofPlatform().start(retrying);
        await().until(() -> thread.getState() == Thread.State.TIMED_WAITING);
        thread.interrupt();

        assertThatThrownBy(retrying::get).hasCauseInstanceOf(InterruptedException.class);
        assertThat(attempts).hasValue(1);
    }

    @ParameterizedTest
    @CsvSource({
        "RETRY_COUNT,-1",
        "RETRY_COUNT,2.5",
        "RETRY_COUNT,99999999999",
        "RETRY_DELAY,soon",
        "RETRY_DELAY,-1",
        "LOG_LEVEL,loud"
    })
    void aBadValueNamesItsVariable(String name, String value) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Stoker.open(Map.of(name, value)))
                .withMessageStartingWith(name + ": '" + value + "'");
    }

    @Test
    void nonsenseIsRefusedWhereItIsGiven() {
        TaskOptions options = TaskOptions.defaults();
        List<Runnable> calls = List.of(
                () -> Needs.gpus(-1),
                () -> Needs.gpuShare(Double.NaN),
                () -> Needs.gpuShare(1.5),
                () -> Needs.gpus(1).withVram(0),
                () -> Needs.gpus(1).withCpus(0),
                () -> Needs.gpus(1).among(List.of()),
                () -> options.withRetries(-1),
                () -> options.withTimeout(Duration.ZERO),
                () -> options.withRetryDelay(Duration.ofSeconds(Long.MAX_VALUE)),
                Command::of,
                () -> Command.of("a\0"),
                () -> Command.of("a").withParameter("1", List.of(1)),
                () -> Command.of("a").withParameter("n", List.of()),
                () -> stoker.monitor(Duration.ZERO, _ -> {}),
                () -> Stoker.open(Map.of("A=B", "C")));

        assertThat(calls)
                .allSatisfy(call -> assertThatIllegalArgumentException().isThrownBy(call::run));
    }

    @Test
    void aProfileHasTheTimeAndMemoryThatIsGoneByTheEnd() throws InterruptedException {
        long size = 256 * Units.MIB;
        long idle = stoker.profile(() -> 0).peakMemory();

        Profile<String> profile = stoker.profile(() -> {
            try (Arena arena = Arena.ofConfined()) {
                arena.allocate(size).fill((byte) 1);
                Thread.sleep(50);
                return "done";
            }
        });

        assertThat(profile.result()).isEqualTo("done");
        assertThat(profile.elapsed()).isGreaterThanOrEqualTo(Duration.ofMillis(50));
        assertThat(profile.peakMemory()).isGreaterThan(idle + size / 2);
        assertThat(stoker.profile(() -> 0).peakMemory()).isLessThan(profile.peakMemory() - size / 2);
        assertThat(stoker.profile(() -> new byte[20_000_000]).peakHeap()).isGreaterThan(20_000_000);
    }

    @Test
    void aMonitorSeesABusyCoreOutlivesABadListenerAndStops() {
        int core = stoker.cpus().getLast();
        List<Readings> seen = new CopyOnWriteArrayList<>();
        Monitor monitor = stoker.monitor(Duration.ofMillis(50), readings -> {
            seen.add(readings);
            throw new IllegalStateException("a listener's bug");
        });
        stoker.onCpu(core, () -> {
            while (seen.size() < 3 || seen.getLast().coreUtilisation().getOrDefault(core, 0) < 80) {
                Thread.onSpinWait();
            }
            return null;
        });
        monitor.close();
        int count = seen.size();

        assertThat(seen.getLast().availableMemory().orElseThrow()).isPositive();
        assertThat(seen).anyMatch(readings -> readings.cpuUtilisation().orElse(0) > 0);
        await().until(() -> Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().equals("stoker-monitor")));
        assertThat(seen).hasSize(count);
    }

    @Test
    void aClosedStokerRefusesWork() {
        stoker.close();

        assertThatIllegalStateException().isThrownBy(stoker::gpus);
        assertThatIllegalStateException().isThrownBy(() -> stoker.onCores(1, () -> 1));
        assertThatIllegalStateException().isThrownBy(() -> stoker.submit(() -> 1));
    }

    private int failUntil(int attempt) throws IOException {
        if (attempts.incrementAndGet() < attempt) {
            throw new IOException("attempt " + attempts);
        }
        return attempt;
    }

    private static List<Integer> affinity() {
        return Cores.inList(Machine.field(Path.of("/proc/thread-self/status"), "Cpus_allowed_list:")
                .orElseThrow());
    }
}

package dev.stoker.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.os.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The product's agents, sources and pool on simulated machines. {@code -Dstoker.seed=N} or {@code =N-M} picks the seeds. */
@Timeout(value = 30, unit = TimeUnit.MINUTES)
class SimulationTest {
    private static final String ALL_SEEDS = "1-1000";
    private static final int SIDE_BY_SIDE = Math.min(4, Runtime.getRuntime().availableProcessors());
    private static final Map<String, Integer> TALLY = new ConcurrentHashMap<>();
    private static final List<BiFunction<Long, String, List<String>>> SIMULATIONS = new ArrayList<>();
    private static Path scratch;

    @BeforeAll
    @SuppressWarnings("unchecked")
    static void load() throws IOException, ReflectiveOperationException {
        // In memory, SQLite's syncs cost nothing.
        Path memory = Path.of("/dev/shm");
        scratch = Files.createTempDirectory(
                Files.isWritable(memory) ? memory : Path.of(System.getProperty("java.io.tmpdir")),
                "stoker-simulation-");
        Class<?> type = new RedirectingLoader(
                        JdkStandIns.class,
                        MachineStandIns.class,
                        FileStandIns.class,
                        CheckpointModel.class,
                        Plant.class)
                .loadClass(Simulation.class.getName());
        for (int i = 0; i < SIDE_BY_SIDE; i++) {
            SIMULATIONS.add((BiFunction<Long, String, List<String>>) type.getConstructor(Path.class, Map.class)
                    .newInstance(scratch.resolve(Integer.toString(i)), TALLY));
        }
    }

    @AfterAll
    static void remove() throws Exception {
        for (Object simulation : SIMULATIONS) {
            ((AutoCloseable) simulation).close();
        }
        Disk.removeTree(scratch);
    }

    @Test
    void theGuaranteesHoldAndWorkGoesOnWhenFaultsStop() {
        String seeds = System.getProperty("stoker.seed", ALL_SEEDS);
        List<Long> ends = Stream.of(seeds.split("-", 2)).map(Long::valueOf).toList();
        TALLY.clear();
        AtomicLong next = new AtomicLong(ends.getFirst());
        Map<Long, AssertionError> failures = new java.util.concurrent.ConcurrentSkipListMap<>();
        SIMULATIONS.parallelStream().forEach(simulation -> {
            for (long seed = next.getAndIncrement();
                    seed <= ends.getLast() && failures.isEmpty();
                    seed = next.getAndIncrement()) {
                try {
                    List<String> history = simulation.apply(seed, Plant.NONE.name());
                    if (ends.size() == 1) {
                        history.forEach(System.out::println);
                    }
                } catch (AssertionError e) {
                    failures.put(seed, e);
                }
            }
        });
        if (!failures.isEmpty()) {
            throw failures.values().iterator().next();
        }
        System.out.println("seeds " + seeds + ": " + new TreeMap<>(TALLY));

        if (seeds.equals(ALL_SEEDS)) {
            assertThat(TALLY)
                    .as("the faults that were tried, and what they led to")
                    .containsKeys(
                            "agent killed",
                            "agent frozen",
                            "keeper killed",
                            "keeper stopped",
                            "descriptors scarce",
                            "mark dropped",
                            "command killed",
                            "pool killed",
                            "machine down",
                            "board removed",
                            "hold taken back",
                            "clock stepped",
                            "queue locked",
                            "older Stoker took a GPU",
                            "colleague passed a frozen agent",
                            "GPU died",
                            "GPU turned bad",
                            "driver hung",
                            "write refused",
                            "reply lost",
                            "link repeated",
                            "provider's reply lost",
                            "listing failed",
                            "watchdog struck",
                            "no agent came",
                            "agent hung at its start",
                            "allocation of several nodes",
                            "task pruned",
                            "task checkpointed",
                            "task restored",
                            "restore failed",
                            "pause refused",
                            "checkpointer killed",
                            "agent died in a pause",
                            "stored Lost",
                            "stored Displaced",
                            "stored Stopped",
                            "stored NotStarted");
        }
    }

    @Test
    void aSeedRepeatsExactly() {
        for (long seed = 1; seed <= 20; seed++) {
            assertThat(SIMULATIONS.getFirst().apply(seed, Plant.NONE.name()))
                    .isEqualTo(SIMULATIONS.getLast().apply(seed, Plant.NONE.name()));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "DOUBLE_BOOKING,    guarantee [25]",
        "NO_SECOND_LOOK,    guarantee [25]",
        "NO_BEACONS,        guarantee [25]",
        "IGNORED_LOCK,      guarantee 2",
        "LASTING_PROPOSAL,  a colleague is stalled",
        "UNFOLLOWED_CLOCK,  (?:guarantee 7|no progress)",
        "LOST_TASK,         guarantee 1",
        "FORGOTTEN_ATTEMPT, no progress",
        "INVENTED_CODE,     guarantee 3",
        "SECOND_COPY,       guarantee [45]",
        "OVERLOOKED_CHILD,  guarantee 5",
        "CHANGED_COMMAND,   guarantee 6",
        "SPENT_RETRY,       guarantee 7",
        "UNSTOPPED_TASK,    guarantee [25]",
        "RUNNING_CLOCK,     guarantee 7",
        "DROPPED_POINTS,    guarantee 4"
    })
    void aPlantedFaultIsCaughtAndItsSeedPrinted(Plant plant, String verdict) {
        assertThatThrownBy(() -> LongStream.rangeClosed(1, 1000)
                        // Only every fourth seed has a shared directory, and with it a watchdog.
                        .filter(seed -> plant != Plant.SECOND_COPY || seed % 4 == 0)
                        .forEach(seed -> SIMULATIONS.getFirst().apply(seed, plant.name())))
                .isInstanceOf(AssertionError.class)
                .hasMessageFindingMatch("^seed (\\d+): " + verdict + ".*\n.*-Dstoker.seed=\\1\\.");
    }
}

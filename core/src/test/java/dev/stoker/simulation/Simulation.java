package dev.stoker.simulation;

import dev.stoker.model.Units;
import dev.stoker.os.Disk;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BiFunction;

/** Runs seeds, one at a time. It works only when loaded by a {@link RedirectingLoader}, so it is known by the JDK's interfaces. */
public final class Simulation implements BiFunction<Long, String, List<String>>, AutoCloseable {
    private static final long PATIENCE = 10 * Units.MINUTE;
    private static final int LINES_SHOWN = 150;

    private final Path scratch;
    private final Map<String, Integer> tally;
    private final List<QueueFile> queues;

    /** {@code tally} counts each kind of happening. */
    public Simulation(Path scratch, Map<String, Integer> tally) throws SQLException {
        this.scratch = scratch;
        this.tally = tally;
        queues = List.of(new QueueFile(scratch.resolve("queue0")), new QueueFile(scratch.resolve("queue1")));
    }

    /** Returns the history of the seed with the named {@link Plant}, or throws an {@link AssertionError}. */
    @Override
    public List<String> apply(Long seed, String plant) {
        try {
            // Virtual threads hand over to each other far faster than they do to a platform thread.
            return CompletableFuture.supplyAsync(() -> run(seed, Plant.valueOf(plant)), Thread::startVirtualThread)
                    .join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof AssertionError violation ? violation : new AssertionError("seed " + seed, e);
        }
    }

    @Override
    public void close() throws SQLException {
        for (QueueFile queue : queues) {
            queue.close();
        }
    }

    private List<String> run(long seed, Plant plant) {
        World world = new World(seed, scratch.resolve("world"), plant, tally);
        try {
            play(world, seed % 4 == 0 ? new PoolScenario(world) : new QueueScenario(world, queues));
            return List.copyOf(world.trace);
        } catch (RuntimeException | AssertionError e) {
            List<String> last = world.trace.subList(Math.max(0, world.trace.size() - LINES_SHOWN), world.trace.size());
            throw new AssertionError(
                    "seed " + seed + ": " + e.getMessage() + "\nRun it alone with -Dstoker.seed=" + seed
                            + ". Its last steps:\n" + String.join("\n", last),
                    e);
        } finally {
            world.close();
            Disk.removeTree(world.root);
        }
    }

    private static void play(World world, Scenario scenario) {
        scenario.begin();
        world.faultOdds = world.pick(List.of(25, 80, 250));
        for (int strikes = world.random.nextInt(8); strikes > 0; strikes--) {
            world.after(world.random.nextLong(Scenario.FAULTY_TIME), scenario::strike);
        }
        world.runUntil(() -> false, Scenario.FAULTY_TIME + 1);

        world.note("faults stop", "");
        world.faultOdds = 0;
        world.hosts.forEach(Host::repair);
        Guarantees guarantees = world.guarantees;
        if (!world.runUntil(() -> guarantees.allSettled() && scenario.isAtRest(), PATIENCE)) {
            throw new AssertionError("no progress after the faults stopped: " + guarantees.unsettled() + ", with "
                    + world.hosts.stream()
                            .flatMap(host -> host.processes.values().stream())
                            .toList());
        }

        guarantees.jobs.forEach(guarantees::written);
        guarantees.check();
    }
}

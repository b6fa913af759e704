package dev.stoker.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.json.Json;
import dev.stoker.model.Job;
import dev.stoker.model.Needs;
import dev.stoker.model.Policy;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.os.Disk;
import dev.stoker.os.Moment;
import dev.stoker.pool.AllocationLog;
import dev.stoker.pool.FileNoteStore;
import dev.stoker.pool.Pool;
import dev.stoker.pool.Provider;
import dev.stoker.source.InputSpool;
import dev.stoker.source.directory.DirectorySource;
import dev.stoker.source.directory.Manifest;
import dev.stoker.source.directory.SharedDirectory;
import dev.stoker.source.directory.SharedJob;
import dev.stoker.source.directory.StokerClaims;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** A job in a shared directory, and a pool that keeps agents for it on machines that a modelled provider hands out. */
final class PoolScenario implements Scenario, Provider {
    private static final long LEASE = 2 * Units.SECOND;
    private static final long LINGER = 2 * LEASE;
    private static final long START_WITHIN = 2 * Units.SECOND;
    private static final int MOST_AGENTS = 3;

    private final World world;
    private final Host login;
    private final SimJob job;
    private final SharedDirectory directory;
    private final Manifest manifest;
    private final AllocationLog allocationLog;
    private final Map<String, Allocation> allocations = new LinkedHashMap<>();
    private final Set<String> used = new HashSet<>();
    private final Map<String, List<Host>> machines = new HashMap<>();
    private final boolean outlivesAgent;
    private boolean poolEnded;

    PoolScenario(World world) {
        this.world = world;
        login = new Host(world, 0);
        List<Needs> shapes = List.of(Needs.ONE_DEVICE, Needs.ONE_DEVICE.withThousandths(Needs.WHOLE / 2));
        job = new SimJob(world, "job", world.random.nextInt(3, 8), shapes, Policy.DEFAULT);
        job.shared = true;
        directory = new SharedDirectory(
                Disk.privateDirectory(world.root.resolve("shared")).toString());
        InputSpool spool = new InputSpool(() -> world.root);
        manifest = directory.publish(new Manifest(job.spec, job.tasks, spool.digest(""), LEASE, World.EPOCH), spool);
        allocationLog = new AllocationLog(new FileNoteStore(directory.root().resolve("pool")), "job");
        outlivesAgent = world.random.nextBoolean();
    }

    @Override
    public void begin() {
        SharedJob observer = new SharedJob(directory, manifest);
        job.store = index -> new SimJob.Stored(observer.task(index).retryState(), observer.attempts(index));
        job.metrics = observer::metrics;
        world.note(
                "job accepted", job + " with " + job.tasks + " tasks, " + job.spec.needs() + ", " + job.spec.policy());
        world.guarantees.accept(job);
        keepPool();
    }

    @Override
    public void strike() {
        Host host = world.pick(world.hosts);
        if (host == login) {
            login.named("pool").forEach(pool -> pool.crash("rest"));
        } else {
            host.strike();
        }
    }

    @Override
    public boolean isAtRest() {
        return poolEnded && allocations.isEmpty() && world.hosts.stream().allMatch(host -> host.processes.isEmpty());
    }

    @Override
    public Start start(String tag, int number) {
        world.exposed("a start");
        if (world.oneIn(world.faultOdds / 10)) {
            return new Start.Later("busy");
        }
        assertThat(used.add(tag)).as("%s is started once", tag).isTrue();
        allocations.put(tag, new Allocation(tag, tag, true, "PENDING", ""));
        assertThat(allocations).as("the pool's allocations").hasSizeLessThanOrEqualTo(MOST_AGENTS);
        world.note("allocation made", number);
        world.after(world.random.nextLong(1000), () -> boot(tag, number));
        world.exposed("the reply to a start");
        if (world.oneIn(world.faultOdds / 10)) {
            world.note("provider's reply lost", number);
            return new Start.Unknown("no answer");
        }
        return new Start.Accepted();
    }

    @Override
    public List<Allocation> list() {
        List<Allocation> listed = List.copyOf(allocations.values());
        world.exposed("a listing");
        if (world.oneIn(world.faultOdds / 10)) {
            world.note("listing failed", "");
            throw new StorageException("no answer");
        }
        return listed;
    }

    @Override
    public boolean stop(String tag, boolean onlyIfPending) {
        world.exposed("a stop");

        if (world.oneIn(world.faultOdds / 10)) {
            return false;
        }
        Allocation allocation = allocations.get(tag);
        if (allocation != null && (allocation.pending() || !onlyIfPending)) {
            world.note("allocation stopped", tag);
            allocations.remove(tag);
            for (Host host : machines.getOrDefault(tag, List.of())) {
                assertThat(host.named("task"))
                        .as("the tasks on a machine that is given back")
                        .isEmpty();
                host.powerOff();
            }
        }
        return true;
    }

    @Override
    public boolean mayRunSeveralAgents() {
        return !outlivesAgent;
    }

    @Override
    public boolean outlivesAgent() {
        return outlivesAgent;
    }

    /** The user gives the command again whenever it dies or gives up. */
    private void keepPool() {
        new SimProcess(login, "pool").running(this::runPool).onDeath = () -> {
            if (!poolEnded) {
                world.after(world.random.nextLong(1000), this::keepPool);
            }
        };
    }

    private void runPool() {
        SharedJob view = new SharedJob(directory, manifest);
        Pool pool = new Pool(
                this, allocationLog, new Pool.Settings(MOST_AGENTS, 100, 1, START_WITHIN, new Json()), notice -> {});
        while (view.refresh().unsettled() > 0) {
            pool.step(view.outstanding(), Moment.now());
            if (pool.failure().isPresent()) {
                world.note("pool paused", "");
                return;
            }
            world.await(Units.SECOND, () -> false);
        }
        poolEnded = Pool.stop(this, allocationLog, Pool.Scope.UNUSED);
    }

    private void boot(String tag, int number) {
        if (allocations.replace(tag, new Allocation(tag, tag, false, "RUNNING", "")) == null) {
            return;
        }
        if (outlivesAgent && world.oneIn(world.faultOdds / 10)) {
            world.note("no agent came", tag);
            return;
        }
        int nodes = !outlivesAgent && world.oneIn(4) ? 2 : 1;
        if (nodes > 1) {
            world.note("allocation of several nodes", tag);
        }
        List<Host> hosts = Stream.generate(() -> new Host(world, world.random.nextInt(1, 3)))
                .limit(nodes)
                .toList();
        machines.put(tag, hosts);
        // The agents of one allocation hang together, as on one file server.
        boolean hangs = world.oneIn(world.faultOdds / 10);
        for (Host host : hosts) {
            host.skew = world.random.nextLong(-Units.DAY, Units.DAY);
            Disk.privateDirectory(host.directory.resolve("journals"));
            // The allocation ends with its last agent. Tasks are left to the watchdog.
            new SimProcess(host, "agent").running(() -> work(host, number, hangs, nodes)).onDeath = () -> {
                if (hosts.stream().allMatch(node -> node.named("agent").isEmpty())) {
                    allocations.remove(tag);
                }
            };
        }
    }

    private void work(Host host, int number, boolean hangs, int nodes) {
        if (!allocationLog.arrive(number)) {
            return;
        }
        if (hangs) {
            world.note("agent hung at its start", number);
            // Only the pool can end it while work remains. After that, the agent's own timer does.
            while (!poolEnded) {
                world.await(Units.SECOND, () -> false);
            }
            return;
        }
        if (!allocationLog.reportUp(number, nodes * host.gpus.size())) {
            return;
        }
        DirectorySource source = new DirectorySource(
                Job.shared(directory.name(), job.spec, job.tasks, host.wallClock(), false),
                directory.inputs(manifest),
                job.environment,
                new StokerClaims(directory, manifest, job.spec.policy()));
        long leaveAt = world.now() + LINGER;
        Scenario.serve(source, host.directory, () -> source.isOver() || world.now() > leaveAt);
        source.close();
        allocationLog.note(number, AllocationLog.Event.DOWN, "");
    }
}

package dev.stoker.service.pool;

import dev.stoker.json.Json;
import dev.stoker.model.Counts;
import dev.stoker.model.Limits;
import dev.stoker.model.Needs;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.Disk;
import dev.stoker.os.Moment;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import dev.stoker.pool.AllocationLog;
import dev.stoker.pool.LabNoteStore;
import dev.stoker.pool.Launch;
import dev.stoker.pool.NoteStore;
import dev.stoker.pool.Pool;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.service.home.Notifier;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.site.PoolRequest;
import dev.stoker.source.lab.Lab;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Keeps agents alive for a role's jobs in a lab's queue. Its agents go on without it, and leave by themselves. */
public final class LabPool implements PoolDriver.Workload {
    /** How long work must wait beside an agent before that one counts as full. */
    private static final long SETTLING = 4 * Units.SECOND;

    /** Where a launch costs no money, the jobs that caused a pause are tried again this often. */
    private static final long RETRY_INTERVAL = 10 * Units.MINUTE;

    private static final long CANCEL_PATIENCE = 5 * Units.MINUTE;
    private static final int REMEMBERED = 100;

    private final Workspace workspace;
    private final PoolDriver driver;
    private final Lab lab;
    private final AllocationLog allocationLog;
    private final Pool pool;
    private final Set<Integer> closed = new HashSet<>();
    private final Set<Integer> heard = new HashSet<>();
    private final Set<Long> refused = new HashSet<>();
    private final Set<Long> seenAtPause = new HashSet<>();
    private final Map<String, Moment> liveSince = new HashMap<>();
    private Moment idleAt = Moment.now();
    private Moment pausedAt = Moment.LONG_AGO;
    private boolean paused;

    /** Checks the provider. {@link #keep} and {@link #cancel} take over from any earlier pool of the same kind and place. */
    public LabPool(Workspace workspace, PoolRequest asked) {
        this.workspace = workspace;
        lab = workspace.lab();
        PoolRequest request = asked.withDefaults(Needs.ONE_DEVICE, "");
        String place = request.config().place(workspace.environment());
        String folder = request.config().kind().name() + "-"
                + Text.digest(Text.encode(place)).substring(0, 10);
        allocationLog = logOf(workspace, folder);
        // The home directory is the likeliest to be shared with a cluster's nodes.
        Path files = OsPaths.of(
                workspace.environment().getOrDefault("HOME", "") + "/.local/state/stoker/pool/" + allocationLog.pool());
        driver = new PoolDriver(
                request,
                new ProviderConfig.Context(
                        workspace.environment(), allocationLog, () -> Disk.privateDirectory(files), workspace::note),
                request.launch(List.of("--queue", lab.addressWithoutPassword(), folder), Launch.OnCrash.RESTART),
                request.settings(
                        request.config().nodes() * Math.max(1, request.startup().gpus()), new Json()));
        pool = driver.pool;
        driver.check();
        heard.addAll(allocationLog.read().keySet());
        if (request.startup().setup().matches("(?s).*PGPASSWORD=[\"']?[^$`\"'].*")) {
            workspace.note(
                    "warning: --setup is sent to every machine in the clear; let it fetch the password, not hold it");
        }
    }

    /**
     * Runs until it is interrupted or a later pool takes over. It then withdraws what has no agent yet, and leaves the
     * rest to finish. {@code progress} gets a line whenever the allocations change.
     */
    public void keep(Consumer<String> progress) {
        if (driver.run(this, progress) && !Pool.stop(driver.provider, allocationLog, Pool.Scope.UNUSED)) {
            workspace.note("some allocations could not be withdrawn; their agents will leave as they arrive");
        }
    }

    /** Ends every allocation, whose tasks go back to the queue, and says whether they are all gone. */
    public boolean cancel() {
        driver.takeOverToStop();
        Counts nothing = new Counts(Map.of());
        Moment deadline = Moment.in(CANCEL_PATIENCE);
        boolean through = Pool.stop(driver.provider, allocationLog, Pool.Scope.ALL);
        while (through && !driver.isInterrupted() && !deadline.hasCome()) {
            pool.step(nothing, Moment.now());
            closeEnded(allocationLog.read(), liveAgents());
            if (allocationLog.open().isEmpty()) {
                return true;
            }
            Poll.pause(PoolDriver.TICK);
        }
        return false;
    }

    /** Any thread may call this. */
    public void interrupt() {
        driver.interrupt();
    }

    /** Tags are random for each queue and role, since several may share a cluster or an account. */
    static AllocationLog logOf(Workspace workspace, String folder) {
        NoteStore notes = new LabNoteStore(workspace.lab(), folder);
        notes.create("identity", UUID.randomUUID().toString());
        return new AllocationLog(notes, notes.read("identity").orElseThrow());
    }

    @Override
    public String subject() {
        return "this pool";
    }

    @Override
    public PoolDriver.Progress look(Moment now) {
        NavigableMap<Long, Integer> waiting = LabDemand.of(workspace);
        Map<String, Integer> liveAgents = liveAgents();
        handlePause(waiting.keySet(), now);
        waiting.keySet().removeAll(refused);
        int queued = (int) Math.min(
                Limits.TASKS,
                waiting.values().stream().mapToLong(tasks -> tasks).sum());
        int running = liveAgents.values().stream().mapToInt(tasks -> tasks).sum();
        idleAt = queued == 0 ? now : idleAt;
        pool.observeFull(full(liveAgents, now));
        pool.step(new Counts(Map.of(TaskState.QUEUED, queued, TaskState.RUNNING, running)), now);
        NavigableMap<Integer, Set<AllocationLog.Event>> events = allocationLog.read();
        // Agents may have come up while the provider was asked.
        Map<String, Integer> later = liveAgents();
        closeEnded(events, later);
        driver.observeSilent(silent(events, later), now);
        String state = pool.describe();
        return new PoolDriver.Progress(
                state,
                "allocations: " + (state.isEmpty() ? "none" : state) + "; " + Text.count(queued, "task") + " waiting");
    }

    /** The number of running tasks of each of the pool's agents that still reports, by tag. */
    private Map<String, Integer> liveAgents() {
        return lab.members().stream()
                .filter(member -> allocationLog.isOwn(member.tag()) && !member.silent())
                .collect(Collectors.toMap(Lab.Member::tag, Lab.Member::running, Integer::sum));
    }

    /** The agents that are full, with their task counts. Jobs differ in their needs, so an agent is full if work waits beside it. */
    private Map<String, Integer> full(Map<String, Integer> liveAgents, Moment now) {
        liveSince.keySet().retainAll(liveAgents.keySet());
        liveAgents.keySet().forEach(tag -> liveSince.putIfAbsent(tag, now));
        // If an idle agent cannot start the waiting work, a second machine of the same type could not either.
        // SSH hosts are the exception: they differ, and other people use their GPUs.
        if (now.since(idleAt) < SETTLING || (liveAgents.containsValue(0) && !driver.provider.hasMixedMachines())) {
            return Map.of();
        }
        Map<String, Integer> full = new HashMap<>(liveAgents);
        full.keySet().removeIf(tag -> now.since(liveSince.getOrDefault(tag, now)) < SETTLING);
        driver.silentFor(SETTLING, now).forEach(number -> full.put(allocationLog.tag(number), 0));
        return full;
    }

    /** Starts no more agents for jobs that a new agent could not run, and ends the pause when any other job waits. */
    private void handlePause(Set<Long> waiting, Moment now) {
        refused.retainAll(waiting);
        seenAtPause.retainAll(waiting);
        if (!paused && pool.pause().isPresent()) {
            Set<Long> named = new HashSet<>();
            allocationLog.read().forEach((number, happened) -> {
                if (happened.contains(AllocationLog.Event.UNFIT) && heard.add(number)) {
                    named.addAll(allocationLog.refused(number));
                }
            });
            refused.addAll(named);
            seenAtPause.addAll(named.isEmpty() ? waiting : Set.of());
            paused = true;
            pausedAt = now;
            workspace.note((named.isEmpty() ? "" : "the pool is paused, as ")
                    + pool.pause().orElseThrow()
                    + "\nIt goes on when another job waits. Start it again to try the same jobs again.");
        }
        if (!driver.provider.outlivesAgent() && now.since(pausedAt) >= RETRY_INTERVAL) {
            refused.clear();
            seenAtPause.clear();
        }
        if (paused && waiting.stream().anyMatch(job -> !refused.contains(job) && !seenAtPause.contains(job))) {
            paused = false;
            seenAtPause.clear();
            pool.resume();
            workspace.note("the pool goes on");
        }
    }

    /** Requeues the tasks of allocations that are proved dead, and removes the notes of old allocations. */
    private void closeEnded(NavigableMap<Integer, Set<AllocationLog.Event>> events, Map<String, Integer> liveAgents) {
        events.forEach((number, happened) -> {
            String tag = allocationLog.tag(number);
            if (!pool.hasEnded(number)) {
                return;
            }
            boolean mayHaveTasks = happened.contains(AllocationLog.Event.DECIDED)
                    && (!happened.contains(AllocationLog.Event.DOWN) || driver.provider.mayRunSeveralAgents());
            if (mayHaveTasks
                    && !closed.contains(number)
                    && driver.provider.provesDeath(tag, !liveAgents.containsKey(tag))) {
                lab.declareDead(tag);
                // That may have ended a job, with no agent left to tell of it.
                Notifier.runDue(workspace);
                closed.add(number);
            }
            if (number < events.lastKey() - REMEMBERED && !liveAgents.containsKey(tag)) {
                allocationLog.forget(number);
                closed.remove(number);
                heard.remove(number);
            }
        });
    }

    /** The allocations whose agent came up and does not report now. */
    private Set<Integer> silent(Map<Integer, Set<AllocationLog.Event>> events, Map<String, Integer> liveAgents) {
        return pool.allocations().stream()
                .filter(each -> !each.pending() && !liveAgents.containsKey(each.tag()))
                .map(each -> allocationLog.number(each.tag()))
                .filter(number -> events.getOrDefault(number, Set.of()).contains(AllocationLog.Event.UP))
                .collect(Collectors.toSet());
    }
}

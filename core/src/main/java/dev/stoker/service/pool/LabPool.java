package dev.stoker.service.pool;

import dev.stoker.json.Json;
import dev.stoker.model.Counts;
import dev.stoker.model.Limits;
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

    /** Where a launch costs nothing, work that a pause has set aside is tried again this often. */
    private static final long SECOND_CHANCE = 10 * Units.MINUTE;

    private static final long CANCEL_PATIENCE = 5 * Units.MINUTE;
    private static final int REMEMBERED = 100;

    private final Workspace workspace;
    private final PoolDriver driver;
    private final Lab lab;
    private final AllocationLog tags;
    private final Pool pool;
    private final Set<Integer> closed = new HashSet<>();
    private final Set<Integer> heard = new HashSet<>();
    private final Set<Long> refused = new HashSet<>();
    private final Set<Long> seenAtPause = new HashSet<>();
    private final Map<String, Moment> liveSince = new HashMap<>();
    private Moment idleAt = Moment.now();
    private Moment pausedAt = Moment.LONG_AGO;
    private boolean paused;

    /** It checks the provider, and takes over from any earlier pool of the same kind and place. */
    public LabPool(Workspace workspace, PoolRequest asked) {
        this.workspace = workspace;
        PoolRequest request = asked.withDefaults(1, "");
        lab = workspace.lab();
        String place = request.site().place(workspace.environment());
        String folder = request.site().kind().name() + "-"
                + Text.digest(Text.encode(place)).substring(0, 10);
        tags = tags(workspace, folder);
        // The home directory is the likeliest to be shared with a cluster's nodes.
        Path files = OsPaths.of(
                workspace.environment().getOrDefault("HOME", "") + "/.local/state/stoker/pool/" + tags.pool());
        driver = new PoolDriver(
                request,
                new ProviderConfig.Context(
                        workspace.environment(), tags, () -> Disk.privateDirectory(files), workspace::note),
                request.launch(List.of("--queue", lab.addressWithoutPassword(), folder), Launch.OnCrash.RESTART),
                request.settings(Math.max(1, request.startup().gpus()), new Json()));
        pool = driver.pool;
        driver.takeLead();
        heard.addAll(tags.read().keySet());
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
        if (driver.run(this, progress) && !Pool.stop(driver.provider, tags, Pool.Scope.UNUSED)) {
            workspace.note("some allocations could not be withdrawn; their agents will leave as they arrive");
        }
    }

    /** Ends every allocation, whose tasks go back to the queue, and says whether they are all gone. */
    public boolean cancel() {
        Counts nothing = new Counts(Map.of());
        Moment deadline = Moment.in(CANCEL_PATIENCE);
        boolean through = Pool.stop(driver.provider, tags, Pool.Scope.ALL);
        while (through && !driver.isInterrupted() && !deadline.hasCome()) {
            pool.step(nothing, Moment.now());
            closeEnded(tags.read(), crew());
            if (tags.open().isEmpty()) {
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
    static AllocationLog tags(Workspace workspace, String folder) {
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
        Map<String, Integer> crew = crew();
        heedPause(waiting.keySet(), now);
        waiting.keySet().removeAll(refused);
        int queued = (int) Math.min(
                Limits.TASKS,
                waiting.values().stream().mapToLong(tasks -> tasks).sum());
        int running = crew.values().stream().mapToInt(tasks -> tasks).sum();
        idleAt = queued == 0 ? now : idleAt;
        pool.observeFull(full(crew, now));
        pool.step(new Counts(Map.of(TaskState.QUEUED, queued, TaskState.RUNNING, running)), now);
        NavigableMap<Integer, Set<AllocationLog.Event>> events = tags.read();
        // Agents may have come up while the provider was asked.
        Map<String, Integer> later = crew();
        closeEnded(events, later);
        driver.observeSilent(silent(events, later), now);
        String state = pool.describe();
        return new PoolDriver.Progress(
                state,
                "allocations: " + (state.isEmpty() ? "none" : state) + "; " + Text.count(queued, "task") + " waiting");
    }

    /** How many tasks each of the pool's agents has that is not silent, by tag. */
    private Map<String, Integer> crew() {
        return lab.members().stream()
                .filter(member -> tags.isOwn(member.tag()) && !member.silent())
                .collect(Collectors.toMap(Lab.Member::tag, Lab.Member::running, Integer::sum));
    }

    /** Jobs differ in their needs, so what an agent can take shows only in what it leaves waiting. */
    private Map<String, Integer> full(Map<String, Integer> crew, Moment now) {
        liveSince.keySet().retainAll(crew.keySet());
        crew.keySet().forEach(tag -> liveSince.putIfAbsent(tag, now));
        // What holds up an idle agent would hold up its like too, but hosts differ, and colleagues use them.
        if (now.since(idleAt) < SETTLING || (crew.containsValue(0) && !driver.provider.hasMixedMachines())) {
            return Map.of();
        }
        Map<String, Integer> full = new HashMap<>(crew);
        full.keySet().removeIf(tag -> now.since(liveSince.getOrDefault(tag, now)) < SETTLING);
        driver.silentFor(SETTLING, now).forEach(number -> full.put(tags.tag(number), 0));
        return full;
    }

    /** Jobs that a launch could not take cause no more launches. Any other job ends the pause. */
    private void heedPause(Set<Long> waiting, Moment now) {
        refused.retainAll(waiting);
        seenAtPause.retainAll(waiting);
        if (!paused && pool.pause().isPresent()) {
            Set<Long> named = new HashSet<>();
            tags.read().forEach((number, happened) -> {
                if (happened.contains(AllocationLog.Event.UNFIT) && heard.add(number)) {
                    named.addAll(tags.refused(number));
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
        if (!driver.provider.outlivesAgent() && now.since(pausedAt) >= SECOND_CHANCE) {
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

    /** Frees the tasks of allocations that are proved dead, and keeps the record short. */
    private void closeEnded(NavigableMap<Integer, Set<AllocationLog.Event>> events, Map<String, Integer> crew) {
        events.forEach((number, happened) -> {
            String tag = tags.tag(number);
            if (!pool.hasEnded(number)) {
                return;
            }
            boolean mayHaveTasks =
                    happened.contains(AllocationLog.Event.DECIDED) && !happened.contains(AllocationLog.Event.DOWN);
            if (mayHaveTasks && !closed.contains(number) && driver.provider.provesDeath(tag, !crew.containsKey(tag))) {
                lab.declareDead(tag);
                closed.add(number);
            }
            if (number < events.lastKey() - REMEMBERED && !crew.containsKey(tag)) {
                tags.forget(number);
                closed.remove(number);
                heard.remove(number);
            }
        });
    }

    /** The allocations whose agent came up and does not report now. */
    private Set<Integer> silent(Map<Integer, Set<AllocationLog.Event>> events, Map<String, Integer> crew) {
        return pool.allocations().stream()
                .filter(each -> !each.pending() && !crew.containsKey(each.tag()))
                .map(each -> tags.number(each.tag()))
                .filter(number -> events.getOrDefault(number, Set.of()).contains(AllocationLog.Event.UP))
                .collect(Collectors.toSet());
    }
}

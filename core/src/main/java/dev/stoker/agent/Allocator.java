package dev.stoker.agent;

import dev.stoker.board.Board;
import dev.stoker.device.Sampler;
import dev.stoker.model.Booking;
import dev.stoker.model.Device;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Hold;
import dev.stoker.model.Inventory;
import dev.stoker.model.Needs;
import dev.stoker.model.Party;
import dev.stoker.model.Waiter;
import dev.stoker.os.Cores;
import dev.stoker.os.Disk;
import dev.stoker.os.FileBell;
import dev.stoker.os.Machine;
import dev.stoker.os.Moment;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.os.WallClock;
import dev.stoker.plan.Collision;
import dev.stoker.plan.Demand;
import dev.stoker.plan.Occupant;
import dev.stoker.plan.Plan;
import dev.stoker.plan.Planner;
import dev.stoker.plan.Snapshot;
import dev.stoker.plan.WaitReason;
import dev.stoker.process.Ports;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns demands into grants that every Stoker on the machine respects. It takes no lock: a placement is only a proposal
 * until its hold is on the board and {@link #collisions} has found nobody else there.
 */
public final class Allocator implements AutoCloseable {
    /** How often to look again while the cause of a wait lies with another process. */
    public static final long RECHECK = 100;

    private static final long OLDEST_READING = 1500;
    private static final long LOCK_TRY = 50;
    private static final int MOST_POSTED = 16;
    private static final Party UNSEEN = new Party("a task whose file on the board has been removed", "", false);

    private final Board board;
    private final Sampler sampler;
    private final Path lastGrantFile;
    private final Ports ports = new Ports();
    private final Set<Integer> promisedPorts = new HashSet<>();
    private final Map<String, Device> devices = new HashMap<>();
    private final Map<String, Vacated> vacated = new HashMap<>();
    private final String user = Machine.userName(Self.uid());
    private Snapshot.@Nullable Host host;
    private int mostDevices = Integer.MAX_VALUE;
    private final WallClock clock = new WallClock();
    private Set<String> heldUnseen = Set.of();
    private Board.@Nullable View planned;
    private long lastGrant;
    private long grantBefore;
    private boolean ignoresColleagues;
    private @Nullable Moment awaitedSince;
    private @Nullable Moment lockedOutSince;
    private Map<Long, WaitReason> lastWaits = Map.of();

    private record Vacated(Hold hold, Moment at) {}

    /** {@code lastGrantFile} carries the user's place in line from one process to the next. */
    public Allocator(Board board, Sampler sampler, Path lastGrantFile) {
        this.board = board;
        this.sampler = sampler;
        this.lastGrantFile = lastGrantFile;
        lastGrant = Disk.attributes(lastGrantFile)
                .map(file -> Math.min(clock.now(), file.lastModifiedTime().toMillis()))
                .orElse(0L);
    }

    public Board board() {
        return board;
    }

    public Sampler sampler() {
        return sampler;
    }

    /** Where the times in holds come from. */
    public WallClock clock() {
        return clock;
    }

    /** Takes on a step of the machine's clock, and returns it. */
    public long followClock() {
        long step = clock.follow();
        lastGrant += lastGrant == 0 ? 0 : step;
        return step;
    }

    public Party party(String purpose, boolean urgent) {
        return new Party(user, purpose, urgent);
    }

    public long lastGrant() {
        return lastGrant;
    }

    /** From now on it goes by its own holds alone, as a drop-in does. */
    public void ignoreColleagues() {
        ignoresColleagues = true;
    }

    public void limitDevices(int most) {
        mostDevices = most;
    }

    /** The latest readings, without touching a driver that nobody has asked for. */
    public Inventory inventory() {
        Sampler.Sample sample = sampler.latest();
        return sample == null ? Inventory.NO_DRIVER : sample.inventory();
    }

    /** The keys of devices that demands are going to name. */
    public List<String> introduce(List<Device> wanted) {
        wanted.forEach(device -> devices.put(device.key(), device));
        return wanted.stream().map(Device::key).toList();
    }

    /** A GPU that a task has left stays taken until a later reading shows whether its memory is back. */
    void vacate(Hold hold) {
        if (sampler.latest() != null) {
            for (String key : hold.booking().devices()) {
                if (inventory().reading(key).memory() != null) {
                    vacated.put(key, new Vacated(hold, Moment.now()));
                }
            }
            sampler.refresh();
        }
    }

    /** Whether a GPU of this hold has yet to be read after {@code since}. */
    boolean awaitsReadingOf(Hold hold, Moment since) {
        Sampler.Sample sample = sampler.latest();
        return sample != null
                && hold.booking().devices().stream().anyMatch(sample.inventory().readings()::containsKey)
                && isPending(sample, since);
    }

    /** The inventory that says what a choice means. Opaque ids touch no driver. */
    public static Inventory inventoryFor(DeviceChoice choice, Sampler sampler) {
        return choice.kind() == DeviceChoice.Kind.IDS || choice.kind() == DeviceChoice.Kind.ASSUMED
                ? Inventory.NO_DRIVER
                : sampler.inventory();
    }

    /** Whether the last plan was put off or cut short, for a reading or for the board's lock. */
    boolean awaitsReading() {
        return !vacated.isEmpty() || awaitedSince != null || lockedOutSince != null;
    }

    /** A free port that no task on the board has been promised. Valid after {@link #allocate}. */
    public int port() {
        int port = ports.pick(promisedPorts);
        promisedPorts.add(port);
        return port;
    }

    /**
     * Plans, and lets {@code propose} show the holds of the placements briefly, so that colleagues plan around them.
     *
     * @param setAside why a device gets no task of a job, by job and key
     */
    public Plan allocate(
            List<Demand> demands, List<Occupant> own, Map<Long, Map<String, String>> setAside, Consumer<Plan> propose) {
        planned = null;
        if (demands.isEmpty() && own.stream().allMatch(occupant -> occupant.givesWayAbove() == Occupant.NEVER_YIELDS)) {
            vacated.clear();
            awaitedSince = null;
            lockedOutSince = null;
            lastWaits = Map.of();
            board.showWaiters(List.of());
            return Plan.idle(Map.of());
        }
        if (isReadingStale()) {
            return putOff(demands);
        }
        if (!ignoresColleagues && !board.awaitUnlocked(LOCK_TRY)) {
            lockedOutSince = lockedOutSince == null ? Moment.now() : lockedOutSince;
            return lockedOutSince.age() < Board.LOCK_PATIENCE
                    ? putOff(demands)
                    : refuse(demands, board.describeLocked());
        }
        lockedOutSince = null;
        long now = clock.now();
        Board.View view = ignoresColleagues ? Board.View.EMPTY : board.read(now);
        if (!view.newer().isEmpty()) {
            return refuse(
                    demands,
                    OsPaths.text(view.newer().getFirst()) + " on the board is from a newer Stoker; upgrade this one");
        }
        heldUnseen = board.heldUnseen(heldUnseen, view);
        List<Occupant> occupants = new ArrayList<>(own);
        view.holds().forEach(hold -> occupants.add(Occupant.foreign(hold)));
        heldUnseen.forEach(key -> occupants.add(Occupant.foreign(whole(key, UNSEEN, now, 0))));
        occupants.addAll(stillVacating(now));
        List<Demand> everyone = new ArrayList<>(demands);
        view.waiters().forEach(waiter -> everyone.add(Demand.foreign(waiter)));
        Plan plan = Planner.plan(new Snapshot(devices, inventory(), occupants, everyone, setAside, host(), now));
        planned = view;
        promisedPorts.clear();
        occupants.forEach(occupant -> promisedPorts.add(occupant.hold().port()));
        grantBefore = lastGrant;
        propose.accept(plan);
        lastWaits = plan.waits();
        if (plan.placements().stream().anyMatch(place -> !place.devices().isEmpty())) {
            lastGrant = now;
        }
        board.showWaiters(stillWaiting(demands, plan, setAside, spareDevices(own, plan)));
        return plan;
    }

    /**
     * Those holds of the last plan that have to be taken back, because a colleague has taken the same meanwhile. The
     * caller has shown them for good, and may use the others.
     *
     * @param own all of the caller's holds
     */
    public List<Hold> collisions(List<Hold> proposed, List<Hold> own) {
        if (ignoresColleagues || proposed.isEmpty()) {
            return List.of();
        }
        Board.View view = board.awaitUnlocked(Board.LOCK_PATIENCE) ? board.read(clock.now()) : null;
        List<Hold> lost = proposed;
        if (planned != null && view != null && view.newer().isEmpty()) {
            Set<String> keys = new LinkedHashSet<>(heldUnseen);
            proposed.forEach(hold -> keys.addAll(hold.booking().devices()));
            heldUnseen = board.heldUnseen(keys, view);
            Collision collision =
                    new Collision(planned.holds(), view.holds(), own, devices, inventory(), host().memory());
            lost = proposed.stream()
                    .filter(hold -> collision.hits(hold)
                            || !Collections.disjoint(heldUnseen, hold.booking().devices()))
                    .toList();
        }
        lastGrant = lost.size() == proposed.size() ? grantBefore : lastGrant;
        return lost;
    }

    /** Renews the waiters, and says whether the board may have changed since the last plan. */
    boolean hasNews() {
        board.renewWaiters();
        return planned == null
                || awaitsReading()
                || !heldUnseen.isEmpty()
                || (!ignoresColleagues && !planned.equals(board.read(clock.now())));
    }

    @Override
    public void close() {
        board.showWaiters(List.of());
        if (lastGrant != 0) {
            FileBell.ring(lastGrantFile);
            Disk.stamp(lastGrantFile, lastGrant);
        }
    }

    private boolean isReadingStale() {
        Sampler.Sample sample = sampler.latest();
        Moment now = Moment.now();
        boolean stale = sample != null
                && sample.trouble() == null
                && (awaitedSince == null
                        ? now.since(sample.startedAt()) > OLDEST_READING
                        : isPending(sample, awaitedSince));
        if (stale && awaitedSince == null) {
            sampler.refresh();
            awaitedSince = now;
        } else if (!stale) {
            awaitedSince = null;
        }
        return stale;
    }

    private List<Occupant> stillVacating(long now) {
        Sampler.Sample sample = sampler.latest();
        vacated.values().removeIf(entry -> sample == null || !isPending(sample, entry.at));
        List<Occupant> occupants = new ArrayList<>();
        vacated.forEach((key, entry) -> occupants.add(Occupant.left(whole(key, entry.hold.party(), now, now))));
        return occupants;
    }

    private static Hold whole(String key, Party party, long since, long until) {
        Booking booking = new Booking(List.of(key), Needs.WHOLE, 0, List.of(), 0);
        return new Hold(party, booking, List.of(), since, until, Hold.UNMARKED, 0);
    }

    private boolean isPending(Sampler.Sample sample, Moment since) {
        return since.isAfter(sample.startedAt()) && sample.trouble() == null && since.age() < sampler.patience();
    }

    /** Starts nothing, and leaves the reasons to wait as they were. */
    private Plan putOff(List<Demand> demands) {
        Map<Long, WaitReason> waits = new HashMap<>(lastWaits);
        waits.keySet().retainAll(demands.stream().map(Demand::job).collect(Collectors.toSet()));
        return Plan.idle(waits);
    }

    private Snapshot.Host host() {
        if (host == null) {
            host = new Snapshot.Host(Cores.allowed(), Machine.memory(), mostDevices);
        }
        return new Snapshot.Host(host.cores(), host.memory(), mostDevices);
    }

    /** Only what could start at once on free devices and cores is shown, or colleagues would keep devices idle for it. */
    private List<Waiter> stillWaiting(
            List<Demand> demands, Plan plan, Map<Long, Map<String, String>> setAside, long spare) {
        List<Waiter> waiters = new ArrayList<>();
        for (Demand demand : demands) {
            WaitReason reason = plan.waits().get(demand.job());
            if (waiters.size() < MOST_POSTED
                    && (reason instanceof WaitReason.DevicesTaken
                            || reason instanceof WaitReason.HostFull
                            || reason instanceof WaitReason.Preempting)) {
                Waiter waiter = demand.waiter();
                int placed = (int) plan.placements().stream()
                        .filter(place -> place.job() == demand.job())
                        .count();
                int running = waiter.rank().running() + placed;
                int left = Math.min(
                        waiter.tasks() - placed,
                        demand.parallel() == 0 ? Integer.MAX_VALUE : demand.parallel() - running);
                Set<String> shunned =
                        setAside.getOrDefault(demand.job(), Map.of()).keySet();
                if (demand.needs().deviceCount() <= spare) {
                    waiters.add(new Waiter(
                            waiter.party(),
                            waiter.needs(),
                            waiter.devices().stream()
                                    .filter(key -> !shunned.contains(key))
                                    .toList(),
                            left,
                            new Waiter.Rank(
                                    waiter.rank().priority(),
                                    running,
                                    placed > 0 ? lastGrant : waiter.rank().since(),
                                    lastGrant)));
                }
            }
        }
        return waiters;
    }

    private long spareDevices(List<Occupant> own, Plan plan) {
        return mostDevices == Integer.MAX_VALUE
                ? mostDevices
                : mostDevices
                        - Stream.concat(
                                        own.stream()
                                                .map(occupant -> occupant.hold().booking()),
                                        plan.placements().stream().map(Plan.Placement::booking))
                                .flatMap(booking -> booking.devices().stream())
                                .distinct()
                                .count();
    }

    private Plan refuse(List<Demand> demands, String cause) {
        Map<Long, WaitReason> waits = new HashMap<>();
        demands.forEach(demand -> waits.put(demand.job(), new WaitReason.Unavailable(cause)));
        lastWaits = waits;
        board.showWaiters(List.of());
        return Plan.idle(waits);
    }
}

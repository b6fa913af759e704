package dev.stoker.plan;

import dev.stoker.model.Booking;
import dev.stoker.model.Device;
import dev.stoker.model.Hold;
import dev.stoker.model.Inventory;
import dev.stoker.model.Needs;
import dev.stoker.model.Reading;
import dev.stoker.model.Text;
import dev.stoker.model.Waiter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Snapshot in, plan out. Other agents' waiters take their turn in the plan, and their agents start them. */
public final class Planner {
    private final Snapshot snapshot;
    private final Map<String, Card> cards = new HashMap<>();
    private final Set<String> ownDevices = new HashSet<>();
    private final List<Occupant> undisturbed;
    private final HostLedger host;
    private final Line line;
    private final Plan plan =
            new Plan(new ArrayList<>(), new LinkedHashSet<>(), new LinkedHashSet<>(), new LinkedHashMap<>());
    private boolean allowancePromised;

    private record Blocked(Device device, Obstacle obstacle) {}

    private Planner(Snapshot snapshot) {
        this.snapshot = snapshot;
        host = new HostLedger(snapshot.host());
        line = new Line(snapshot.demands());
        undisturbed = new ArrayList<>(snapshot.occupants());
    }

    public static Plan plan(Snapshot snapshot) {
        Planner planner = new Planner(snapshot);
        snapshot.occupants().forEach(planner::book);
        for (Line.Entry entry = planner.line.next(); entry != null; entry = planner.line.next()) {
            planner.serve(entry);
        }
        return planner.plan;
    }

    /** The devices that could ever run a task with these needs. */
    public static List<Device> suitable(List<Device> devices, Needs needs, Inventory inventory) {
        return devices.stream()
                .filter(device -> needs.model().isEmpty() || device.isModel(needs.model()))
                .filter(device -> needs.deviceCount() == 1 || device.kind() != Device.Kind.MIG)
                .filter(device -> {
                    Reading.Memory memory = inventory.reading(device.key()).memory();
                    return memory == null || needs.vram() <= memory.total();
                })
                .toList();
    }

    /** The waiters in the order in which each would get its next task started. */
    public static List<Waiter> inLine(List<Waiter> waiters, List<Hold> holds, Inventory inventory) {
        List<Demand> demands = waiters.stream().map(Demand::foreign).toList();
        Snapshot.Host host = new Snapshot.Host(List.of(), 0, 0);
        Planner planner = new Planner(new Snapshot(Map.of(), inventory, List.of(), demands, Map.of(), host, 0));
        holds.forEach(hold -> planner.book(Occupant.foreign(hold)));
        List<Waiter> ordered = new ArrayList<>();
        for (Line.Entry entry = planner.line.next(); entry != null; entry = planner.line.next()) {
            ordered.add(entry.demand().waiter());
            planner.line.drop(entry);
        }
        return ordered;
    }

    /** Whether the readings of a device without holds let a task start there. */
    public static boolean isUsable(Device device, Reading reading) {
        return reading.fault() == null && new Card(device, reading).outsider() == null;
    }

    private void serve(Line.Entry entry) {
        Demand demand = entry.demand();
        boolean atLimit = demand.parallel() > 0 && entry.running() >= demand.parallel();
        WaitReason reason = atLimit
                ? new WaitReason.AtLimit("the job runs " + Text.count(demand.parallel(), "task") + " at a time (-j)")
                : place(demand);
        if (reason != null && demand.job() != Demand.FOREIGN) {
            plan.waits().putIfAbsent(demand.job(), reason);
        }
        if (reason == null || reason instanceof WaitReason.Preempting) {
            line.served(entry, snapshot.now());
        } else {
            line.drop(entry);
        }
    }

    private @Nullable WaitReason place(Demand demand) {
        int needed = demand.needs().deviceCount();
        List<String> keys = demand.waiter().devices();
        if (keys.size() < needed) {
            return new WaitReason.TooFewDevices(needed, keys.size());
        }
        Map<String, String> setAside = snapshot.setAside().getOrDefault(demand.job(), Map.of());
        List<Card> open = new ArrayList<>();
        List<Card> freeInTime = new ArrayList<>();
        List<Blocked> blocked = new ArrayList<>();
        for (String key : keys) {
            Card card = card(key);
            String fault = setAside.get(key);
            Obstacle obstacle =
                    fault != null ? new Obstacle(Obstacle.Kind.FAULTY, fault) : card.obstacle(demand, snapshot.now());
            if (obstacle == null) {
                open.add(card);
            } else {
                blocked.add(new Blocked(card.device(), obstacle));
            }
            if (!card.isPromised() && (obstacle == null || !obstacle.kind().isLasting())) {
                freeInTime.add(card);
            }
        }
        if (open.size() < needed) {
            if (preempt(demand, freeInTime, open)) {
                return new WaitReason.Preempting();
            }
            promise(demand, freeInTime);
            return taken(needed, blocked);
        }
        WaitReason lack = host.lack(demand);
        if (lack != null) {
            preemptForHost(demand);
            pauseForCpuSlot(demand);
            // Otherwise it could lack devices and cores by turns, for ever.
            promise(demand, freeInTime);
            freeInTime.stream().filter(Card::isPromised).forEach(Card::admitReturning);
            return lack;
        }
        List<Card> chosen = Picker.pick(open, demand.needs());
        if (demand.job() != Demand.FOREIGN && needed > 0) {
            if (allowancePromised || exceedsAllowance(chosen)) {
                List<Card> held = onlyOwn(open);
                if (allowancePromised || held.size() < needed) {
                    return awaitAllowance(demand, freeInTime, open);
                }
                chosen = Picker.pick(held, demand.needs());
            }
            if (demand.needs().packs()
                    && chosen.stream().allMatch(card -> card.occupants().isEmpty())
                    && freeInTime.stream().anyMatch(Card::isAboutToHaveRoom)) {
                // A moment's wait keeps a whole device free.
                return taken(needed, blocked);
            }
        }
        grant(demand, chosen);
        return null;
    }

    private static WaitReason taken(int needed, List<Blocked> blocked) {
        Map<Obstacle, List<String>> obstacles = new LinkedHashMap<>();
        for (Blocked each : blocked) {
            obstacles.computeIfAbsent(each.obstacle, _ -> new ArrayList<>()).add(each.device.id());
        }
        return new WaitReason.DevicesTaken(needed, obstacles);
    }

    private boolean exceedsAllowance(List<Card> chosen) {
        int added = chosen.size() - onlyOwn(chosen).size();
        return added > 0 && ownDevices.size() + added > snapshot.host().mostDevices();
    }

    private List<Card> onlyOwn(List<Card> some) {
        return some.stream()
                .filter(card -> ownDevices.contains(card.device().key()))
                .toList();
    }

    /** What comes free under {@code --max-gpus} is kept from those behind, as a device would be. */
    private WaitReason awaitAllowance(Demand demand, List<Card> freeInTime, List<Card> open) {
        int most = snapshot.host().mostDevices();
        if (preempt(demand, onlyOwn(freeInTime), open)) {
            return new WaitReason.Preempting();
        }
        allowancePromised |= demand.needs().deviceCount() <= most;
        return new WaitReason.AtLimit("the agent holds at most " + Text.count(most, "device") + " (--max-gpus)");
    }

    private void grant(Demand demand, List<Card> chosen) {
        Needs needs = demand.needs();
        boolean own = demand.job() != Demand.FOREIGN;
        List<Device> devices = chosen.stream().map(Card::device).toList();
        boolean exclusive = chosen.stream().anyMatch(card -> card.isExclusiveFor(demand))
                && chosen.stream().allMatch(card -> card.occupants().isEmpty());
        int share = needs.isShare() ? needs.thousandths() : 0;
        Booking booking = new Booking(
                devices.stream().map(Device::key).toList(),
                exclusive ? Needs.WHOLE : share,
                exclusive ? 0 : Math.max(0, needs.vram()),
                needs.cpus() == 0 ? List.of() : Picker.cores(host.freeCores(), devices, needs.cpus()),
                needs.memory());
        long until = demand.longest() == 0 ? 0 : snapshot.now() + demand.longest();
        Hold hold = new Hold(demand.waiter().party(), booking, List.of(), snapshot.now(), until, Hold.UNMARKED, 0);
        book(new Occupant(hold, own, 0, Occupant.NEVER_YIELDS, false, demand.cpuSlots() > 0));
        if (own) {
            plan.placements().add(new Plan.Placement(demand.job(), devices, booking));
        }
    }

    /** Keeps for a blocked demand the devices that will be free first, so that smaller tasks cannot starve it. */
    private void promise(Demand demand, List<Card> freeInTime) {
        int needed = demand.needs().deviceCount();
        boolean overCap =
                demand.job() != Demand.FOREIGN && needed > snapshot.host().mostDevices();
        if (freeInTime.size() < needed || overCap) {
            return;
        }
        List<Card> soonest = freeInTime.stream()
                .sorted(Comparator.comparingLong(Card::freeAt).thenComparingInt(Card::load))
                .limit(needed)
                .toList();
        soonest.forEach(
                card -> card.promise(demand.waiter().party(), soonest.getLast().freeAt()));
    }

    /** Makes room only if all the devices that the task needs can be had that way. */
    private boolean preempt(Demand demand, List<Card> freeInTime, List<Card> open) {
        if (snapshot.occupants().stream()
                .noneMatch(occupant -> occupant.yieldsTo(demand.waiter()) || pauses(occupant, demand))) {
            return false;
        }
        Map<Card, List<Occupant>> victims = new LinkedHashMap<>();
        for (Card card : freeInTime) {
            List<Occupant> staying = new ArrayList<>(card.occupants());
            staying.removeIf(occupant -> occupant.leaving() || isEvicted(occupant));
            List<Occupant> evicted = new ArrayList<>();
            for (Occupant occupant : yielding(staying, demand)) {
                if (!card.fitsBeside(staying, demand)) {
                    staying.remove(occupant);
                    evicted.add(occupant);
                }
            }
            boolean gains = staying.size() < card.occupants().size();
            if (open.contains(card) || (gains && card.fitsBeside(staying, demand))) {
                victims.put(card, evicted);
            }
        }
        if (victims.size() < demand.needs().deviceCount()) {
            return false;
        }
        victims.entrySet().stream()
                .sorted(Comparator.comparingInt(entry -> entry.getValue().size()))
                .limit(demand.needs().deviceCount())
                .forEach(entry -> {
                    entry.getKey().promise(demand.waiter().party(), Card.UNKNOWN_END);
                    entry.getValue()
                            .forEach(victim ->
                                    (pauses(victim, demand) ? plan.paused() : plan.preempted()).add(victim.attempt()));
                });
        return true;
    }

    /** One task at a time gives up its CPU slot, cores or host memory, until the demand fits. */
    private void preemptForHost(Demand demand) {
        HostLedger emptied = new HostLedger(snapshot.host());
        undisturbed.stream()
                .filter(occupant -> !occupant.yieldsTo(demand.waiter()))
                .forEach(emptied::add);
        if (emptied.lack(demand) != null || undisturbed.stream().anyMatch(Occupant::leaving)) {
            return;
        }
        Needs needs = demand.needs();
        yielding(undisturbed, demand).stream()
                .filter(occupant -> occupant.yieldsTo(demand.waiter()) && !pausesForSlot(occupant, demand))
                .filter(occupant -> (demand.cpuSlots() > 0 && occupant.takesCpuSlot())
                        || (needs.cpus() > 0 && !occupant.booking().cpus().isEmpty())
                        || (needs.memory() > 0 && occupant.booking().memory() > 0))
                .findFirst()
                .ifPresent(victim -> {
                    undisturbed.remove(victim);
                    plan.preempted().add(victim.attempt());
                });
    }

    /** A paused task keeps its cores and its host memory, so its CPU slot is all that it can give. */
    private void pauseForCpuSlot(Demand demand) {
        if (demand.cpuSlots() == 0
                || undisturbed.stream().anyMatch(Occupant::leaving)
                || undisturbed.stream()
                                .filter(occupant -> occupant.takesCpuSlot() && !pausesForSlot(occupant, demand))
                                .count()
                        >= demand.cpuSlots()) {
            return;
        }
        yielding(undisturbed, demand).stream()
                .filter(occupant -> pausesForSlot(occupant, demand))
                .findFirst()
                .ifPresent(victim -> {
                    undisturbed.remove(victim);
                    plan.paused().add(victim.attempt());
                });
    }

    private boolean pausesForSlot(Occupant occupant, Demand demand) {
        return demand.cpuSlots() > 0 && occupant.takesCpuSlot() && pauses(occupant, demand);
    }

    /** A pause is no use if the demand would then lack cores, or the host memory that the pause takes. */
    private boolean pauses(Occupant occupant, Demand demand) {
        return occupant.pausesFor(demand.waiter())
                && host.fits(
                        demand.needs(),
                        occupant.booking().devices().stream()
                                .mapToLong(key -> card(key).usedMemory())
                                .sum());
    }

    private boolean isEvicted(Occupant occupant) {
        return plan.preempted().contains(occupant.attempt()) || plan.paused().contains(occupant.attempt());
    }

    /** The lowest priority first, and among equals the youngest, which loses least. */
    private List<Occupant> yielding(List<Occupant> occupants, Demand demand) {
        return occupants.stream()
                .filter(occupant -> occupant.yieldsTo(demand.waiter()) || pauses(occupant, demand))
                .sorted(Comparator.comparingInt(Occupant::givesWayAbove)
                        .thenComparingLong(occupant -> -occupant.hold().since()))
                .toList();
    }

    private void book(Occupant occupant) {
        host.add(occupant);
        for (String key : occupant.booking().devices()) {
            Card card = card(key);
            card.add(occupant);
            line.countHeld(occupant.hold().party().user(), card.load(occupant.booking()));
            if (occupant.own()) {
                ownDevices.add(key);
            }
        }
    }

    private Card card(String key) {
        return cards.computeIfAbsent(key, _ -> {
            Device device = snapshot.devices().get(key);
            return new Card(
                    device != null ? device : new Device(Device.Kind.OPAQUE, key, key, "", List.of(), Map.of()),
                    snapshot.inventory().reading(key));
        });
    }
}

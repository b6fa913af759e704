package dev.stoker.plan;

import dev.stoker.model.Booking;
import dev.stoker.model.Device;
import dev.stoker.model.Hold;
import dev.stoker.model.Needs;
import dev.stoker.model.Party;
import dev.stoker.model.Reading;
import dev.stoker.model.Units;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One device while a plan is being made. */
final class Card {
    static final long UNKNOWN_END = Long.MAX_VALUE;

    private static final long SMALLEST_CONTEXT = 200 * Units.MIB;
    private static final long NEGLIGIBLE_UTILISATION = 10;
    private static final long FULL_UTILISATION = 85;
    private static final long SHORTEST_SETTLING = 150;
    private static final long LONGEST_SETTLING = 30 * Units.SECOND;

    private final Device device;
    private final Reading reading;
    private final List<Occupant> occupants = new ArrayList<>();
    private @Nullable Hold reservation;
    private @Nullable Obstacle promise;
    private long promisedFrom;
    private boolean admitsReturning;

    Card(Device device, Reading reading) {
        this.device = device;
        this.reading = reading;
    }

    Device device() {
        return device;
    }

    List<Occupant> occupants() {
        return occupants;
    }

    void add(Occupant occupant) {
        if (occupant.hold().isReservation()) {
            reservation = occupant.hold();
        } else {
            occupants.add(occupant);
        }
    }

    /** Keeps later demands off, except those that will be gone by {@code from}. */
    void promise(Party party, long from) {
        promise = new Obstacle(Obstacle.Kind.PROMISED, describe(party));
        promisedFrom = from;
    }

    /** The demand that it is kept for lacks cores or host memory, which a paused task keeps until it has returned. */
    void admitReturning() {
        admitsReturning = true;
    }

    long usedMemory() {
        return reading.memory() == null ? 0 : reading.memory().used();
    }

    boolean isPromised() {
        return promise != null;
    }

    /** Whether some tasks share it, and the room of one that has ended waits only for a reading. */
    boolean isAboutToHaveRoom() {
        return occupants.size() > 1 && occupants.stream().anyMatch(Occupant::hasLeft);
    }

    /** When its tasks will all have reached their time limits. */
    long freeAt() {
        long latest = 0;
        for (Occupant occupant : occupants) {
            latest = Math.max(
                    latest,
                    occupant.hold().until() == 0 ? UNKNOWN_END : occupant.hold().until());
        }
        return latest;
    }

    long freeMemory() {
        return reading.memory() == null ? 0 : reading.memory().free();
    }

    /** The thousandths of the device that a booking takes. */
    int load(Booking booking) {
        long capacity = capacity();
        return capacity == 0 ? booking.thousandths() : (int) (booked(booking) * Needs.WHOLE / capacity);
    }

    int load() {
        return occupants.stream().mapToInt(occupant -> load(occupant.booking())).sum();
    }

    /** Whether the demand's task would have the device to itself. */
    boolean isExclusiveFor(Demand demand) {
        if (reading.exclusive() && !demand.sharing().mps()) {
            return true;
        }
        Needs needs = demand.needs();
        boolean measured = capacity() > 0;
        return needs.isShare()
                ? device.hasDriver() && !measured
                : needs.vram() <= 0 || !measured || needs.vram() >= capacity();
    }

    @Nullable
    Obstacle obstacle(Demand demand, long now) {
        Obstacle lasting = lastingObstacle(demand);
        if (lasting != null) {
            return lasting;
        }
        if (!fitsBeside(occupants, demand)) {
            return crowd(demand);
        }
        boolean fillsGap =
                demand.longest() > 0 && promisedFrom != UNKNOWN_END && now + demand.longest() <= promisedFrom;
        if (promise != null && !fillsGap && !(admitsReturning && Demand.isReturning(demand.job()))) {
            return promise;
        }
        if (!isExclusiveFor(demand) && lacksMemory(demand.needs())) {
            return Obstacle.of(Obstacle.Kind.NO_ROOM);
        }
        return demand.sharing().paced() && !occupants.isEmpty() ? pace(demand, now) : null;
    }

    /** Goes by bookings and by how many processes the device admits. */
    boolean fitsBeside(List<Occupant> others, Demand demand) {
        if (others.isEmpty()) {
            return true;
        }
        if (isExclusiveFor(demand) || !admitsProcessBeside(others) || isMpsFull(others, demand)) {
            return false;
        }
        Needs needs = demand.needs();
        long shares = needs.isShare() ? needs.thousandths() : 0;
        long memory = wanted(needs);
        for (Occupant other : others) {
            if (other.booking().isExclusive()
                    || (other.booking().vram() > 0 && capacity() == 0 && device.hasDriver())) {
                return false;
            }
            shares += other.booking().thousandths();
            memory += booked(other.booking());
        }
        return shares <= Needs.WHOLE && (capacity() == 0 || memory <= capacity());
    }

    /** Whether its occupants' bookings do not all fit. */
    boolean isOverbooked() {
        List<Booking> bookings = occupants.stream().map(Occupant::booking).toList();
        boolean unmeasured = capacity() == 0 && device.hasDriver();
        return bookings.size() > 1
                && (reading.exclusive()
                        || unmeasured
                        || bookings.stream().anyMatch(Booking::isExclusive)
                        || bookings.stream().mapToLong(Booking::thousandths).sum() > Needs.WHOLE
                        || (capacity() > 0
                                && bookings.stream().mapToLong(this::booked).sum() > capacity()));
    }

    /** In exclusive-process mode the one process can be an MPS server, but another agent may use another server. */
    private boolean admitsProcessBeside(List<Occupant> others) {
        return !reading.exclusive()
                || (reading.hasMpsServer() && others.stream().allMatch(Occupant::own));
    }

    private static boolean isMpsFull(List<Occupant> others, Demand demand) {
        return demand.sharing().mps() && others.size() >= Sharing.MOST_TASKS;
    }

    private @Nullable Obstacle lastingObstacle(Demand demand) {
        if (reading.fault() != null) {
            return new Obstacle(Obstacle.Kind.FAULTY, reading.fault());
        }
        String user = demand.waiter().party().user();
        if (reservation != null
                && !(demand.named() && reservation.party().user().equals(user))) {
            String hint = reservation.party().user().equals(user) ? "; name it with --gpus to use it" : "";
            return new Obstacle(Obstacle.Kind.RESERVED, describe(reservation.party()) + hint);
        }
        return demand.needs().ignoreOutsiders() ? null : outsider();
    }

    /** In a container the driver's pids may be the host's, or missing, so memory in use is the evidence that counts. */
    @Nullable
    Obstacle outsider() {
        Reading.Memory memory = reading.memory();
        if (memory == null && reading.processes().isEmpty()) {
            return null;
        }
        Long utilisation = reading.utilisation();
        boolean filled = memory != null && memory.used() >= Reading.NEGLIGIBLE_MEMORY;
        boolean working = memory == null || (utilisation != null && utilisation >= NEGLIGIBLE_UTILISATION);
        boolean tasksSeen = occupants.stream()
                .allMatch(occupant -> reading.memoryOf(occupant.hold().mark()) > 0);
        for (Reading.GpuProcess process : reading.processes()) {
            boolean counts = occupants.isEmpty() ? filled || working : process.isLarge() && tasksSeen;
            if (process.mark() == 0 && !process.isMpsServer() && counts) {
                String who = process.user() == null ? "" : process.user() + "'s " + process.name() + ", ";
                return new Obstacle(Obstacle.Kind.OUTSIDER, who + "pid " + process.pid());
            }
        }
        if (memory == null || !occupants.isEmpty()) {
            return null;
        }
        if (filled) {
            return new Obstacle(Obstacle.Kind.MEMORY_NOT_BACK, Units.size(memory.used()));
        }
        return utilisation != null && utilisation >= FULL_UTILISATION && memory.used() >= SMALLEST_CONTEXT
                ? new Obstacle(Obstacle.Kind.OUTSIDER, "the GPU is fully in use")
                : null;
    }

    private Obstacle crowd(Demand demand) {
        for (Occupant occupant : occupants) {
            if (!occupant.own()) {
                return new Obstacle(Obstacle.Kind.HELD, describe(occupant.hold().party()));
            }
        }
        Needs needs = demand.needs();
        if (needs.packs() && reading.exclusive() && !(demand.sharing().mps() && reading.hasMpsServer())) {
            return Obstacle.of(Obstacle.Kind.ONE_PROCESS);
        }
        if (isMpsFull(occupants, demand)) {
            return Obstacle.of(Obstacle.Kind.MPS_FULL);
        }
        // The first task keeps the whole device if its ramp has found no room for a second.
        Sharing.Level level = demand.sharing().level(device.key());
        if (level.tasks() == 1 && level.bound() != Obstacle.Kind.SETTLING && siblings(demand) > 0) {
            return Obstacle.of(level.bound());
        }
        boolean unmeasured = needs.packs() && device.hasDriver() && capacity() == 0;
        return Obstacle.of(unmeasured ? Obstacle.Kind.UNMEASURED : Obstacle.Kind.BUSY);
    }

    /** Memory counts as the larger of booked and observed, task by task where the driver tells them apart. */
    private boolean lacksMemory(Needs needs) {
        Reading.Memory memory = reading.memory();
        // Waiting could not give a task more than an idle card has.
        if (memory == null || (occupants.isEmpty() && memory.used() < Reading.NEGLIGIBLE_MEMORY)) {
            return false;
        }
        long committed = 0;
        for (Reading.GpuProcess process : reading.processes()) {
            if (process.mark() == 0 && process.user() != null && process.isLarge()) {
                committed += Objects.requireNonNull(process.memory());
            }
        }
        for (Occupant occupant : occupants) {
            committed += Math.max(
                    booked(occupant.booking()), reading.memoryOf(occupant.hold().mark()));
        }
        // A share is a part of the card, not a size, so a desktop must not keep out a task that asks for most of it.
        long observed = needs.vram() <= 0 && memory.used() < Reading.NEGLIGIBLE_MEMORY ? 0 : memory.used();
        return Math.max(committed, observed) + wanted(needs) > memory.capacity();
    }

    private @Nullable Obstacle pace(Demand demand, long now) {
        Reading.Memory memory = reading.memory();
        if (reading.utilisation() == null || memory == null) {
            return Obstacle.of(Obstacle.Kind.UNMEASURED);
        }
        long siblings = siblings(demand);
        if (siblings == 0) {
            return amongStrangers(demand, memory, now);
        }
        Sharing.Level level = demand.sharing().level(device.key());
        return siblings < level.tasks() ? null : Obstacle.of(level.bound());
    }

    /** How many of the job's tasks are here. */
    private long siblings(Demand demand) {
        return occupants.stream()
                .filter(occupant -> occupant.own()
                        && occupant.hold().party().equals(demand.waiter().party()))
                .count();
    }

    /** A job's first task joins other jobs' tasks only when the last of them shows in the readings, and they leave room. */
    private @Nullable Obstacle amongStrangers(Demand demand, Reading.Memory memory, long now) {
        Hold newest = Collections.max(
                        occupants,
                        Comparator.comparingLong(occupant -> occupant.hold().since()))
                .hold();
        long half = booked(newest.booking()) / 2;
        long expected = occupants.stream()
                .mapToLong(occupant -> Headroom.without(booked(occupant.booking())))
                .sum();
        boolean arrived = reading.memoryOf(newest.mark()) >= half || memory.used() >= expected - half;
        long age = now - newest.since();
        if (age < SHORTEST_SETTLING || (!arrived && age < LONGEST_SETTLING)) {
            return Obstacle.of(Obstacle.Kind.SETTLING);
        }
        Load load = Load.of(occupants.size(), reading);
        boolean full =
                occupants.size() == 1 ? load.fillsCardAlone(demand.sharing().mps()) : load.fillsCard();
        return full ? Obstacle.of(Obstacle.Kind.SATURATED) : null;
    }

    private long wanted(Needs needs) {
        return Math.max(needs.vram(), needs.isShare() ? capacity() * needs.thousandths() / Needs.WHOLE : 0);
    }

    private long booked(Booking booking) {
        return Math.max(booking.vram(), capacity() * booking.thousandths() / Needs.WHOLE);
    }

    private long capacity() {
        return reading.memory() == null ? 0 : reading.memory().capacity();
    }

    private static String describe(Party party) {
        return party.user() + (party.purpose().isEmpty() ? "" : " (" + party.purpose() + ")");
    }
}

package dev.stoker.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Booking;
import dev.stoker.model.Device;
import dev.stoker.model.Hold;
import dev.stoker.model.Inventory;
import dev.stoker.model.Needs;
import dev.stoker.model.Party;
import dev.stoker.model.Reading;
import dev.stoker.model.Units;
import dev.stoker.model.Waiter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlannerTest {
    private static final long NOW = 1_000_000;
    private static final long GIB = Units.GIB;
    private static final Needs ONE = Needs.ONE_DEVICE;
    private static final Reading.GpuProcess MPS_SERVER =
            new Reading.GpuProcess(9, 66 * Units.MIB, 0, "ann", "nvidia-cuda-mps");

    private final Map<Device, Reading> gpus = new LinkedHashMap<>();
    private final List<Occupant> occupants = new ArrayList<>();
    private final List<Demand> demands = new ArrayList<>();
    private int mostDevices = Integer.MAX_VALUE;

    @Test
    void whoHoldsLeastGoesFirstWhateverThePriorities() {
        idle(4);
        running("ann", 0, 1000, 0, Occupant.NEVER_YIELDS);
        wants("ann", ONE, 9, 9);
        wants("bob", ONE, 9, 0);

        assertThat(placed()).containsExactly("2@1", "1@2", "2@3");
    }

    @Test
    void urgencyThenPriorityThenTurnsOrderJobs() {
        idle(5);
        wants("ann", ONE, 9, 0);
        wants("ann", ONE, 9, 0);
        wants("ann", ONE, 1, 5);
        demands.add(new Demand(
                4,
                new Waiter(new Party("bob", "", true), ONE, keys(), 2, new Waiter.Rank(0, 0, NOW, NOW)),
                0,
                0,
                0,
                false,
                Sharing.BY_BOOKINGS));

        assertThat(placed()).containsExactly("4@0", "4@1", "3@2", "1@3", "2@4");
    }

    @Test
    void devicesAreKeptForALargeTaskExceptFromWhatEndsInTime() {
        idle(2);
        running("ann", 0, 1000, NOW + 100, Occupant.NEVER_YIELDS);
        wants("ann", ONE.withThousandths(2000), 1, 0);
        Waiter small = wants("ann", ONE, 1, 0);
        assertThat(why(2)).contains("device 1: kept for ann");

        demands.set(1, new Demand(2, small, 0, 0, 100, false, Sharing.BY_BOOKINGS));
        assertThat(placed()).containsExactly("2@1");
    }

    @Test
    void aTaskThatLacksCoresKeepsItsDeviceAndTheCores() {
        idle(1);
        wants("ann", new Needs(0, 0, 3, 0, "", false), 1, 0);
        wants("ann", new Needs(1000, 0, 4, 0, "", false), 1, 0);
        wants("ann", ONE, 1, 0);
        wants("ann", new Needs(0, 0, 1, 0, "", false), 1, 0);

        assertThat(placed()).containsExactly("1@");
        assertThat(why(2)).contains("cores (--cpus)");
    }

    @Test
    void hostMemoryAndTheNumberOfDevicesAreLimits() {
        idle(4);
        wants("ann", new Needs(1000, 0, 0, 40 * GIB, "", false), 2, 0);
        wants("ann", ONE.withThousandths(5000), 1, 0);

        assertThat(placed()).containsExactly("1@0");
        assertThat(why(1)).contains("--mem");
        assertThat(why(2)).contains("needs 5 devices");
    }

    @Test
    void smallTasksCannotStarveALargeOneUnderMaxGpus() {
        idle(4);
        mostDevices = 2;
        running("ann", 0, 1000, 0, Occupant.NEVER_YIELDS);
        wants("ann", ONE.withThousandths(2000), 1, 0);
        wants("ann", ONE, 1, 0);

        assertThat(placed()).isEmpty();
        assertThat(why(2)).contains("--max-gpus");
    }

    @Test
    void onlyTheOwnersHigherPriorityPreempts() {
        idle(1);
        running("ann", 0, 1000, 0, 0);
        wants("bob", ONE, 1, 9);
        assertThat(plan().preempted()).isEmpty();

        demands.clear();
        wants("ann", ONE, 1, 1);
        assertThat(plan().preempted()).containsExactly(1L);
        assertThat(why(1)).contains("making way");
    }

    @Test
    void packingWaitsForAReadingRatherThanOpenAWholeDevice() {
        idle(2);
        running("ann", 1, 500, 0, Occupant.NEVER_YIELDS);
        wants("ann", ONE.withThousandths(500), 1, 0);
        assertThat(placed()).containsExactly("1@1");

        occupants.add(Occupant.left(hold("ann", 1, 1000, NOW)));
        assertThat(placed()).isEmpty();
    }

    @Test
    void severalDevicesAreTheClosestOnes() {
        idle(1);
        add(Map.of("GPU-2", 0), reading(0, 0));
        add(Map.of("GPU-1", 0), reading(0, 0));
        wants("ann", ONE.withThousandths(2000), 1, 0);

        assertThat(placed()).containsExactly("1@1,2");
    }

    @Test
    void anOutsidersMemoryIsAddedToWhatIsBooked() {
        add(Map.of(), reading(40 * GIB, 50, new Reading.GpuProcess(7, 40 * GIB, 0, "eve", "python")));
        wants("ann", new Needs(1000, 30 * GIB, 0, 0, "", true), 2, 0);

        assertThat(placed()).containsExactly("1@0");
        assertThat(why(1)).contains("too little memory");
    }

    @Test
    void aDesktopKeepsNobodyOutButAHiddenBusyProcessDoes() {
        add(Map.of(), reading(GIB / 2, 100));
        add(Map.of(), reading(GIB / 2, 5));
        wants("ann", ONE.withVram(80 * GIB - 1), 2, 0);

        assertThat(placed()).containsExactly("1@1");
        assertThat(why(1)).contains("device 0: an outsider");
    }

    @Test
    void pacedTasksFillTheLevelOfEachDeviceAtOnceWhateverItsUtilisation() {
        add(Map.of(), reading(20 * GIB, 100));
        idle(1);
        running("ann", 0, 250, 0, Occupant.NEVER_YIELDS);
        wantsToShare(
                "ann",
                ONE.withVram(GIB),
                new Sharing(false, true, Map.of("GPU-0", new Sharing.Level(4, Obstacle.Kind.SATURATED))));

        assertThat(placed()).containsExactly("1@0", "1@0", "1@0", "1@1");
        assertThat(why(1)).contains("0: more tasks would get no more work", "1: the tasks added last");
    }

    @Test
    void aPacedJobJoinsOtherJobsWithOneTaskAndOnlyWhereTheyLeaveRoom() {
        add(Map.of(), reading(20 * GIB, 95));
        add(Map.of(), reading(20 * GIB, 20));
        running("bob", 0, 250, 0, Occupant.NEVER_YIELDS);
        running("bob", 1, 250, 0, Occupant.NEVER_YIELDS);
        wantsToShare("ann", ONE.withVram(10 * GIB), new Sharing(false, true, Map.of()));

        assertThat(placed()).containsExactly("1@1");
        assertThat(why(1)).contains("0: more tasks would get no more work", "1: the tasks added last");
    }

    @ParameterizedTest
    @CsvSource({
        "false, false, 1, exclusive-process",
        "false, true, 1, exclusive-process",
        "true, false, 1, exclusive-process",
        "true, true, 48, no more clients"
    })
    void aCardInExclusiveProcessModeIsSharedOnlyByTheClientsOfAServer(boolean mps, boolean up, int tasks, String why) {
        Reading idle = up ? reading(0, 0, MPS_SERVER) : reading(0, 0);
        add(Map.of(), new Reading(idle.memory(), 0L, null, null, null, idle.processes(), null, true));
        wantsToShare("ann", ONE.withVram(GIB), new Sharing(mps, false, Map.of()));

        assertThat(plan().placements())
                .hasSize(tasks)
                .allMatch(place -> place.booking().isExclusive() != mps);
        assertThat(why(1)).contains(why);
    }

    @Test
    void anMpsServerIsNoOutsiderWhileUtilisationStillShowsItsLastClient() {
        add(Map.of(), reading(76 * Units.MIB, 95, MPS_SERVER));
        wants("ann", ONE, 1, 0);

        assertThat(placed()).containsExactly("1@0");
    }

    @Test
    void aGpuThatTheDriverNoLongerListsIsNotGivenOut() {
        idle(1);
        demands.add(new Demand(
                1,
                new Waiter(new Party("ann", "", false), ONE, List.of("gpu:0"), 1, new Waiter.Rank(0, 0, 0, 0)),
                0,
                0,
                0,
                false,
                Sharing.BY_BOOKINGS));

        assertThat(why(1)).contains("no longer lists it");
    }

    @Property(seed = "4711", tries = 300)
    void nothingIsBookedBeyondItsCapacity(@ForAll long seed) {
        Random random = new Random(seed);
        gpus.clear();
        occupants.clear();
        idle(1 + random.nextInt(4));
        for (int round = 0; round < 6; round++) {
            demands.clear();
            occupants.removeIf(unused -> random.nextInt(3) == 0);
            for (int job = 0; job < 4; job++) {
                int share = List.of(0, 100, 250, 600, 1000, 1000, 2000).get(random.nextInt(7));
                long vram = share > 0 && random.nextBoolean() ? random.nextInt(81) * GIB : 0;
                wants(
                        "user" + random.nextInt(3),
                        new Needs(share, vram, random.nextInt(2), random.nextInt(9) * GIB, "", random.nextBoolean()),
                        1 + random.nextInt(5),
                        random.nextInt(2));
            }
            plan().placements()
                    .forEach(place -> occupants.add(Occupant.foreign(
                            new Hold(new Party("user0", "", false), place.booking(), List.of(), NOW, 0, 5, 0))));
            List<Booking> all = occupants.stream().map(Occupant::booking).toList();
            assertThat(all.stream().flatMap(booking -> booking.cpus().stream())).doesNotHaveDuplicates();
            assertThat(all.stream().mapToLong(Booking::memory).sum()).isLessThanOrEqualTo(64 * GIB);
            for (String key : keys()) {
                assertThat(all.stream()
                                .filter(booking -> booking.devices().contains(key))
                                .mapToLong(booking -> Math.max(booking.vram(), 80 * GIB * booking.thousandths() / 1000))
                                .sum())
                        .isLessThanOrEqualTo(80 * GIB);
            }
        }
    }

    private static Reading reading(long used, long utilisation, Reading.GpuProcess... processes) {
        return new Reading(
                new Reading.Memory(80 * GIB, used, 80 * GIB - used), utilisation, null, null, List.of(processes), null);
    }

    private static Hold hold(String user, int gpu, int thousandths, long until) {
        return new Hold(
                new Party(user, "", false),
                new Booking(List.of("GPU-" + gpu), thousandths, 0, List.of(), 0),
                List.of(),
                0,
                until,
                5,
                0);
    }

    private void idle(int count) {
        IntStream.range(0, count).forEach(unused -> add(Map.of(), reading(0, 0)));
    }

    private void add(Map<String, Integer> distances, Reading reading) {
        gpus.put(
                new Device(Device.Kind.NVIDIA, "GPU-" + gpus.size(), "" + gpus.size(), "", List.of(), distances),
                reading);
    }

    private void running(String user, int gpu, int thousandths, long until, int yieldsAbove) {
        occupants.add(new Occupant(
                hold(user, gpu, thousandths, until), true, occupants.size() + 1L, yieldsAbove, false, false));
    }

    /** Jobs count from 1, oldest first. */
    private Waiter wants(String user, Needs needs, int tasks, int priority) {
        Waiter waiter = new Waiter(
                new Party(user, "", false), needs, keys(), tasks, new Waiter.Rank(priority, 0, demands.size(), 0));
        demands.add(new Demand(demands.size() + 1L, waiter, 0, 0, 0, false, Sharing.BY_BOOKINGS));
        return waiter;
    }

    private void wantsToShare(String user, Needs needs, Sharing sharing) {
        Waiter waiter = wants(user, needs, 99, 0);
        demands.set(demands.size() - 1, new Demand(demands.size(), waiter, 0, 0, 0, false, sharing));
    }

    private List<String> keys() {
        return gpus.keySet().stream().map(Device::key).toList();
    }

    private Plan plan() {
        Map<String, Device> devices = gpus.keySet().stream().collect(Collectors.toMap(Device::key, device -> device));
        Snapshot.Host host = new Snapshot.Host(List.of(0, 1, 2, 3), 64 * GIB, mostDevices);
        return Planner.plan(new Snapshot(devices, Inventory.of(gpus), occupants, demands, Map.of(), host, NOW));
    }

    /** JOB@DEVICES for each placement. */
    private List<String> placed() {
        return plan().placements().stream()
                .map(place -> place.job() + "@" + Inventory.ids(place.devices()))
                .toList();
    }

    private String why(long job) {
        return Objects.requireNonNull(plan().waits().get(job)).describe();
    }
}

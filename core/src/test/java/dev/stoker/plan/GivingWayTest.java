package dev.stoker.plan;

import static dev.stoker.model.Units.GIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Booking;
import dev.stoker.model.Device;
import dev.stoker.model.Hold;
import dev.stoker.model.Inventory;
import dev.stoker.model.Needs;
import dev.stoker.model.Party;
import dev.stoker.model.Reading;
import dev.stoker.model.Waiter;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which tasks the planner pauses, on one GPU of a host with 64 GiB. */
class GivingWayTest {
    private static final Device GPU = new Device(Device.Kind.NVIDIA, "GPU-0", "0", "", List.of(), Map.of());
    private static final Party OWNER = new Party("owner", "", false);
    private static final Party URGENT = new Party("colleague", "", true);
    private static final long ATTEMPT = 7;
    private static final Booking WHOLE = new Booking(List.of(GPU.key()), Needs.WHOLE, 0, List.of(), 0);

    @ParameterizedTest
    @CsvSource({
        "false, owner, false, 1, true",
        "false, owner, false, 0, false",
        "false, colleague, false, 9, false",
        "false, colleague, true, -1, true",
        "true, owner, false, 9, false",
        "true, colleague, true, 9, false",
        "true, owner, true, 1, true"
    })
    void aTaskPausesForItsOwnersHigherPriorityAndForAnyonesUrgentWork(
            boolean isUrgent, String user, boolean urgent, int priority, boolean pauses) {
        Plan plan = plan(
                20,
                pausable(new Party("owner", "", isUrgent), WHOLE),
                demand(Demand.FOREIGN, new Party(user, "", urgent), Needs.ONE_DEVICE, priority));
        assertThat(plan.paused()).hasSize(pauses ? 1 : 0);
    }

    @Test
    void aPauseThatWouldTakeTheHostMemoryOfTheDemandGivesWayToPreemption() {
        Occupant both = pausable(OWNER, WHOLE);
        assertThat(plan(20, both, demand(1, OWNER, withMemory(44), 1)).preempted())
                .isEmpty();
        Plan tight = plan(20, both, demand(1, OWNER, withMemory(45), 1));
        assertThat(tight.paused()).isEmpty();
        assertThat(tight.preempted()).containsExactly(ATTEMPT);
    }

    @Test
    void aPausedTaskReturnsBehindUrgentWorkUnlessThatWaitsForItsHostMemory() {
        Occupant paused = Occupant.foreign(hold(OWNER, new Booking(List.of(), 0, 0, List.of(), 30 * GIB)));
        Demand returning = demand(Demand.ofReturning(ATTEMPT), OWNER, Needs.ONE_DEVICE, 0);
        assertThat(plan(0, paused, returning, demand(Demand.FOREIGN, URGENT, withMemory(30), 0))
                        .placements())
                .isEmpty();
        assertThat(plan(0, paused, returning, demand(Demand.FOREIGN, URGENT, withMemory(40), 0))
                        .placements())
                .extracting(Plan.Placement::job)
                .containsExactly(returning.job());
    }

    @Test
    void aTaskWithoutADeviceGivesItsCpuSlot() {
        Waiter waiter = demand(1, OWNER, Needs.ONE_DEVICE.withThousandths(0), 1).waiter();
        Plan plan = plan(
                0,
                pausable(OWNER, new Booking(List.of(), 0, 0, List.of(), 0)),
                new Demand(1, waiter, 0, 1, 0, false, Sharing.BY_BOOKINGS));
        assertThat(plan.paused()).containsExactly(ATTEMPT);
        assertThat(plan.preempted()).isEmpty();
    }

    private static Needs withMemory(long gibibytes) {
        return new Needs(Needs.WHOLE, 0, 0, gibibytes * GIB, "", false);
    }

    private static Hold hold(Party party, Booking booking) {
        return new Hold(party, booking, List.of(), 0, 0, 5, 0);
    }

    /** It is preemptible too. */
    private static Occupant pausable(Party party, Booking booking) {
        return new Occupant(
                hold(party, booking), true, ATTEMPT, 0, false, booking.devices().isEmpty(), 0);
    }

    private static Demand demand(long job, Party party, Needs needs, int priority) {
        return new Demand(
                job,
                new Waiter(party, needs, List.of(GPU.key()), 1, new Waiter.Rank(priority, 0, 0, 0)),
                0,
                0,
                0,
                false,
                Sharing.BY_BOOKINGS);
    }

    private static Plan plan(long usedGibibytes, Occupant occupant, Demand... demands) {
        long used = usedGibibytes * GIB;
        Reading reading =
                new Reading(new Reading.Memory(80 * GIB, used, 80 * GIB - used), 0L, null, null, List.of(), null);
        return Planner.plan(new Snapshot(
                Map.of(GPU.key(), GPU),
                Inventory.of(Map.of(GPU, reading)),
                List.of(occupant),
                List.of(demands),
                Map.of(),
                new Snapshot.Host(List.of(0, 1), 64 * GIB, Integer.MAX_VALUE),
                1));
    }
}

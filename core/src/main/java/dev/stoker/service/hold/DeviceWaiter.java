package dev.stoker.service.hold;

import dev.stoker.agent.Allocator;
import dev.stoker.model.Device;
import dev.stoker.model.Party;
import dev.stoker.model.Waiter;
import dev.stoker.os.Poll;
import dev.stoker.plan.Demand;
import dev.stoker.plan.Plan;
import dev.stoker.plan.Sharing;
import dev.stoker.plan.WaitReason;
import dev.stoker.service.admission.Admission;
import dev.stoker.service.home.Workspace;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Waits in line for devices that no job's task will use: for {@code exec} and for reservations. */
public final class DeviceWaiter {
    private static final long NO_JOB = 0;

    private DeviceWaiter() {}

    /** How to stand in line. Without {@code waits}, taken devices are an error. */
    public record Manner(Party party, boolean waits, boolean opensReservations, Runnable beforeEachTry) {
        Manner(Party party, boolean waits, boolean opensReservations) {
            this(party, waits, opensReservations, () -> {});
        }
    }

    /** {@code take} posts the hold under the board's lock. Its result is returned. */
    public static <T> T acquire(
            Workspace workspace,
            Allocator allocator,
            Admission admission,
            Manner manner,
            Function<Plan.Placement, T> take) {
        Waiter waiter = new Waiter(
                manner.party,
                admission.terms().needs().learnsVram()
                        ? admission.terms().needs().alone()
                        : admission.terms().needs(),
                allocator.introduce(admission.devices()),
                1,
                new Waiter.Rank(0, 0, System.currentTimeMillis(), allocator.lastGrant()));
        List<Demand> demands =
                List.of(new Demand(NO_JOB, waiter, 0, 0, 0, manner.opensReservations, Sharing.BY_BOOKINGS));
        List<T> taken = new ArrayList<>();
        boolean told = false;
        while (true) {
            manner.beforeEachTry.run();
            Plan plan = allocator.allocate(
                    demands,
                    List.of(),
                    Map.of(),
                    made -> made.placements().forEach(place -> taken.add(take.apply(place))));
            WaitReason reason = plan.waits().get(NO_JOB);
            if (!taken.isEmpty()) {
                return taken.getFirst();
            }
            if (reason != null && !manner.waits) {
                throw new BusyException("no devices are free now: " + reason.describe());
            }
            if (reason != null && !told) {
                told = true;
                workspace.note("waiting: " + reason.describe());
            }
            allocator.board().renewWaiters(System.currentTimeMillis());
            Poll.pause(Allocator.RECHECK);
        }
    }

    public static List<String> ids(Plan.Placement place) {
        return place.devices().stream().map(Device::id).toList();
    }
}

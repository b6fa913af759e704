package dev.stoker.service.hold;

import dev.stoker.agent.Allocator;
import dev.stoker.board.Post;
import dev.stoker.model.Device;
import dev.stoker.model.Hold;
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
import java.util.concurrent.ThreadLocalRandom;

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

    /** Returns when the devices are held on the board under {@code mark}. */
    public static Grant acquire(
            Workspace workspace, Allocator allocator, Admission admission, Manner manner, long mark) {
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
        boolean told = false;
        while (true) {
            manner.beforeEachTry.run();
            allocator.followClock();
            List<Grant> proposed = new ArrayList<>();
            Plan plan;
            try {
                plan = allocator.allocate(
                        demands,
                        List.of(),
                        Map.of(),
                        made -> made.placements()
                                .forEach(place -> propose(allocator, manner.party, place, mark, proposed)));
                List<Hold> holds = proposed.stream().map(Grant::hold).toList();
                if (!holds.isEmpty() && allocator.collisions(holds, holds).isEmpty()) {
                    return proposed.removeFirst();
                }
            } finally {
                proposed.forEach(lost -> lost.post().remove());
            }
            WaitReason reason = plan.waits().get(NO_JOB);
            if (reason != null && !manner.waits) {
                throw new BusyException("no devices are free now: " + reason.describe());
            }
            if (reason != null && !told) {
                told = true;
                workspace.note("waiting: " + reason.describe());
            }
            // Two that have collided must not try again at the same moment.
            Poll.pause(
                    proposed.isEmpty()
                            ? Allocator.RECHECK
                            : ThreadLocalRandom.current().nextLong(Allocator.RECHECK));
        }
    }

    private static void propose(
            Allocator allocator, Party party, Plan.Placement place, long mark, List<Grant> proposed) {
        Hold hold =
                new Hold(party, place.booking(), ids(place), allocator.clock().now(), 0, mark, allocator.port());
        Post post = allocator.board().post(mark);
        proposed.add(new Grant(place, hold, post));
        post.show(hold);
    }

    private static List<String> ids(Plan.Placement place) {
        return place.devices().stream().map(Device::id).toList();
    }
}

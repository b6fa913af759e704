package dev.stoker.agent;

import dev.stoker.model.Booking;
import dev.stoker.model.Hold;
import dev.stoker.model.Job;
import dev.stoker.model.Needs;
import dev.stoker.model.Waiter;
import dev.stoker.os.Cores;
import dev.stoker.plan.Demand;
import dev.stoker.plan.Plan;
import dev.stoker.plan.Sharing;
import dev.stoker.plan.WaitReason;
import java.util.List;

/** The paused tasks that stand in line, in one turn, for the devices that they left. */
final class Returns {
    private final Allocator allocator;
    private final List<Execution> waiting;

    Returns(Allocator allocator, List<Execution> executions) {
        this.allocator = allocator;
        waiting = executions.stream()
                .filter(execution -> execution.pauser().wantsSeat())
                .toList();
    }

    List<Demand> demands() {
        return waiting.stream().map(this::demand).toList();
    }

    /** Those that the plan lets return. The others are told why not. */
    List<Execution> placedBy(Plan plan) {
        for (Execution execution : waiting) {
            WaitReason reason = plan.waits().get(id(execution));
            if (reason != null) {
                execution.pauser().note("it waits to return; " + reason.describe());
            }
        }
        return waiting.stream()
                .filter(execution -> plan.placements().stream().anyMatch(place -> place.job() == id(execution)))
                .toList();
    }

    /** Its cores and host memory have stayed booked. It goes ahead of queued tasks of the same priority. */
    private Demand demand(Execution execution) {
        Hold seat = execution.seat();
        Booking booking = seat.booking();
        Job job = execution.slot().job().job();
        if (!booking.devices().isEmpty()) {
            allocator.introduce(PauseTools.inventory(allocator).devices().stream()
                    .filter(device -> booking.devices().contains(device.key()))
                    .toList());
        }
        boolean isShare = !booking.isExclusive() && booking.thousandths() > 0;
        Needs needs = new Needs(
                isShare ? booking.thousandths() : booking.devices().size() * Needs.WHOLE,
                booking.vram(),
                0,
                0,
                "",
                job.spec().needs().ignoreOutsiders());
        return new Demand(
                id(execution),
                new Waiter(
                        seat.party(),
                        needs,
                        booking.devices(),
                        1,
                        new Waiter.Rank(job.priority(), 0, job.createdAt(), allocator.lastGrant())),
                0,
                Roster.cpuSlots(execution.slot().spec(), Cores.allowed().size()),
                0,
                !job.spec().devices().isAny(),
                Sharing.BY_BOOKINGS);
    }

    private static long id(Execution execution) {
        return Demand.ofReturning(execution.attempt().id());
    }
}

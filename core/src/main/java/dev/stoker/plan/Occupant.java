package dev.stoker.plan;

import dev.stoker.model.Booking;
import dev.stoker.model.Hold;
import dev.stoker.model.Waiter;

/**
 * A hold as the planner sees it.
 *
 * @param attempt this agent's attempt behind it, or 0
 * @param yieldsAbove the priority above which it gives way, or {@link #NEVER_YIELDS}
 * @param leaving whether it is already being ended
 * @param takesCpuSlot whether it is one of this agent's tasks without a device or a {@code -j}
 */
public record Occupant(Hold hold, boolean own, long attempt, int yieldsAbove, boolean leaving, boolean takesCpuSlot) {
    public static final int NEVER_YIELDS = Integer.MAX_VALUE;

    public static Occupant foreign(Hold hold) {
        return new Occupant(hold, false, 0, NEVER_YIELDS, false, false);
    }

    /** Stands in for a task that has ended, until a reading shows whether its memory is back. */
    public static Occupant left(Hold hold) {
        return new Occupant(hold, true, 0, NEVER_YIELDS, true, false);
    }

    boolean hasLeft() {
        return leaving && attempt == 0;
    }

    Booking booking() {
        return hold.booking();
    }

    boolean yieldsTo(Waiter waiter) {
        return waiter.rank().priority() > yieldsAbove
                && waiter.party().user().equals(hold.party().user());
    }
}

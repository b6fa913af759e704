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
 * @param pausesAbove the priority above which it is paused, as it then also is for urgent work, or {@link #NEVER_YIELDS}
 */
public record Occupant(
        Hold hold, boolean own, long attempt, int yieldsAbove, boolean leaving, boolean takesCpuSlot, int pausesAbove) {
    public static final int NEVER_YIELDS = Integer.MAX_VALUE;

    public Occupant(Hold hold, boolean own, long attempt, int yieldsAbove, boolean leaving, boolean takesCpuSlot) {
        this(hold, own, attempt, yieldsAbove, leaving, takesCpuSlot, NEVER_YIELDS);
    }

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

    /** The priority above which it gives way, in either manner. */
    public int givesWayAbove() {
        return Math.min(yieldsAbove, pausesAbove);
    }

    boolean yieldsTo(Waiter waiter) {
        return isOutranked(waiter, yieldsAbove);
    }

    boolean pausesFor(Waiter waiter) {
        return pausesAbove != NEVER_YIELDS
                && (waiter.party().urgent() == hold.party().urgent()
                        ? isOutranked(waiter, pausesAbove)
                        : waiter.party().urgent());
    }

    private boolean isOutranked(Waiter waiter, int priority) {
        return waiter.rank().priority() > priority
                && waiter.party().user().equals(hold.party().user());
    }
}

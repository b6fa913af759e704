package dev.stoker.plan;

import dev.stoker.model.Needs;
import dev.stoker.model.Waiter;

/**
 * A waiter with what only its own agent knows.
 *
 * @param job its id, {@link #FOREIGN} for another agent's waiter, or one from {@link #ofReturning}
 * @param parallel the job's {@code -j}, or 0
 * @param cpuSlots how many tasks without a device or a {@code -j} may run when this one starts, or 0 for any number
 * @param longest the time for which a task can hold its devices, or 0 if there is no bound
 * @param named whether the devices were named, which opens the owner's reservations
 */
public record Demand(
        long job, Waiter waiter, int parallel, int cpuSlots, long longest, boolean named, Sharing sharing) {
    public static final long FOREIGN = -1;

    public static Demand foreign(Waiter waiter) {
        return new Demand(FOREIGN, waiter, 0, 0, 0, false, Sharing.BY_BOOKINGS);
    }

    /** What stands for the job in the demand of a paused attempt for the devices that it left. */
    public static long ofReturning(long attempt) {
        return FOREIGN - attempt;
    }

    public static boolean isReturning(long job) {
        return job < FOREIGN;
    }

    public Needs needs() {
        return waiter.needs();
    }
}

package dev.stoker.model;

import java.util.List;

/**
 * A booking as the board shows it.
 *
 * @param ids of the devices, as people name them
 * @param until when a reservation expires or a task's time limit is reached, or 0
 * @param mark of the task's processes, or 0 for a reservation
 * @param port the task's port, or 0
 */
public record Hold(Party party, Booking booking, List<String> ids, long since, long until, long mark, int port) {
    /** The mark of a task that has no processes yet, or none any more. */
    public static final long UNMARKED = -1;

    public boolean isReservation() {
        return mark == 0;
    }

    /** The same hold after the wall clock has been set forward by {@code step}. */
    public Hold shifted(long step) {
        return new Hold(party, booking, ids, since + step, until == 0 ? 0 : until + step, mark, port);
    }
}

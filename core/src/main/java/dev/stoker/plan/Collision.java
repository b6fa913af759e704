package dev.stoker.plan;

import dev.stoker.model.Booking;
import dev.stoker.model.Device;
import dev.stoker.model.Hold;
import dev.stoker.model.Inventory;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/**
 * Checks the holds that come from a plan against those that other agents have posted since its snapshot.
 *
 * @param known the other agents' holds that the plan was made with
 * @param current their holds now
 * @param own all of this agent's holds, the new ones included
 */
public record Collision(
        List<Hold> known,
        List<Hold> current,
        List<Hold> own,
        Map<String, Device> devices,
        Inventory inventory,
        long hostMemory) {

    /** Whether the hold has to be taken back. */
    public boolean hits(Hold hold) {
        return current.stream().anyMatch(other -> sharesPort(hold, other) || (isNew(other) && competes(hold, other)));
    }

    private static boolean sharesPort(Hold hold, Hold other) {
        return hold.port() != 0 && hold.port() == other.port();
    }

    /** A keeper's next task with the same booking changes nothing for the plan. */
    private boolean isNew(Hold other) {
        return known.stream()
                .noneMatch(before -> before.mark() == other.mark()
                        && before.booking().equals(other.booking())
                        && before.party().equals(other.party()));
    }

    private boolean competes(Hold hold, Hold other) {
        Booking booking = hold.booking();
        return !Collections.disjoint(booking.cpus(), other.booking().cpus())
                || (booking.memory() > 0 && other.booking().memory() > 0 && memory(own) + memory(current) > hostMemory)
                || booking.devices().stream()
                        .filter(other.booking().devices()::contains)
                        .anyMatch(key -> other.isReservation() || isOverbooked(key));
    }

    private boolean isOverbooked(String key) {
        Device device = devices.get(key);
        if (device == null) {
            return true;
        }
        Card card = new Card(device, inventory.reading(key));
        for (List<Hold> holds : List.of(own, current)) {
            holds.stream()
                    .filter(hold -> hold.booking().devices().contains(key))
                    .forEach(hold -> card.add(Occupant.foreign(hold)));
        }
        return card.isOverbooked();
    }

    private static long memory(List<Hold> holds) {
        return holds.stream().mapToLong(hold -> hold.booking().memory()).sum();
    }
}

package dev.stoker.plan;

import dev.stoker.model.Device;
import dev.stoker.model.Inventory;
import java.util.List;
import java.util.Map;

/**
 * All that a plan depends on.
 *
 * @param devices every device that this agent's demands name, by key
 * @param setAside why a device gets no task of a job, by job and key
 */
public record Snapshot(
        Map<String, Device> devices,
        Inventory inventory,
        List<Occupant> occupants,
        List<Demand> demands,
        Map<Long, Map<String, String>> setAside,
        Host host,
        long now) {

    /** The cores and bytes of memory that tasks can book, and how many devices this agent may hold at once. */
    public record Host(List<Integer> cores, long memory, int mostDevices) {}
}

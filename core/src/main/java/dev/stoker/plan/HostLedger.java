package dev.stoker.plan;

import dev.stoker.model.Needs;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The cores, host memory and CPU slots that are left while a plan is being made. */
final class HostLedger {
    private final Snapshot.Host host;
    private final List<Integer> freeCores;
    private long freeMemory;
    private int cpuTasks;
    private boolean coresPromised;
    private boolean memoryPromised;
    private boolean slotsPromised;

    HostLedger(Snapshot.Host host) {
        this.host = host;
        freeCores = new ArrayList<>(host.cores());
        freeMemory = host.memory();
    }

    List<Integer> freeCores() {
        return freeCores;
    }

    void add(Occupant occupant) {
        freeCores.removeAll(occupant.booking().cpus());
        freeMemory -= occupant.booking().memory();
        cpuTasks += occupant.takesCpuSlot() ? 1 : 0;
    }

    /** What the demand lacks. That is then kept from those behind it, or small tasks would starve a large one. */
    @Nullable
    WaitReason lack(Demand demand) {
        Needs needs = demand.needs();
        if (demand.cpuSlots() > 0 && (slotsPromised || cpuTasks >= demand.cpuSlots())) {
            slotsPromised = true;
            return new WaitReason.AtLimit(
                    "without -j, tasks that have no device run " + demand.cpuSlots() + " at a time");
        }
        // Only a process with other limits than this one's can ask for so much, and no waiting here would help it.
        boolean beyond = needs.cpus() > host.cores().size() || needs.memory() > host.memory();
        if (needs.cpus() > 0 && (coresPromised || needs.cpus() > freeCores.size())) {
            coresPromised |= !beyond;
            return new WaitReason.HostFull("cores (--cpus)");
        }
        if (needs.memory() > 0 && (memoryPromised || needs.memory() > freeMemory)) {
            memoryPromised |= !beyond;
            return new WaitReason.HostFull("host memory (--mem)");
        }
        return null;
    }

    /** Whether there are cores and memory for these needs, once {@code taken} more bytes are booked. */
    boolean fits(Needs needs, long taken) {
        return needs.cpus() <= freeCores.size() && (needs.memory() == 0 || needs.memory() + taken <= freeMemory);
    }
}

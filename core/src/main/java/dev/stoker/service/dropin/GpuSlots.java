package dev.stoker.service.dropin;

import dev.stoker.model.Device;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Inventory;
import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A drop-in's list of GPUs. Each entry is a slot for one task, also if it repeats an id, has several, or names no GPU. */
final class GpuSlots {
    private final Inventory inventory;
    private final Map<String, Integer> uses = new HashMap<>();
    private final Set<String> unlisted = new LinkedHashSet<>();

    private GpuSlots(Inventory inventory) {
        this.inventory = inventory;
    }

    static DeviceChoice of(List<String> entries, Inventory inventory, Consumer<String> notes) {
        GpuSlots slots = new GpuSlots(inventory);
        List<String> names = entries.stream()
                .map(entry -> Stream.of(entry.split(",", -1)).map(slots::name).collect(Collectors.joining(",")))
                .toList();
        // These two are the usual ways to ask for no GPU.
        slots.unlisted.removeAll(Set.of("-1", ""));
        if (!slots.unlisted.isEmpty()) {
            notes.accept("warning: the driver lists no working GPU " + String.join(" or ", slots.unlisted)
                    + "; tasks are given that id all the same");
        }
        return new DeviceChoice(inventory.hasDriver() ? DeviceChoice.Kind.DETECTED : DeviceChoice.Kind.ASSUMED, names);
    }

    /** Going by the driver's keys where it has them is what lets colleagues see the holds. */
    private String name(String id) {
        if (id.contains("#")) {
            throw new UsageException(Shell.quote(id) + " is no GPU's id; give an index or a UUID");
        }
        if (!inventory.hasDriver()) {
            return Device.slotName(id, use(id));
        }
        for (Device device : inventory.devices()) {
            if (device.id().equals(id) && inventory.reading(device.key()).fault() == null) {
                return Device.slotName(device.key(), use(device.key()));
            }
        }
        if (inventory
                        .present(new DeviceChoice(DeviceChoice.Kind.DETECTED, List.of(id)))
                        .isEmpty()
                || !Device.isUuid(id)) {
            unlisted.add(id);
        }
        return Device.typedSlotName(id, use(id));
    }

    private int use(String gpu) {
        return uses.merge(gpu, 1, Integer::sum);
    }
}

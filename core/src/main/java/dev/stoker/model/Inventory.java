package dev.stoker.model;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A machine's GPUs and their readings, by device key.
 *
 * @param hasDriver false where no vendor's driver is installed
 */
public record Inventory(boolean hasDriver, List<Device> devices, Map<String, Reading> readings) {
    public static final Inventory NO_DRIVER = new Inventory(false, List.of(), Map.of());

    private static final Reading UNLISTED = Reading.faulted("the driver no longer lists it");

    /** What a driver has found, in its order. */
    public static Inventory of(Map<Device, Reading> found) {
        Map<String, Reading> readings = new HashMap<>();
        found.forEach((device, reading) -> readings.put(device.key(), reading));
        return new Inventory(true, List.copyOf(found.keySet()), readings);
    }

    /** A GPU that has left the list may be back under another key, and in someone else's hands. */
    public Reading reading(String key) {
        // No driver lists an opaque id, or a drop-in's slot.
        boolean belongsInList = hasDriver && !Device.isOpaqueKey(key) && key.equals(Device.withoutSlot(key));
        return readings.getOrDefault(key, belongsInList ? UNLISTED : Reading.UNKNOWN);
    }

    /** Gives a card that fails without telling its UUID the identity that it had before. */
    public Inventory recalling(Inventory earlier) {
        Map<Device, Reading> found = new LinkedHashMap<>();
        for (Device device : devices) {
            Device known = earlier.devices.stream()
                    .filter(old -> device.isUnidentified() && old.id().equals(device.id()))
                    .filter(old -> !readings.containsKey(old.key()))
                    .findFirst()
                    .orElse(device);
            found.put(known, reading(device.key()));
        }
        return of(found);
    }

    public boolean hasFault() {
        return readings.values().stream().anyMatch(reading -> reading.fault() != null);
    }

    /** The chosen devices that this machine has. */
    public List<Device> present(DeviceChoice choice) {
        return choice.isAny()
                ? devices
                : choice.names().stream()
                        .flatMap(name -> named(choice.kind(), name).stream())
                        .distinct()
                        .toList();
    }

    /** The devices that a job and an agent both allow. */
    public List<Device> common(DeviceChoice job, DeviceChoice agent) {
        if (job.isAny() || agent.isAny()) {
            return present(job.isAny() ? agent : job);
        }
        return present(job).stream()
                .filter(Set.copyOf(present(agent))::contains)
                .toList();
    }

    /** The chosen devices; a name that means nothing here is refused. */
    public List<Device> resolve(DeviceChoice choice, String origin) {
        for (String name : choice.names()) {
            if (named(choice.kind(), name).isEmpty()) {
                throw new UsageException(origin + " names GPU " + name + ", which this machine does not have; "
                        + (devices.isEmpty() ? "it has none" : "its GPUs are " + ids(devices)));
            }
        }
        return present(choice);
    }

    /** A choice of these GPUs that still means them after a renumbering. */
    public static DeviceChoice choiceOf(List<Device> chosen) {
        return chosen.stream().allMatch(Device::hasDriver)
                ? new DeviceChoice(
                        DeviceChoice.Kind.DETECTED,
                        chosen.stream().map(Device::key).toList())
                : new DeviceChoice(
                        DeviceChoice.Kind.GPUS, chosen.stream().map(Device::id).toList());
    }

    public static String ids(List<Device> devices) {
        return devices.stream().map(Device::id).collect(Collectors.joining(","));
    }

    private List<Device> named(DeviceChoice.Kind kind, String name) {
        if (kind == DeviceChoice.Kind.IDS) {
            return List.of(Device.opaque(name));
        }
        if (name.contains(",")) {
            return Stream.of(name.split(",", -1))
                    .flatMap(member -> named(kind, member).stream())
                    .toList();
        }
        String gpu = Device.withoutSlot(name);
        if (!gpu.equals(name)) {
            String slot = name.substring(gpu.length());
            List<Device> gpus = kind == DeviceChoice.Kind.DETECTED && gpu.startsWith("gpu:")
                    ? List.of(Device.typed(gpu))
                    : named(kind, gpu);
            return gpus.stream()
                    .map(device -> new Device(
                            device.kind(),
                            device.key() + slot,
                            device.id(),
                            device.model(),
                            device.nearCpus(),
                            Map.of()))
                    .toList();
        }
        if (kind == DeviceChoice.Kind.ASSUMED || (!hasDriver && kind != DeviceChoice.Kind.DETECTED)) {
            return List.of(Device.assumed(name));
        }
        // The index of a card in MIG mode stands for its slices, whose ids are INDEX:SLICE.
        List<Device> exact = devices.stream()
                .filter(device -> device.id().equals(name)
                        || device.key().equals(name)
                        || device.id().startsWith(name + ":"))
                .toList();
        if (!exact.isEmpty()) {
            return exact;
        }
        List<Device> byPrefix =
                devices.stream().filter(device -> device.key().startsWith(name)).toList();
        return byPrefix.size() == 1 ? byPrefix : List.of();
    }
}

package dev.stoker.device;

import dev.stoker.json.Json;
import dev.stoker.model.Device;
import dev.stoker.model.Inventory;
import dev.stoker.model.Reading;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;

/** An inventory as the probe sends it and a lab publishes it. Fields may be added, and none may change. */
public final class InventoryJson {
    private InventoryJson() {}

    public static Json of(Inventory inventory) {
        return new Json()
                .put(
                        "devices",
                        inventory.devices().stream()
                                .map(device -> of(device, inventory.reading(device.key())))
                                .toList());
    }

    public static Inventory inventory(Json json) {
        Map<Device, Reading> found = new LinkedHashMap<>();
        for (Json entry : json.objects("devices", entry -> entry)) {
            found.put(device(entry), reading(entry));
        }
        return Inventory.of(found);
    }

    private static Json of(Device device, Reading reading) {
        Json json = new Json()
                .put("kind", device.kind())
                .put("key", device.key())
                .put("id", device.id())
                .put("model", device.model())
                .put("cpus", device.nearCpus())
                .put("distances", device.distances())
                .put("utilisation", reading.utilisation())
                .put("busy_sms", reading.busySms())
                .put("exclusive", reading.exclusive() ? true : null)
                .put("temperature", reading.temperature())
                .put("power", reading.power())
                .put("fault", reading.fault())
                .put(
                        "processes",
                        reading.processes().stream().map(InventoryJson::of).toList());
        Reading.Memory memory = reading.memory();
        return memory == null
                ? json
                : json.put("total", memory.total()).put("used", memory.used()).put("free", memory.free());
    }

    private static Json of(Reading.GpuProcess process) {
        return new Json()
                .put("pid", process.pid())
                .put("memory", process.memory())
                .put("mark", process.mark())
                .put("user", process.user())
                .put("name", process.name());
    }

    private static Device device(Json json) {
        Json distances = json.object("distances");
        return new Device(
                json.choice("kind", Device.Kind.class),
                json.string("key"),
                json.string("id"),
                json.string("model"),
                json.integers("cpus"),
                distances.keys().stream().collect(Collectors.toMap(key -> key, distances::integer)));
    }

    private static Reading reading(Json json) {
        return new Reading(
                json.has("total")
                        ? new Reading.Memory(json.number("total"), json.number("used"), json.number("free"))
                        : null,
                json.optionalNumber("utilisation"),
                json.optionalNumber("busy_sms"),
                json.optionalNumber("temperature"),
                json.optionalNumber("power"),
                json.objects(
                        "processes",
                        process -> new Reading.GpuProcess(
                                process.number("pid"),
                                process.optionalNumber("memory"),
                                process.number("mark"),
                                process.optionalString("user"),
                                process.string("name"))),
                json.optionalString("fault"),
                json.has("exclusive"));
    }
}

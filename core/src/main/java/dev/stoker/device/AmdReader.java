package dev.stoker.device;

import dev.stoker.model.Device;
import dev.stoker.model.Inventory;
import dev.stoker.model.Reading;
import dev.stoker.os.Cores;
import dev.stoker.os.Disk;
import dev.stoker.os.Machine;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads AMD GPUs from sysfs, numbered in the order of the kernel's compute nodes, as ROCm numbers them. */
final class AmdReader implements DeviceReader {
    private final Path sys;

    AmdReader(Path sys) {
        this.sys = sys;
    }

    boolean hasGpus() {
        return !gpuNodes().isEmpty();
    }

    @Override
    public Inventory read() {
        Map<Device, Reading> found = new LinkedHashMap<>();
        for (Path node : gpuNodes()) {
            Path card = sys.resolve("class/drm/renderD" + property(node, "drm_render_minor") + "/device");
            String unique = property(node, "unique_id");
            String key = unique.matches("[1-9]\\d{0,19}")
                    ? "GPU-" + HexFormat.of().toHexDigits(new BigInteger(unique).longValue())
                    : "amd:" + property(node, "domain") + ":" + property(node, "location_id");
            String model = text(card.resolve("product_name"));
            Device device = new Device(
                    Device.Kind.AMD,
                    key,
                    Integer.toString(found.size()),
                    model.isEmpty() ? "AMD GPU" : model,
                    Cores.inList(text(card.resolve("local_cpulist"))),
                    Map.of());
            found.put(device, Files.isDirectory(card) ? reading(node, card) : Reading.faulted("it has left the bus"));
        }
        return Inventory.of(found);
    }

    private Reading reading(Path node, Path card) {
        Long total = number(card.resolve("mem_info_vram_total"), 1);
        Long used = number(card.resolve("mem_info_vram_used"), 1);
        Path sensors = Disk.list(card.resolve("hwmon")).stream().findFirst().orElse(card);
        Long power = number(sensors.resolve("power1_average"), 1000);
        List<Reading.GpuProcess> processes = new ArrayList<>();
        for (Path process : numbered(sys.resolve("class/kfd/kfd/proc"))) {
            Long memory = number(process.resolve("vram_" + number(node.resolve("gpu_id"), 1)), 1);
            if (memory != null && memory > 0) {
                processes.add(DeviceReader.process(numberOf(process), memory, ""));
            }
        }
        return new Reading(
                total == null || used == null ? null : new Reading.Memory(total, used, total - used),
                number(card.resolve("gpu_busy_percent"), 1),
                number(sensors.resolve("temp1_input"), 1000),
                power != null ? power : number(sensors.resolve("power1_input"), 1000),
                processes,
                null);
    }

    private List<Path> gpuNodes() {
        return numbered(sys.resolve("class/kfd/kfd/topology/nodes")).stream()
                .filter(node -> !property(node, "simd_count").equals("0"))
                .toList();
    }

    private static List<Path> numbered(Path directory) {
        return Disk.list(directory).stream()
                .filter(path -> String.valueOf(path.getFileName()).matches("\\d{1,9}"))
                .sorted(Comparator.comparingInt(AmdReader::numberOf))
                .toList();
    }

    private static int numberOf(Path path) {
        return Integer.parseInt(String.valueOf(path.getFileName()));
    }

    private static String property(Path node, String name) {
        return Machine.field(node.resolve("properties"), name + " ").orElse("0");
    }

    private static String text(Path file) {
        return Disk.text(file).orElse("").strip();
    }

    private static @Nullable Long number(Path file, long divisor) {
        String text = text(file);
        return text.matches("\\d{1,18}") ? Long.parseLong(text) / divisor : null;
    }
}

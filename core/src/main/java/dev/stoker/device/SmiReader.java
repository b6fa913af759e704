package dev.stoker.device;

import dev.stoker.model.Device;
import dev.stoker.model.Inventory;
import dev.stoker.model.Reading;
import dev.stoker.model.Units;
import dev.stoker.os.Captured;
import dev.stoker.os.Cores;
import dev.stoker.os.Disk;
import dev.stoker.os.OsPaths;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads NVIDIA GPUs through {@code nvidia-smi}, where the library is missing. */
final class SmiReader implements DeviceReader {
    static final String NO_SLICES = "it is in MIG mode and has no slices";
    static final String PROHIBITED = "its compute mode is Prohibited";

    private static final String GPU_FIELDS = "index,uuid,name,pci.bus_id,memory.total,memory.used,memory.free,"
            + "utilization.gpu,temperature.gpu,power.draw,compute_mode,mig.mode.current";
    private static final int CELLS_AFTER_NAME = 9;
    private static final String CSV = "--format=csv,noheader,nounits";
    private static final long DEADLINE = 15 * Units.SECOND;
    private static final Pattern CARD_LINE = Pattern.compile("GPU (\\d+):.*");
    private static final Pattern SLICE_LINE = Pattern.compile("\\s+MIG (\\S+)\\s+Device\\s+(\\d+): \\(UUID: (\\S+)\\)");
    private static final Pattern LOST_LINE = Pattern.compile("Unable to determine the device handle.*: (.*)");
    private static final Pattern DENIED = Pattern.compile("Insufficient Permissions|blocked by the operating system");
    private static final Pattern FAULT_CELL = Pattern.compile("\\[(GPU requires reset|GPU is lost)]");

    private final String program;
    private final Map<String, String> environment;
    private final Map<Integer, Device> lastAtIndex = new HashMap<>();

    SmiReader(Path program, Map<String, String> environment) {
        this.program = OsPaths.text(program);
        this.environment = environment;
    }

    @Override
    public Inventory read() {
        Captured query = run("--query-gpu=" + GPU_FIELDS, CSV);
        Map<Integer, List<String>> rows = new TreeMap<>();
        List<String> lost = new ArrayList<>();
        for (String line : (query.text() + "\n" + query.stderr()).lines().toList()) {
            List<String> cells = cells(line, -1);
            Matcher failure = LOST_LINE.matcher(line);
            if (cells.size() >= CELLS_AFTER_NAME + 3 && cells.getFirst().matches("\\d{1,4}")) {
                rows.put(Integer.valueOf(cells.getFirst()), cells);
            } else if (failure.matches() && !DENIED.matcher(line).find()) {
                lost.add(failure.group(1));
            }
        }
        if (rows.isEmpty() && (!query.succeeded() || !query.text().isBlank())) {
            throw new DriverException("nvidia-smi: " + query.complaint());
        }
        Map<String, List<Reading.GpuProcess>> processes = processes();
        Map<Device, Reading> found = new LinkedHashMap<>();
        // A card that a cgroup keeps from this process leaves a gap in these numbers, and none in CUDA's.
        for (int listed = 0, index = 0; !rows.isEmpty() || !lost.isEmpty(); listed++) {
            List<String> cells = rows.remove(listed);
            if (cells != null) {
                addCard(index++, cells, processes, found);
            } else if (!lost.isEmpty()) {
                Device card = lastAtIndex.getOrDefault(index, Device.unidentified(Device.Kind.NVIDIA, index));
                found.put(card, Reading.faulted(lost.removeFirst()));
                index++;
            }
        }
        return Inventory.of(found);
    }

    private void addCard(
            int index,
            List<String> cells,
            Map<String, List<Reading.GpuProcess>> processes,
            Map<Device, Reading> found) {
        int nameEnd = cells.size() - CELLS_AFTER_NAME;
        List<String> values = cells.subList(nameEnd, cells.size());
        String model = String.join(", ", cells.subList(2, nameEnd));
        Device card = cells.get(1).startsWith("GPU-")
                ? new Device(
                        Device.Kind.NVIDIA,
                        cells.get(1),
                        Integer.toString(index),
                        model,
                        nearCpus(values.getFirst()),
                        Map.of())
                : lastAtIndex.getOrDefault(index, Device.unidentified(Device.Kind.NVIDIA, index));
        lastAtIndex.put(index, card);
        Matcher fault = FAULT_CELL.matcher(String.join(" ", cells));
        if (fault.find()) {
            found.put(card, Reading.faulted(fault.group(1)));
        } else if (values.getLast().equals("Enabled")) {
            List<Device> slices = slices(card, cells.getFirst());
            slices.forEach(slice -> found.put(slice, Reading.UNKNOWN));
            if (slices.isEmpty()) {
                found.put(card, Reading.faulted(NO_SLICES));
            }
        } else if (values.get(7).equals("Prohibited")) {
            found.put(card, Reading.faulted(PROHIBITED));
        } else {
            Long total = number(values.get(1), Units.MIB);
            Long used = number(values.get(2), Units.MIB);
            Long free = number(values.get(3), Units.MIB);
            Reading reading = new Reading(
                    total == null || used == null || free == null ? null : new Reading.Memory(total, used, free),
                    number(values.get(4), 1),
                    null,
                    number(values.get(5), 1),
                    number(values.get(6), 1000),
                    processes.getOrDefault(card.key(), List.of()),
                    null,
                    values.get(7).equals("Exclusive_Process"));
            found.put(card, NumaMemory.isLikely(model) ? NumaMemory.withoutCache(reading) : reading);
        }
    }

    private List<Device> slices(Device card, String listedAs) {
        List<Device> slices = new ArrayList<>();
        String current = "";
        for (String line : run("-L").text().lines().toList()) {
            Matcher cardLine = CARD_LINE.matcher(line);
            Matcher slice = SLICE_LINE.matcher(line);
            if (cardLine.matches()) {
                current = cardLine.group(1);
            } else if (slice.matches() && current.equals(listedAs)) {
                String model = card.model() + " MIG " + slice.group(1);
                slices.add(new Device(
                        Device.Kind.MIG,
                        slice.group(3),
                        card.id() + ":" + slice.group(2),
                        model,
                        card.nearCpus(),
                        Map.of()));
            }
        }
        return slices;
    }

    private Map<String, List<Reading.GpuProcess>> processes() {
        Map<String, List<Reading.GpuProcess>> byGpu = new HashMap<>();
        String rows = run("--query-compute-apps=gpu_uuid,pid,used_gpu_memory,process_name", CSV)
                .text();
        for (String line : rows.lines().toList()) {
            List<String> cells = cells(line, 4);
            if (cells.size() == 4) {
                long pid = Objects.requireNonNullElse(number(cells.get(1), 1), 0L);
                byGpu.computeIfAbsent(cells.getFirst(), key -> new ArrayList<>())
                        .add(DeviceReader.process(pid, number(cells.get(2), Units.MIB), cells.get(3)));
            }
        }
        return byGpu;
    }

    /** The kernel writes four digits of a bus id's domain, where nvidia-smi writes eight. */
    private static List<Integer> nearCpus(String busId) {
        if (!busId.matches("\\p{XDigit}{8}:[\\p{XDigit}:.]+")) {
            return List.of();
        }
        Path list = Path.of("/sys/bus/pci/devices", busId.substring(4).toLowerCase(Locale.ROOT), "local_cpulist");
        return Cores.inList(Disk.text(list).orElse(""));
    }

    private static List<String> cells(String line, int most) {
        return Stream.of(line.split(",", most)).map(String::strip).toList();
    }

    private static @Nullable Long number(String cell, long unit) {
        return cell.matches("\\d{1,12}(\\.\\d+)?")
                ? new BigDecimal(cell).multiply(BigDecimal.valueOf(unit)).longValue()
                : null;
    }

    private Captured run(String... arguments) {
        return Captured.run(
                Stream.concat(Stream.of(program), Stream.of(arguments)).toList(), environment, DEADLINE);
    }
}

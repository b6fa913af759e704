package dev.stoker.device;

import dev.stoker.model.Device;
import dev.stoker.model.Inventory;
import dev.stoker.model.Reading;
import dev.stoker.os.Cores;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Reads NVIDIA GPUs and their MIG slices through NVML. */
final class NvmlReader implements DeviceReader {
    /** No permission, and blocked by the operating system. */
    private static final Set<Integer> DENIED = Set.of(4, 17);

    private static final Set<Integer> FAULTS = Set.of(15, 16, 999);
    private static final int MEMORY_V2_VERSION = 0x02000028;
    private static final int COMPUTE_PROHIBITED = 2;
    private static final int COMPUTE_EXCLUSIVE = 3;
    private static final int NVLINK = 2;
    private static final int AFFINITY_WORDS = 64;

    /** Best first. Some drivers wrote larger entries under the name _v3. */
    private static final List<String> PROCESS_VERSIONS = List.of("_v2", "_v3", "");

    private final Nvml nvml;
    private final Map<String, Device> described = new HashMap<>();
    private final Map<Integer, Device> lastAtIndex = new HashMap<>();
    private final Map<Long, Optional<Gpm>> counters = new HashMap<>();

    NvmlReader(Nvml nvml) {
        this.nvml = nvml;
        int code = nvml.call("nvmlInit_v2");
        if (code != Nvml.SUCCESS) {
            throw new DriverException(nvml.describe(code));
        }
    }

    @Override
    public Inventory read() {
        Long count = nvml.number("nvmlDeviceGetCount_v2");
        if (count == null) {
            throw new DriverException("NVML cannot count the GPUs");
        }
        Map<Device, Reading> found = new LinkedHashMap<>();
        Map<Integer, Long> handles = new TreeMap<>();
        Map<Integer, Integer> failures = new HashMap<>();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment out = arena.allocate(ValueLayout.JAVA_LONG);
            for (int counted = 0; counted < count; counted++) {
                int code = nvml.call("nvmlDeviceGetHandleByIndex_v2", counted, out.address());
                // NVML also counts cards that a cgroup keeps from this process. CUDA numbers the others from 0.
                int index = handles.size() + failures.size();
                if (code == Nvml.SUCCESS) {
                    handles.put(index, out.get(ValueLayout.JAVA_LONG, 0));
                } else if (!DENIED.contains(code)) {
                    failures.put(index, code);
                }
            }
            // All counters start before any is read, so that the first reading waits once and not for each card.
            handles.values().forEach(handle -> counters.computeIfAbsent(handle, _ -> Gpm.open(nvml, handle)));
            for (int index = 0; index < count; index++) {
                Long handle = handles.get(index);
                Integer failure = failures.get(index);
                if (handle != null) {
                    readCard(arena, index, handle, handles.values(), found);
                } else if (failure != null) {
                    found.put(lastKnown(index), Reading.faulted(nvml.describe(failure)));
                }
            }
        }
        return Inventory.of(found);
    }

    private void readCard(Arena arena, int index, long handle, Collection<Long> cards, Map<Device, Reading> found) {
        String uuid = uuid(handle);
        Device card = uuid.isEmpty()
                ? lastKnown(index)
                : described.computeIfAbsent(uuid + index, key -> describe(arena, index, handle, cards));
        lastAtIndex.put(index, card);
        MemorySegment out = arena.allocate(16, Long.BYTES);
        boolean sliced = nvml.call("nvmlDeviceGetMigMode", handle, out.address(), out.address() + 4) == Nvml.SUCCESS
                && out.get(ValueLayout.JAVA_INT, 0) == 1;
        if (!sliced) {
            found.put(
                    card,
                    isNumaNode(card, handle)
                            ? NumaMemory.withoutCache(reading(arena, handle))
                            : reading(arena, handle));
            return;
        }
        long slots = Objects.requireNonNullElse(nvml.number("nvmlDeviceGetMaxMigDeviceCount", handle), 0L);
        int before = found.size();
        for (int slot = 0; slot < slots; slot++) {
            if (nvml.call("nvmlDeviceGetMigDeviceHandleByIndex", handle, slot, out.address()) == Nvml.SUCCESS) {
                long slice = out.get(ValueLayout.JAVA_LONG, 0);
                String model = nvml.text("nvmlDeviceGetName", slice);
                found.put(
                        new Device(Device.Kind.MIG, uuid(slice), index + ":" + slot, model, card.nearCpus(), Map.of()),
                        reading(arena, slice));
            }
        }
        if (found.size() == before) {
            found.put(card, Reading.faulted(SmiReader.NO_SLICES));
        }
    }

    private boolean isNumaNode(Device card, long handle) {
        Long node = nvml.number("nvmlDeviceGetNumaNodeId", handle);
        return (node != null && node.intValue() >= 0) || NumaMemory.isLikely(card.model());
    }

    private Device lastKnown(int index) {
        return lastAtIndex.getOrDefault(index, Device.unidentified(Device.Kind.NVIDIA, index));
    }

    private String uuid(long handle) {
        return nvml.text("nvmlDeviceGetUUID", handle);
    }

    private Device describe(Arena arena, int index, long handle, Collection<Long> cards) {
        MemorySegment mask = arena.allocate(ValueLayout.JAVA_LONG, AFFINITY_WORDS);
        nvml.call("nvmlDeviceGetCpuAffinity", handle, AFFINITY_WORDS, mask.address());
        Map<String, Integer> distances = new HashMap<>();
        for (long other : cards) {
            if (other == handle) {
                continue;
            }
            Long ancestor = nvml.number("nvmlDeviceGetTopologyCommonAncestor", handle, other);
            if (Objects.equals(nvml.number("nvmlDeviceGetP2PStatus", handle, other, NVLINK), 0L)) {
                distances.put(uuid(other), 0);
            } else if (ancestor != null) {
                distances.put(uuid(other), 1 + ancestor.intValue());
            }
        }
        String model = nvml.text("nvmlDeviceGetName", handle);
        return new Device(
                Device.Kind.NVIDIA, uuid(handle), Integer.toString(index), model, Cores.inMask(mask), distances);
    }

    private Reading reading(Arena arena, long handle) {
        MemorySegment out = arena.allocate(40, Long.BYTES);
        out.set(ValueLayout.JAVA_INT, 0, MEMORY_V2_VERSION);
        Reading.Memory memory = null;
        int code = nvml.call("nvmlDeviceGetMemoryInfo_v2", handle, out.address());
        if (code == Nvml.SUCCESS) {
            memory = new Reading.Memory(word(out, 8), word(out, 32), word(out, 24));
        } else if (!FAULTS.contains(code)) {
            code = nvml.call("nvmlDeviceGetMemoryInfo", handle, out.address());
            memory = code == Nvml.SUCCESS ? new Reading.Memory(word(out, 0), word(out, 16), word(out, 8)) : null;
        }
        if (FAULTS.contains(code)) {
            return Reading.faulted(nvml.describe(code));
        }
        long mode = Objects.requireNonNullElse(nvml.number("nvmlDeviceGetComputeMode", handle), 0L);
        if (mode == COMPUTE_PROHIBITED) {
            return Reading.faulted(SmiReader.PROHIBITED);
        }
        Long utilisation = nvml.number("nvmlDeviceGetUtilizationRates", handle);
        return new Reading(
                memory,
                utilisation,
                counters.getOrDefault(handle, Optional.empty())
                        .map(gpm -> gpm.busySms(Objects.equals(utilisation, 0L)))
                        .orElse(null),
                nvml.number("nvmlDeviceGetTemperature", handle, 0),
                nvml.number("nvmlDeviceGetPowerUsage", handle),
                processes(arena, handle),
                null,
                mode == COMPUTE_EXCLUSIVE);
    }

    /** Some drivers list the clients of an MPS server in both lists, and some only in the second. */
    private List<Reading.GpuProcess> processes(Arena arena, long handle) {
        List<Reading.GpuProcess> all = new ArrayList<>(list(arena, "nvmlDeviceGetComputeRunningProcesses", handle));
        Set<Long> listed = all.stream().map(Reading.GpuProcess::pid).collect(Collectors.toSet());
        list(arena, "nvmlDeviceGetMPSComputeRunningProcesses", handle).stream()
                .filter(client -> !listed.contains(client.pid()))
                .forEach(all::add);
        return all;
    }

    private List<Reading.GpuProcess> list(Arena arena, String function, long handle) {
        MemorySegment count = arena.allocate(ValueLayout.JAVA_INT);
        for (String version : PROCESS_VERSIONS) {
            int code = Nvml.INSUFFICIENT_SIZE;
            for (int capacity = 64; code == Nvml.INSUFFICIENT_SIZE && capacity <= 1 << 14; capacity *= 4) {
                MemorySegment entries = arena.allocate(32L * capacity, Long.BYTES);
                count.set(ValueLayout.JAVA_INT, 0, capacity);
                code = nvml.call(function + version, handle, count.address(), entries.address());
                if (code == Nvml.SUCCESS) {
                    return entries(
                            entries,
                            Math.min(capacity, count.get(ValueLayout.JAVA_INT, 0)),
                            version.isEmpty() ? 16 : 24);
                }
            }
        }
        return List.of();
    }

    private static List<Reading.GpuProcess> entries(MemorySegment entries, int count, long entryBytes) {
        List<Reading.GpuProcess> processes = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            long pid = Integer.toUnsignedLong(entries.get(ValueLayout.JAVA_INT, i * entryBytes));
            long memory = word(entries, i * entryBytes + 8);
            processes.add(DeviceReader.process(pid, memory < 0 ? null : memory, ""));
        }
        return processes;
    }

    private static long word(MemorySegment struct, long offset) {
        return struct.get(ValueLayout.JAVA_LONG, offset);
    }
}

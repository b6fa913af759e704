package dev.stoker.service.machine;

import dev.stoker.board.Board;
import dev.stoker.device.Sampler;
import dev.stoker.model.Device;
import dev.stoker.model.Hold;
import dev.stoker.model.Inventory;
import dev.stoker.model.Reading;
import dev.stoker.model.Waiter;
import dev.stoker.os.OsPaths;
import dev.stoker.plan.Planner;
import dev.stoker.service.home.Workspace;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Who has which device: the driver's devices and whatever others the board names. */
public record GpuStatus(boolean hasDriver, List<Row> rows, List<Waiter> waiters) {
    /** {@code outsiders} are the processes on it that belong to no hold, other than an MPS server. */
    public record Row(
            Device device, Reading reading, List<Hold> holds, List<Reading.GpuProcess> outsiders, boolean free) {
        public static final List<String> STATES = List.of("free", "held", "reserved", "outsider", "faulty");

        /** One of {@link #STATES}. */
        public String state() {
            if (reading.fault() != null) {
                return "faulty";
            }
            if (!holds.isEmpty()) {
                return holds.stream().anyMatch(Hold::isReservation) ? "reserved" : "held";
            }
            return free ? "free" : "outsider";
        }
    }

    public static GpuStatus read(Workspace workspace) {
        Inventory inventory = workspace.sampler().inventory();
        Board.View view = workspace.board().read(System.currentTimeMillis());
        view.newer()
                .forEach(file ->
                        workspace.note(OsPaths.text(file) + " on the board is from a newer Stoker, and is left out"));
        return of(inventory, List.of(), view.holds(), view.waiters());
    }

    /** Why the driver gives no fresh readings, or null if it does. */
    public static @Nullable String driverTrouble(Workspace workspace) {
        Sampler.Sample sample = workspace.sampler().latest();
        return sample == null ? null : sample.trouble();
    }

    /** {@code offered} are devices that no driver tells of, to be listed although nobody holds them. */
    static GpuStatus of(Inventory inventory, List<Device> offered, List<Hold> posted, List<Waiter> waiters) {
        List<Hold> holds =
                posted.stream().sorted(Comparator.comparingLong(Hold::since)).toList();
        Map<String, Device> others = new TreeMap<>();
        offered.stream().filter(device -> !device.hasDriver()).forEach(device -> others.put(device.key(), device));
        Set<Long> marks = new HashSet<>();
        for (Hold hold : holds) {
            marks.add(hold.isReservation() ? Hold.UNMARKED : hold.mark());
            for (int i = 0; i < hold.ids().size(); i++) {
                String key = hold.booking().devices().get(i);
                String id = hold.ids().get(i);
                if (inventory.devices().stream().noneMatch(device -> is(device, key, id))) {
                    Device.Kind kind = Device.isOpaqueKey(key) ? Device.Kind.OPAQUE : Device.Kind.ASSUMED;
                    others.put(key, new Device(kind, key, id, "", List.of(), Map.of()));
                }
            }
        }
        List<Row> rows = new ArrayList<>();
        for (Device device : Stream.concat(inventory.devices().stream(), others.values().stream())
                .toList()) {
            Reading reading = inventory.readings().getOrDefault(device.key(), Reading.UNKNOWN);
            List<Hold> on = holds.stream()
                    .filter(hold -> IntStream.range(0, hold.ids().size())
                            .anyMatch(i -> is(
                                    device,
                                    hold.booking().devices().get(i),
                                    hold.ids().get(i))))
                    .toList();
            rows.add(new Row(
                    device,
                    reading,
                    on,
                    reading.processes().stream()
                            .filter(process -> !marks.contains(process.mark()) && !process.isMpsServer())
                            .toList(),
                    on.isEmpty() && Planner.isUsable(device, reading)));
        }
        return new GpuStatus(inventory.hasDriver(), rows, Planner.inLine(waiters, holds, inventory));
    }

    /** A card that was lost after it was booked tells only its index. */
    private static boolean is(Device device, String key, String id) {
        return device.key().equals(key)
                || (device.isUnidentified()
                        && !Device.isOpaqueKey(key)
                        && device.id().equals(id));
    }
}

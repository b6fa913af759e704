package dev.stoker.service;

import dev.stoker.board.Board;
import dev.stoker.model.Device;
import dev.stoker.model.Hold;
import dev.stoker.model.Inventory;
import dev.stoker.model.Reading;
import dev.stoker.model.Waiter;
import dev.stoker.os.OsPaths;
import dev.stoker.plan.Planner;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Who has which device: the driver's devices and whatever others the board names. */
public record GpuSheet(boolean hasDriver, List<Row> rows, List<Waiter> waiters) {
    /** {@code outsiders} are the processes on it that belong to no hold. */
    public record Row(
            Device device, Reading reading, List<Hold> holds, List<Reading.GpuProcess> outsiders, boolean free) {}

    public static GpuSheet read(Workspace workspace) {
        Inventory inventory = workspace.sampler().inventory();
        Board.View view = workspace.board().read(System.currentTimeMillis());
        view.newer()
                .forEach(file ->
                        workspace.note(OsPaths.text(file) + " on the board is from a newer Stoker, and is left out"));
        List<Hold> holds = view.holds().stream()
                .sorted(Comparator.comparingLong(Hold::since))
                .toList();
        Map<String, Device> others = new TreeMap<>();
        Set<Long> marks = new HashSet<>();
        for (Hold hold : holds) {
            marks.add(hold.isReservation() ? Hold.UNMARKED : hold.mark());
            for (int i = 0; i < hold.ids().size(); i++) {
                String key = hold.booking().devices().get(i);
                if (!inventory.readings().containsKey(key)) {
                    Device.Kind kind = Device.isOpaqueKey(key) ? Device.Kind.OPAQUE : Device.Kind.ASSUMED;
                    others.put(key, new Device(kind, key, hold.ids().get(i), "", List.of(), Map.of()));
                }
            }
        }
        List<Row> rows = new ArrayList<>();
        for (Device device : Stream.concat(inventory.devices().stream(), others.values().stream())
                .toList()) {
            Reading reading = inventory.reading(device.key());
            List<Hold> on = holds.stream()
                    .filter(hold -> hold.booking().devices().contains(device.key()))
                    .toList();
            rows.add(new Row(
                    device,
                    reading,
                    on,
                    reading.processes().stream()
                            .filter(process -> !marks.contains(process.mark()))
                            .toList(),
                    on.isEmpty() && Planner.isUsable(device, reading)));
        }
        List<Waiter> waiters = view.waiters().stream()
                .sorted(Comparator.<Waiter, Boolean>comparing(
                                waiter -> !waiter.party().urgent())
                        .thenComparingLong(waiter -> waiter.rank().since()))
                .toList();
        return new GpuSheet(inventory.hasDriver(), rows, waiters);
    }
}

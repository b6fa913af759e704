package dev.stoker.agent;

import dev.stoker.model.Device;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Inventory;
import dev.stoker.model.Needs;
import dev.stoker.model.Waiter;
import dev.stoker.plan.Demand;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A drop-in's {@code --gpus 0,1 2,3} gives each task one of those groups, whole. The planner gets a demand per group. */
final class DeviceGroups {
    private DeviceGroups() {}

    /** The demands of other jobs stay as they are. */
    static List<Demand> split(List<Demand> demands, Roster roster, List<Execution> running, Inventory inventory) {
        return demands.stream()
                .flatMap(demand -> {
                    DeviceChoice choice = roster.get(demand.job()).job().spec().devices();
                    return choice.hasGroups() ? split(demand, choice, running, inventory) : Stream.of(demand);
                })
                .toList();
    }

    private static Stream<Demand> split(
            Demand demand, DeviceChoice choice, List<Execution> running, Inventory inventory) {
        Set<String> taken = running.stream()
                .flatMap(execution -> execution.hold().booking().devices().stream())
                .collect(Collectors.toSet());
        List<List<String>> groups = choice.names().stream()
                .map(name -> inventory.present(new DeviceChoice(choice.kind(), List.of(name))).stream()
                        .map(Device::key)
                        .toList())
                .filter(keys -> !keys.isEmpty())
                .toList();
        List<List<String>> free = groups.stream()
                .filter(keys -> Collections.disjoint(keys, taken))
                .limit(demand.waiter().tasks())
                .toList();
        // With none free, the first group yields the reason to wait.
        return (free.isEmpty() ? groups.stream().limit(1) : free.stream()).map(keys -> narrowed(demand, keys));
    }

    private static Demand narrowed(Demand demand, List<String> keys) {
        Waiter all = demand.waiter();
        Waiter one =
                new Waiter(all.party(), all.needs().withThousandths(keys.size() * Needs.WHOLE), keys, 1, all.rank());
        return new Demand(
                demand.job(),
                one,
                demand.parallel(),
                demand.cpuSlots(),
                demand.longest(),
                demand.named(),
                demand.sharing());
    }
}

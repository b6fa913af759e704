package dev.stoker.service.machine;

import dev.stoker.os.Machine;
import dev.stoker.service.home.Workspace;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The lab's machines but this one. Each member may have an agent on a machine, and the latest report is used. */
public final class OtherMachines {
    private OtherMachines() {}

    /** Without those that have gone silent, whose readings are old. */
    public static List<MachineReports.Sheet> heard(Workspace workspace) {
        return all(workspace).stream().filter(sheet -> !sheet.isSilent()).toList();
    }

    public static List<MachineReports.Sheet> all(Workspace workspace) {
        Map<String, MachineReports.Sheet> byHost = new TreeMap<>();
        MachineReports.read(workspace)
                .forEach(sheet ->
                        byHost.merge(sheet.host(), sheet, (one, other) -> one.age() <= other.age() ? one : other));
        byHost.remove(Machine.host());
        return List.copyOf(byHost.values());
    }
}

package dev.stoker.service;

import dev.stoker.os.Machine;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The lab's machines but this one. Each member may have an agent on a machine, and the latest report is used. */
public final class OtherMachines {
    private OtherMachines() {}

    /** Without those that have gone silent, whose readings are old. */
    public static List<LabSheets.Sheet> heard(Workspace workspace) {
        return all(workspace).stream().filter(sheet -> !sheet.isSilent()).toList();
    }

    static List<LabSheets.Sheet> all(Workspace workspace) {
        Map<String, LabSheets.Sheet> byHost = new TreeMap<>();
        LabSheets.read(workspace)
                .forEach(sheet ->
                        byHost.merge(sheet.host(), sheet, (one, other) -> one.age() <= other.age() ? one : other));
        byHost.remove(Machine.host());
        return List.copyOf(byHost.values());
    }
}

package dev.stoker.service.machine;

import dev.stoker.model.Device;
import dev.stoker.model.Reading;
import dev.stoker.model.StokerException;
import dev.stoker.os.Machine;
import dev.stoker.os.load.HostLoad;
import dev.stoker.service.home.Workspace;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** This machine's devices and cores, and the devices of a lab's other machines, as they are now, and as they were at each earlier look. */
public final class Trends {
    /** Stands for a reading that is not known. */
    public static final int UNKNOWN = -1;

    private static final int KEPT = 300;
    private static final String ELSEWHERE = "host:";

    private final Workspace workspace;
    private final HostLoad load = new HostLoad();
    private final Map<String, List<Integer>> utilisation = new HashMap<>();
    private final Map<String, List<Integer>> busySms = new HashMap<>();
    private final Map<String, List<Integer>> memory = new HashMap<>();
    private HostLoad.Sample host = load.read();
    private GpuStatus sheet = new GpuStatus(false, List.of(), List.of());
    private List<MachineReports.Sheet> lab = List.of();
    private List<GpuStatus.Row> rows = List.of();
    private String trouble = "";

    public Trends(Workspace workspace) {
        this.workspace = workspace;
        workspace.sampler().neverStall();
    }

    /** A driver that fails or hangs shows in {@link #trouble}. */
    public void look() {
        try {
            sheet = GpuStatus.read(workspace);
            String cause = GpuStatus.driverTrouble(workspace);
            trouble = cause == null ? "" : "the GPU driver gives no readings: " + cause;
        } catch (StokerException e) {
            trouble = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
        }
        workspace.sampler().refresh();
        host = load.read();
        Map<String, GpuStatus.Row> found = new LinkedHashMap<>();
        sheet.rows()
                .forEach(row -> found.put(
                        row.device().key(),
                        with(row, row.device(), trouble.isEmpty() ? row.reading() : Reading.UNKNOWN)));
        elsewhere().forEach(row -> found.putIfAbsent(row.device().key(), row));
        rows = List.copyOf(found.values());
        for (GpuStatus.Row row : rows) {
            Reading reading = row.reading();
            Long percent = reading.utilisation();
            Long sms = reading.busySms();
            Reading.Memory bytes = reading.memory();

            add(utilisation, row, percent == null ? UNKNOWN : percent.intValue());
            add(busySms, row, sms == null ? UNKNOWN : sms.intValue());
            add(memory, row, bytes == null ? UNKNOWN : (int) (100 * bytes.used() / Math.max(1, bytes.total())));
        }
        utilisation.keySet().retainAll(found.keySet());
        busySms.keySet().retainAll(found.keySet());
        memory.keySet().retainAll(found.keySet());
    }

    public GpuStatus sheet() {
        return sheet;
    }

    public List<MachineReports.Sheet> lab() {
        return lab;
    }

    /** Those of this machine first. A reading that may be out of date is given as unknown. */
    public List<GpuStatus.Row> rows() {
        return rows;
    }

    /** Empty if there is none. */
    public String trouble() {
        return trouble;
    }

    public HostLoad.Sample host() {
        return host;
    }

    /** In percent, oldest first. */
    public List<Integer> utilisation(Device device) {
        return utilisation.getOrDefault(device.key(), List.of());
    }

    /** In percent, oldest first. */
    public List<Integer> busySms(Device device) {
        return busySms.getOrDefault(device.key(), List.of());
    }

    /** In percent of the device's memory, oldest first. */
    public List<Integer> memory(Device device) {
        return memory.getOrDefault(device.key(), List.of());
    }

    private List<GpuStatus.Row> elsewhere() {
        try {
            lab = MachineReports.read(workspace);
        } catch (StokerException e) {
            // Reading the jobs fails too, and says why.
            return rows.stream()
                    .filter(row -> row.device().key().startsWith(ELSEWHERE))
                    .map(row -> with(row, row.device(), Reading.UNKNOWN))
                    .toList();
        }
        List<GpuStatus.Row> found = new ArrayList<>();
        for (MachineReports.Sheet machine : lab) {
            for (GpuStatus.Row row : machine.host().equals(Machine.host())
                    ? List.<GpuStatus.Row>of()
                    : machine.gpus().rows()) {
                Device device = row.device();
                Device named = new Device(
                        device.kind(),
                        ELSEWHERE + machine.host() + " " + device.key(),
                        place(machine.host(), device.id()),
                        device.model(),
                        List.of(),
                        Map.of());
                found.add(
                        with(row, named, machine.isSilent() ? Reading.faulted("its agent is silent") : row.reading()));
            }
        }
        return found;
    }

    /** Devices by their ids, after the short name of their machine unless that is this one. */
    public static String place(String host, String ids) {
        return host.equals(Machine.host()) ? ids : host.replaceFirst("\\.[a-zA-Z].*", "") + ":" + ids;
    }

    private static GpuStatus.Row with(GpuStatus.Row row, Device device, Reading reading) {
        return new GpuStatus.Row(device, reading, row.holds(), row.outsiders(), row.free());
    }

    private static void add(Map<String, List<Integer>> histories, GpuStatus.Row row, int percent) {
        List<Integer> history = histories.computeIfAbsent(row.device().key(), _ -> new ArrayList<>());
        history.add(percent);
        if (history.size() > KEPT) {
            history.removeFirst();
        }
    }
}

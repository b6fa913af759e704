package dev.stoker.view;

import dev.stoker.model.Device;
import dev.stoker.model.Hold;
import dev.stoker.model.Needs;
import dev.stoker.model.Party;
import dev.stoker.model.Reading;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.Waiter;
import dev.stoker.os.Machine;
import dev.stoker.service.machine.GpuStatus;
import dev.stoker.service.machine.MachineReports;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** {@code stoker gpus} for people: a line for each device, and under it who is there. */
public final class GpusView {
    private static final int COLUMNS = 80;
    private static final int MODEL_BESIDE_SMS = 20;
    private static final long IDLE_BELOW = 5;
    private static final String INDENT = "  ";

    private final Style style;
    private final boolean detailed;

    public GpusView(Style style, boolean detailed) {
        this.style = style;
        this.detailed = detailed;
    }

    /** Whether tasks hold a GPU that hardly computes. Without a reading, it can only be called held. */
    public static boolean isHeldButIdle(GpuStatus.Row row) {
        Long utilisation = row.reading().utilisation();
        return row.state().equals("held") && utilisation != null && utilisation < IDLE_BELOW;
    }

    /** This machine as it is now, and then the lab's others. */
    public void render(GpuStatus here, List<MachineReports.Sheet> lab, Sink<String> lines) {
        if (lab.isEmpty()) {
            render(here, lines);
            return;
        }
        boolean first = true;
        if (!here.rows().isEmpty()
                && lab.stream().noneMatch(sheet -> sheet.host().equals(Machine.host()))) {
            lines.add(style.bold(Text.printable(Machine.host())) + " (this machine, with no agent of the lab's)");
            render(here, lines);
            first = false;
        }
        for (MachineReports.Sheet sheet : lab) {
            if (!first) {
                lines.add("");
            }
            first = false;
            lines.add(style.bold(sheet.host())
                    + (sheet.isSilent()
                            ? style.paint(TaskState.LOST, " (silent for " + Units.duration(sheet.age()) + ")")
                            : ""));
            render(here.hasDriver() && sheet.host().equals(Machine.host()) ? here : sheet.gpus(), lines);
        }
    }

    public void render(GpuStatus sheet, Sink<String> lines) {
        if (sheet.rows().isEmpty()) {
            lines.add(
                    sheet.hasDriver()
                            ? "The driver reports no GPUs."
                            : "No GPU driver was found, and nobody holds a device.");
        } else {
            boolean withSms =
                    sheet.rows().stream().anyMatch(row -> row.reading().busySms() != null);
            List<String> headings = new ArrayList<>(List.of("GPU", "MODEL", "MEMORY", "UTIL"));
            if (withSms) {
                headings.add("SMS");
            }
            headings.addAll(List.of("TEMP", "POWER", "STATE"));
            Table table = new Table(style, Integer.MAX_VALUE, lines, headings);
            for (GpuStatus.Row row : sheet.rows()) {
                table.add(cells(row, withSms));
                remarks(row).forEach(remark -> indented(remark).forEach(line -> table.add(List.of(line))));
            }
            table.finish();
        }
        if (!sheet.waiters().isEmpty()) {
            lines.add("");
            lines.add(style.bold("WAITING, NEXT FIRST"));
        }
        for (Waiter waiter : sheet.waiters()) {
            indented(party(waiter.party()) + ", for " + amount(waiter.needs()) + ", since "
                            + Phrases.moment(waiter.rank().since()))
                    .forEach(lines::add);
        }
    }

    private static List<String> indented(String text) {
        return Style.wrap(Text.printable(text), COLUMNS - INDENT.length()).stream()
                .map(INDENT::concat)
                .toList();
    }

    private String model(Device device, boolean withSms) {
        if (detailed) {
            return Text.printable(device.model());
        }
        return withSms ? Style.fit(Words.model(device), MODEL_BESIDE_SMS) : Words.model(device);
    }

    private List<String> cells(GpuStatus.Row row, boolean withSms) {
        Reading reading = row.reading();
        Reading.Memory memory = reading.memory();
        Long power = reading.power();
        TaskState colour =
                row.free() ? TaskState.SUCCEEDED : reading.fault() != null ? TaskState.FAILED : TaskState.HELD;
        List<String> cells = new ArrayList<>(List.of(
                Text.printable(row.device().id()),
                row.device().model().isEmpty() ? Phrases.UNKNOWN : model(row.device(), withSms),
                memory == null ? Phrases.UNKNOWN : Units.size(memory.used()) + "/" + Units.size(memory.total()),
                Phrases.percent(reading.utilisation())));
        if (withSms) {
            cells.add(Phrases.percent(reading.busySms()));
        }
        cells.addAll(List.of(
                reading.temperature() == null ? Phrases.UNKNOWN : reading.temperature() + "°C",
                power == null ? Phrases.UNKNOWN : power / 1000 + "W",
                style.paint(colour, isHeldButIdle(row) ? "held, idle" : row.state())));
        return cells;
    }

    private List<String> remarks(GpuStatus.Row row) {
        List<String> remarks = new ArrayList<>();
        if (detailed && row.device().hasDriver()) {
            remarks.add(row.device().key());
        }
        if (row.reading().fault() != null) {
            remarks.add(row.reading().fault());
        }
        Map<Object, List<Hold>> alike = new LinkedHashMap<>();
        for (Hold hold : row.holds()) {
            Object group = detailed ? alike.size() : List.of(hold.party(), hold.isReservation());
            alike.computeIfAbsent(group, _ -> new ArrayList<>()).add(hold);
        }
        alike.values().forEach(holds -> remarks.add(holder(holds)));
        if (row.state().equals("outsider") && row.outsiders().isEmpty()) {
            remarks.add("in use, though the driver names no process");
        }
        for (Reading.GpuProcess process : detailed ? row.reading().processes() : row.outsiders()) {
            remarks.add((row.outsiders().contains(process) ? "outside process " : "process ") + process.pid()
                    + (process.name().isEmpty() ? "" : " (" + process.name() + ")")
                    + " of " + Objects.requireNonNullElse(process.user(), "an unknown user")
                    + (process.memory() == null ? "" : ", " + Phrases.size(process.memory())));
        }
        return remarks;
    }

    /** One line for a party's holds on a device, oldest first. */
    private static String holder(List<Hold> holds) {
        Hold first = holds.getFirst();
        long vram = holds.stream().mapToLong(hold -> hold.booking().vram()).sum();
        int thousandths =
                holds.stream().mapToInt(hold -> hold.booking().thousandths()).sum();
        String part = vram > 0 ? Units.size(vram) : share(thousandths) + " of it";
        long until = holds.stream().anyMatch(hold -> hold.until() == 0)
                ? 0
                : holds.stream().mapToLong(Hold::until).max().orElse(0);
        return (first.isReservation() ? "reserved by " : "held by ") + party(first.party())
                + (first.booking().isExclusive()
                        ? ""
                        : ", " + (holds.size() > 1 ? holds.size() + " tasks in " : "") + part)
                + ", since " + Phrases.moment(first.since())
                + (until == 0 ? "" : (first.isReservation() ? ", until " : ", at most until ") + Phrases.moment(until));
    }

    private static String party(Party party) {
        return party.user()
                + (party.purpose().isEmpty() ? "" : ": " + party.purpose())
                + (party.urgent() ? " (urgent)" : "");
    }

    private static String amount(Needs needs) {
        List<String> parts = new ArrayList<>();
        if (needs.vram() > 0) {
            parts.add(Units.size(needs.vram()) + " on " + Text.count(needs.deviceCount(), "device"));
        } else if (needs.isShare()) {
            parts.add(share(needs.thousandths()) + " of a device");
        } else if (needs.deviceCount() > 0) {
            parts.add(Text.count(needs.deviceCount(), "device"));
        }
        if (needs.cpus() > 0) {
            parts.add(Text.count(needs.cpus(), "core"));
        }
        if (needs.memory() > 0) {
            parts.add(Units.size(needs.memory()) + " of host memory");
        }
        return String.join(" and ", parts);
    }

    private static String share(int thousandths) {
        return BigDecimal.valueOf(thousandths, 3).stripTrailingZeros().toPlainString();
    }
}

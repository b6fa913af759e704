package dev.stoker.cli.view;

import dev.stoker.model.Booking;
import dev.stoker.model.Hold;
import dev.stoker.model.Needs;
import dev.stoker.model.Party;
import dev.stoker.model.Reading;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.Waiter;
import dev.stoker.service.GpuSheet;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** {@code stoker gpus} for people: a line for each device, and under it who is there. */
public final class GpusView {
    private final Style style;
    private final boolean detailed;

    public GpusView(Style style, boolean detailed) {
        this.style = style;
        this.detailed = detailed;
    }

    public void render(GpuSheet sheet, Sink<String> lines) {
        if (sheet.rows().isEmpty()) {
            lines.add(
                    sheet.hasDriver()
                            ? "The driver reports no GPUs."
                            : "No GPU driver was found, and nobody holds a device.");
        } else {
            Table table = new Table(
                    style,
                    Integer.MAX_VALUE,
                    lines,
                    List.of("GPU", "MODEL", "MEMORY", "UTIL", "TEMP", "POWER", "STATE"));
            for (GpuSheet.Row row : sheet.rows()) {
                table.add(cells(row));
                remarks(row).forEach(remark -> table.add(List.of("  " + Text.printable(remark))));
            }
            table.finish();
        }
        for (Waiter waiter : sheet.waiters()) {
            lines.add(Text.printable("Waiting: " + party(waiter.party()) + ", for " + amount(waiter.needs())
                    + ", since " + Phrases.moment(waiter.rank().since())));
        }
    }

    private List<String> cells(GpuSheet.Row row) {
        Reading reading = row.reading();
        Reading.Memory memory = reading.memory();
        Long power = reading.power();
        TaskState colour =
                row.free() ? TaskState.SUCCEEDED : reading.fault() != null ? TaskState.FAILED : TaskState.HELD;
        return List.of(
                Text.printable(row.device().id()),
                row.device().model().isEmpty()
                        ? Phrases.UNKNOWN
                        : Text.printable(row.device().model()),
                memory == null ? Phrases.UNKNOWN : Units.size(memory.used()) + "/" + Units.size(memory.total()),
                reading.utilisation() == null ? Phrases.UNKNOWN : reading.utilisation() + "%",
                reading.temperature() == null ? Phrases.UNKNOWN : reading.temperature() + "°C",
                power == null ? Phrases.UNKNOWN : power / 1000 + "W",
                style.paint(colour, GpusJson.state(row)));
    }

    private List<String> remarks(GpuSheet.Row row) {
        List<String> remarks = new ArrayList<>();
        if (detailed && row.device().hasDriver()) {
            remarks.add(row.device().key());
        }
        if (row.reading().fault() != null) {
            remarks.add(row.reading().fault());
        }
        for (Hold hold : row.holds()) {
            Booking booking = hold.booking();
            String part = booking.vram() > 0 ? Units.size(booking.vram()) : share(booking.thousandths());
            remarks.add((hold.isReservation() ? "reserved by " : "held by ") + party(hold.party())
                    + (booking.isExclusive() ? "" : ", " + part + " of it")
                    + ", since " + Phrases.moment(hold.since())
                    + (hold.until() == 0
                            ? ""
                            : (hold.isReservation() ? ", until " : ", at most until ") + Phrases.moment(hold.until())));
        }
        for (Reading.GpuProcess process : detailed ? row.reading().processes() : row.outsiders()) {
            remarks.add((row.outsiders().contains(process) ? "outside process " : "process ") + process.pid()
                    + (process.name().isEmpty() ? "" : " (" + process.name() + ")")
                    + " of " + Objects.requireNonNullElse(process.user(), "an unknown user")
                    + (process.memory() == null ? "" : ", " + Phrases.size(process.memory())));
        }
        return remarks;
    }

    private static String party(Party party) {
        return party.user()
                + (party.purpose().isEmpty() ? "" : ": " + party.purpose())
                + (party.urgent() ? " (urgent)" : "");
    }

    private static String amount(Needs needs) {
        if (needs.vram() > 0) {
            return Units.size(needs.vram()) + " on " + Text.count(needs.deviceCount(), "device");
        }
        return needs.isShare()
                ? share(needs.thousandths()) + " of a device"
                : Text.count(needs.deviceCount(), "device");
    }

    private static String share(int thousandths) {
        return BigDecimal.valueOf(thousandths, 3).stripTrailingZeros().toPlainString();
    }
}

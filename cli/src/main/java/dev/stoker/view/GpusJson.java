package dev.stoker.view;

import dev.stoker.json.Json;
import dev.stoker.model.Booking;
import dev.stoker.model.Hold;
import dev.stoker.model.Party;
import dev.stoker.model.Reading;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.machine.GpuStatus;
import dev.stoker.service.machine.MachineReports;
import java.math.BigDecimal;

/** {@code stoker gpus} for programs. Fields may be added, and none may change. */
public final class GpusJson {
    private GpusJson() {}

    /** This machine, and in a lab also every machine that has an agent. */
    public static Json of(Workspace workspace) {
        Json here = of(GpuStatus.read(workspace));
        return workspace.isLab()
                ? here.put(
                        "machines",
                        MachineReports.read(workspace).stream()
                                .map(GpusJson::machine)
                                .toList())
                : here;
    }

    private static Json machine(MachineReports.Sheet sheet) {
        return new Json()
                .put("host", sheet.host())
                .put("role", sheet.role())
                .put("silent", sheet.isSilent())
                .put("age", Phrases.seconds(sheet.age()))
                .put("gpus", sheet.gpus().rows().stream().map(GpusJson::row).toList());
    }

    public static Json of(GpuStatus sheet) {
        return new Json()
                .put("gpus", sheet.rows().stream().map(GpusJson::row).toList())
                .put(
                        "waiters",
                        sheet.waiters().stream()
                                .map(waiter -> party(waiter.party())
                                        .put(
                                                "gpus",
                                                BigDecimal.valueOf(
                                                        waiter.needs().thousandths(), 3))
                                        .put(
                                                "since",
                                                Phrases.timestamp(waiter.rank().since())))
                                .toList());
    }

    private static Json row(GpuStatus.Row row) {
        Reading reading = row.reading();
        Reading.Memory memory = reading.memory();
        Long power = reading.power();
        return new Json()
                .put("id", row.device().id())
                .put("uuid", row.device().uuid())
                .put("model", Phrases.orNull(row.device().model()))
                .put("state", row.state())
                .put("memory_total", memory == null ? null : Long.valueOf(memory.total()))
                .put("memory_used", memory == null ? null : Long.valueOf(memory.used()))
                .put("memory_free", memory == null ? null : Long.valueOf(memory.free()))
                .put("utilisation", reading.utilisation())
                .put("busy_sms", reading.busySms())
                .put("temperature", reading.temperature())
                .put("power", power == null ? null : BigDecimal.valueOf(power, 3))
                .put("fault", reading.fault())
                .put("holders", row.holds().stream().map(GpusJson::holder).toList())
                .put(
                        "outsiders",
                        row.outsiders().stream()
                                .map(process -> new Json()
                                        .put("pid", process.pid())
                                        .put("user", process.user())
                                        .put("name", Phrases.orNull(process.name()))
                                        .put("memory", process.memory()))
                                .toList());
    }

    private static Json holder(Hold hold) {
        Booking booking = hold.booking();
        return party(hold.party())
                .put("kind", hold.isReservation() ? "reservation" : "task")
                .put("share", booking.thousandths() == 0 ? null : BigDecimal.valueOf(booking.thousandths(), 3))
                .put("vram", booking.vram() == 0 ? null : Long.valueOf(booking.vram()))
                .put("since", Phrases.timestamp(hold.since()))
                .put("until", Phrases.timestamp(hold.until()));
    }

    private static Json party(Party party) {
        return new Json()
                .put("user", party.user())
                .put("purpose", Phrases.orNull(party.purpose()))
                .put("urgent", party.urgent());
    }
}

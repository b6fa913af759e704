package dev.stoker.json;

import dev.stoker.model.Attempt;
import dev.stoker.model.Booking;
import dev.stoker.model.Ending;
import dev.stoker.model.Incidents;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Outcome;
import dev.stoker.model.Pause;
import dev.stoker.model.StopReason;
import dev.stoker.model.Usage;
import java.util.stream.Collectors;

/** The stored form of the parts of an attempt. */
public final class AttemptJson {
    private AttemptJson() {}

    public static Json of(Booking booking) {
        return new Json()
                .put("devices", booking.devices())
                .put("thousandths", booking.thousandths())
                .put("vram", booking.vram())
                .put("cpus", booking.cpus())
                .put("memory", booking.memory());
    }

    public static Booking booking(Json json) {
        return new Booking(
                json.strings("devices"),
                json.integer("thousandths"),
                json.number("vram"),
                json.integers("cpus"),
                json.number("memory"));
    }

    public static Json of(Attempt.Location location) {
        Json json = of(location.booking())
                .put("host", location.host())
                .put("gpus", location.gpus())
                .put("port", location.port())
                .put("code", location.code())
                .put("boot", location.keeper().boot())
                .put("pid", location.keeper().pid())
                .put("ticks", location.keeper().startTicks())
                .put("mark", location.keeper().mark())
                .put("uptime", location.uptime());
        if (!location.pause().equals(Pause.NONE)) {
            json.put("pause", of(location.pause()));
        }
        Incidents incidents = location.incidents();
        // The queues find the few attempts that have incidents by this field's name.
        return incidents.isEmpty()
                ? json
                : json.put(
                        "incidents",
                        new Json().put("killed", incidents.killed()).put("other_gpus", incidents.otherGpus()));
    }

    public static Attempt.Location location(Json json) {
        return new Attempt.Location(
                json.string("host"),
                booking(json),
                json.strings("gpus"),
                json.integer("port"),
                new KeeperId(json.string("boot"), json.integer("pid"), json.number("ticks"), json.number("mark")),
                json.string("code"),
                json.has("incidents") ? incidents(json.object("incidents")) : Incidents.NONE,
                json.has("uptime") ? json.number("uptime") : 0,
                json.has("pause") ? pause(json.object("pause")) : Pause.NONE);
    }

    public static Json of(Ending ending) {
        Json json = new Json().put("at", ending.at());
        switch (ending.outcome()) {
            case Outcome.Exited exited -> json.put("code", exited.code());
            // Stoker 0.1.0 refuses a cause that it does not know.
            case Outcome.Displaced displaced
            when displaced.cause() == Outcome.Displaced.Cause.SHARED_FAULT ->
                json.put("code", displaced.code())
                        .put("displaced", Outcome.Displaced.Cause.FAULTY_DEVICE)
                        .put("shared_fault", true);
            case Outcome.Displaced displaced ->
                json.put("code", displaced.code()).put("displaced", displaced.cause());
            case Outcome.Stopped stopped -> json.put("stopped", stopped.reason());
            case Outcome.Lost lost -> json.put("lost", lost.cause());
            case Outcome.NotStarted _ -> json.put("not_started", true);
        }
        Usage usage = ending.usage();
        return usage.equals(Usage.UNKNOWN)
                ? json
                : json.put("peak_vram", usage.peakVram())
                        .put("peak_memory", usage.peakMemory())
                        .put("utilisation", usage.utilisation())
                        .put("busy_sms", usage.busySms());
    }

    public static Ending ending(Json json) {
        return new Ending(
                outcome(json),
                json.number("at"),
                new Usage(
                        json.optionalNumber("peak_vram"),
                        json.optionalNumber("peak_memory"),
                        json.optionalNumber("utilisation"),
                        json.optionalNumber("busy_sms")));
    }

    private static Incidents incidents(Json json) {
        return Incidents.NONE.withKilled(json.strings("killed")).withOtherGpus(json.strings("other_gpus"));
    }

    private static Outcome outcome(Json json) {
        if (json.flag("shared_fault")) {
            return new Outcome.Displaced(json.integer("code"), Outcome.Displaced.Cause.SHARED_FAULT);
        }
        if (json.has("displaced")) {
            return new Outcome.Displaced(json.integer("code"), json.choice("displaced", Outcome.Displaced.Cause.class));
        }
        if (json.has("stopped")) {
            return new Outcome.Stopped(json.choice("stopped", StopReason.class));
        }
        if (json.has("lost")) {
            return new Outcome.Lost(json.string("lost"));
        }
        return json.flag("not_started") ? new Outcome.NotStarted() : new Outcome.Exited(json.integer("code"));
    }

    private static Json of(Pause pause) {
        Json room = new Json();
        pause.room().forEach(room::put);
        return new Json()
                .put("phase", pause.phase())
                .put("since", pause.since())
                .put("before", pause.before())
                .put("pids", pause.pids())
                .put("room", room)
                .put("memory", pause.memory())
                .put("note", pause.note());
    }

    private static Pause pause(Json json) {
        Json room = json.object("room");
        return new Pause(
                json.choice("phase", Pause.Phase.class),
                json.number("since"),
                json.number("before"),
                json.integers("pids"),
                room.keys().stream().collect(Collectors.toMap(device -> device, room::number)),
                json.number("memory"),
                json.string("note"));
    }
}

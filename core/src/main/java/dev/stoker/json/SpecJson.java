package dev.stoker.json;

import dev.stoker.model.Axis;
import dev.stoker.model.Command;
import dev.stoker.model.Conditions;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Draws;
import dev.stoker.model.JobSettings;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Law;
import dev.stoker.model.Needs;
import dev.stoker.model.Origin;
import dev.stoker.model.Shuffle;
import dev.stoker.model.Work;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The stored form of a job. The format that holds it carries the version. */
public final class SpecJson {
    private SpecJson() {}

    public static Json of(JobSpec spec) {
        return new Json()
                .put("name", spec.name())
                .put("title", spec.title())
                .put("work", of(spec.work()))
                .put("origin", of(spec.origin()))
                .put("devices", of(spec.devices()))
                .put("needs", of(spec.needs()))
                .put("policy", SettingsJson.of(spec.policy(), essentials(spec.work())));
    }

    public static JobSpec spec(Json json) {
        return new JobSpec(
                json.string("name"),
                json.string("title"),
                work(json.object("work")),
                origin(json.object("origin")),
                devices(json.object("devices")),
                needs(json.object("needs")),
                SettingsJson.policy(json.object("policy")));
    }

    public static Json of(Work work) {
        Json json = new Json()
                .put("columns", work.columns())
                .put("rows", work.rows())
                .put("verbatim", work.verbatim())
                .put("axes", work.axes().stream().map(SpecJson::of).toList());
        if (work.template() instanceof Command.Argv argv) {
            json.put("argv", argv.arguments());
        } else if (work.template() instanceof Command.Line line) {
            json.put("line", line.text());
        }
        if (work.draws() != null) {
            json.put("random", of(work.draws()));
        }
        if (work.addedFrom() != null) {
            json.put("added_from", work.addedFrom());
        }
        if (work.leader() != null) {
            json.put("leader", work.leader());
        }
        Shuffle shuffle = work.shuffle();
        return shuffle == null ? json : json.put("seed", shuffle.seed()).put("points", shuffle.size());
    }

    public static Json of(DeviceChoice devices) {
        return new Json().put("kind", devices.kind()).put("names", devices.names());
    }

    public static DeviceChoice devices(Json json) {
        return new DeviceChoice(json.choice("kind", DeviceChoice.Kind.class), json.strings("names"));
    }

    public static Json of(Needs needs) {
        return SettingsJson.of(JobSettings.needs(), needs.settings());
    }

    public static Needs needs(Json json) {
        return Needs.of(SettingsJson.values(JobSettings.needs(), json));
    }

    private static Work work(Json json) {
        Command template = null;
        if (json.has("argv")) {
            template = new Command.Argv(json.strings("argv"));
        } else if (json.has("line")) {
            template = new Command.Line(json.string("line"));
        }
        return new Work(
                template,
                json.strings("columns"),
                json.integer("rows"),
                json.objects("axes", SpecJson::axis),
                json.has("seed") ? new Shuffle(json.number("seed"), json.number("points")) : null,
                json.flag("verbatim"),
                json.has("random") ? draws(json.object("random")) : null,
                json.has("added_from") ? json.integer("added_from") : null,
                json.optionalNumber("leader"));
    }

    /** What the work uses that Stoker 0.1.0 would pass over, and so run other tasks. */
    private static List<String> essentials(Work work) {
        List<String> used = new ArrayList<>();
        if (work.draws() != null) {
            used.add(JobSettings.RANDOM.flag());
        }
        if (work.leader() != null) {
            used.add(JobSettings.AFTER_EACH.flag());
        }
        if (work.addedFrom() != null) {
            used.add(SettingsJson.ADD);
        }
        return used;
    }

    private static Json of(Draws draws) {
        return new Json()
                .put("seed", draws.seed())
                .put("count", draws.count())
                .put("laws", draws.laws().stream().map(SpecJson::of).toList());
    }

    private static Draws draws(Json json) {
        return new Draws(json.objects("laws", SpecJson::law), json.number("seed"), json.integer("count"));
    }

    private static Json of(Law law) {
        return switch (law) {
            case Law.Discrete discrete -> of(discrete.values()).put("law", "choice");
            case Law.Continuous range ->
                new Json()
                        .put("name", range.name())
                        .put("low", range.low().toString())
                        .put("high", range.high().toString())
                        .put("law", range.logarithmic() ? "loguniform" : "uniform");
        };
    }

    private static Law law(Json json) {
        String kind = json.string("law");
        return switch (kind) {
            case "choice" -> new Law.Discrete(axis(json));
            case "uniform", "loguniform" ->
                new Law.Continuous(
                        json.string("name"), bound(json, "low"), bound(json, "high"), kind.equals("loguniform"));
            default -> throw new Json.MalformedException("the law " + kind + " needs a newer Stoker");
        };
    }

    private static BigDecimal bound(Json json, String key) {
        try {
            return new BigDecimal(json.string(key));
        } catch (NumberFormatException e) {
            throw new Json.MalformedException("\"" + key + "\" must be a number");
        }
    }

    private static Axis axis(Json json) {
        return new Axis(json.string("name"), json.objects("values", SpecJson::segment));
    }

    private static Json of(Axis axis) {
        return new Json()
                .put("name", axis.name())
                .put("values", axis.segments().stream().map(SpecJson::of).toList());
    }

    private static Json of(Axis.Segment segment) {
        return switch (segment) {
            case Axis.Literal literal -> new Json().put("text", literal.text());
            case Axis.Range range ->
                new Json()
                        .put("first", range.first())
                        .put("step", range.step())
                        .put("size", range.size())
                        .put("width", range.width());
        };
    }

    private static Axis.Segment segment(Json json) {
        return json.has("text")
                ? new Axis.Literal(json.string("text"))
                : new Axis.Range(json.number("first"), json.number("step"), json.number("size"), json.integer("width"));
    }

    private static Json of(Origin origin) {
        return new Json()
                .put("directory", origin.directory())
                .put("run_directory", origin.runDirectory())
                .put("umask", origin.umask())
                .put("commit", origin.commit())
                .put("edited", origin.edited())
                .put("code_digest", origin.codeDigest())
                .put("edits", origin.edits())
                .put("conditions", origin.conditions().isKnown() ? of(origin.conditions()) : null);
    }

    private static Json of(Conditions conditions) {
        return new Json()
                .put("host", conditions.host())
                .put("nice", conditions.nice())
                .put("cores", conditions.cores())
                .put(
                        "limits",
                        new TreeMap<>(conditions.limits())
                                .entrySet().stream()
                                        .map(entry -> new Json()
                                                .put("resource", entry.getKey())
                                                .put("soft", entry.getValue().soft())
                                                .put("hard", entry.getValue().hard()))
                                        .toList());
    }

    private static Conditions conditions(Json json) {
        Map<Integer, Conditions.Limit> limits = new TreeMap<>();
        for (Json limit : json.objects("limits", each -> each)) {
            limits.put(limit.integer("resource"), new Conditions.Limit(limit.number("soft"), limit.number("hard")));
        }
        return new Conditions(json.string("host"), json.integer("nice"), json.integers("cores"), limits);
    }

    private static Origin origin(Json json) {
        return new Origin(
                json.string("directory"),
                json.string("run_directory"),
                json.integer("umask"),
                json.string("commit"),
                json.flag("edited"),
                json.string("code_digest"),
                json.has("edits") ? json.string("edits") : "",
                json.has("conditions") ? conditions(json.object("conditions")) : Conditions.UNKNOWN);
    }
}

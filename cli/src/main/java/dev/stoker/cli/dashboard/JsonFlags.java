package dev.stoker.cli.dashboard;

import dev.stoker.cli.gpu.ReserveVerb;
import dev.stoker.json.Json;
import dev.stoker.model.Axis;
import dev.stoker.model.Command;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Placeholders;
import dev.stoker.model.Setting;
import dev.stoker.model.SettingValues;
import dev.stoker.model.Shell;
import dev.stoker.model.Spelling;
import dev.stoker.model.UsageException;
import dev.stoker.service.hold.Reservations;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Amendment;
import dev.stoker.service.submit.Extension;
import dev.stoker.service.submit.JobRequest;
import dev.stoker.service.submit.WorkRequest;
import dev.stoker.web.RequestParser;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** Reads the web API's bodies as the flags that their fields are named after, so that both mean the same. */
final class JsonFlags implements RequestParser {
    private static final List<String> RESERVATION_FIELDS =
            List.of("gpus", "ids", "gpus_per_task", "gpu_model", "for", "note", "urgent", "ignore_outsiders");

    @Override
    public JobRequest job(Json body) {
        requireKnown(
                body,
                Stream.concat(
                                Stream.of("command", "params"),
                                JobSettings.all().stream().map(Setting::field))
                        .toList());
        Command command = command(body);
        SettingValues given =
                SettingValues.read(JobSettings.all(), setting -> text(body, setting.field(), setting::join));
        WorkRequest.Sweep sweep = WorkRequest.Sweep.of(axes(body.get("params")).toList(), null, given);
        return JobRequest.of(WorkRequest.of(command, sweep), given);
    }

    @Override
    public List<Reservations.Reserved> reserve(Workspace workspace, Json body) {
        requireKnown(body, RESERVATION_FIELDS);
        List<String> flags = new ArrayList<>(List.of("--no-wait"));
        body.keys()
                .forEach(field -> Stream.ofNullable(text(body, field, values -> String.join(",", values)))
                        .forEach(text -> flags.add("--" + field.replace('_', '-') + "=" + text)));
        return parse(new ReserveVerb(), flags).reserve(workspace);
    }

    @Override
    public Amendment amendment(Json body, List<Setting<?>> allowed) {
        requireKnown(
                body,
                Stream.concat(Stream.of("unset"), allowed.stream().map(Setting::field))
                        .toList());
        String named = text(body, "unset", names -> String.join(",", names));
        List<String> unset = new ArrayList<>(named == null ? List.of() : List.of(named.split(",", -1)));
        SettingValues given = SettingValues.read(allowed, setting -> text(body, setting.field(), setting::join));
        // A switch that is false has been read as not given.
        allowed.stream()
                .filter(setting -> setting.label().isEmpty() && body.has(setting.field()) && !given.has(setting))
                .forEach(setting -> unset.add(setting.field()));
        return Amendment.of(given, unset);
    }

    @Override
    public Extension.Request addition(Json body) {
        requireKnown(body, List.of("command", "params", "samples", "repeat"));
        List<Axis> axes = axes(body.get("params")).toList();
        Command command = body.has("command") ? command(body) : null;
        int samples = SettingValues.read(
                        List.of(JobSettings.SAMPLES), setting -> text(body, setting.field(), setting::join))
                .get(JobSettings.SAMPLES);
        boolean repeats = switch (body.get("repeat")) {
            case null -> false;
            case Boolean flag -> flag;
            default -> throw new UsageException("\"repeat\" is true or false");
        };
        List<String> words =
                new ArrayList<>(samples == 0 ? List.of() : List.of("--samples", Integer.toString(samples)));
        words.addAll(repeats ? List.of("--repeat") : List.of());
        // Values that -p cannot spell count as a table, which `show` knows that it cannot repeat.
        axes.forEach(axis ->
                words.addAll(Spelling.of(axis).map(text -> List.of("-p", text)).orElse(List.of("--params", "…"))));
        words.addAll(command == null ? List.of() : List.of("-c", command.shellLine()));
        return new Extension.Request(
                new WorkRequest(command, "", false, false, WorkRequest.Sweep.over(axes)), samples, repeats, words);
    }

    private static Command command(Json body) {
        return switch (body.get("command")) {
            case String line
            when line.isBlank() -> throw new UsageException("\"command\" is empty; give it a bash line");
            case String line -> new Command.Line(scalar("command", line));
            case List<?> words
            when !words.isEmpty() ->
                new Command.Argv(
                        words.stream().map(word -> scalar("command", word)).toList());
            case null, default ->
                throw new UsageException("\"command\" must be a bash line, or a list of a program and its arguments");
        };
    }

    private static <T> T parse(T verb, List<String> flags) {
        try {
            new CommandLine(verb)
                    .setExpandAtFiles(false)
                    .setAllowOptionsAsOptionParameters(true)
                    .parseArgs(flags.toArray(String[]::new));
            return verb;
        } catch (CommandLine.ParameterException e) {
            throw new UsageException(String.valueOf(e.getMessage()), e);
        }
    }

    private static void requireKnown(Json body, List<String> fields) {
        for (String field : body.keys()) {
            if (!fields.contains(field)) {
                throw new UsageException(
                        "there is no field " + Shell.quote(field) + "; choose from " + String.join(", ", fields));
            }
        }
    }

    /** A field's value as it would be typed after its flag; null if it has none. */
    private static @Nullable String text(Json body, String field, Function<List<String>, String> join) {
        return switch (body.get(field)) {
            case null -> null;
            case List<?> values ->
                values.isEmpty()
                        ? null
                        : join.apply(
                                values.stream().map(each -> scalar(field, each)).toList());
            case Object value -> scalar(field, value);
        };
    }

    /** A list holds exact values, and anything else is written as for -p. */
    private static Stream<Axis> axes(@Nullable Object params) {
        if (params == null) {
            return Stream.empty();
        }
        if (!(params instanceof Json object)) {
            throw new UsageException("\"params\" must be an object, like {\"lr\": [0.1, 0.01], \"seed\": \"1..5\"}");
        }
        return object.keys().stream().map(name -> {
            if (!Placeholders.isName(name)) {
                throw new UsageException(Shell.quote(name)
                        + " cannot name a parameter; start with a letter, and go on with letters, digits, _, - or .");
            }
            if (!(object.get(name) instanceof List<?> values)) {
                return Axis.parse(name + "=" + scalar(name, object.get(name)));
            }
            if (values.isEmpty()) {
                throw new UsageException("the parameter " + name + " has no values");
            }
            return new Axis(
                    name,
                    values.stream()
                            .<Axis.Segment>map(value -> new Axis.Literal(scalar(name, value)))
                            .toList());
        });
    }

    private static String scalar(String field, @Nullable Object value) {
        return switch (value) {
            case String text when text.indexOf('\0') < 0 -> text;
            case String _ -> throw new UsageException("\"" + field + "\" holds a NUL character, which no command can");
            case Json.Numeral number -> number.text();
            case Boolean flag -> flag.toString();
            case null, default -> throw new UsageException("\"" + field + "\" takes text, numbers, true or false");
        };
    }
}

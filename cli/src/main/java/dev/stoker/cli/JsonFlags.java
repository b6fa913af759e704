package dev.stoker.cli;

import dev.stoker.json.Json;
import dev.stoker.model.Axis;
import dev.stoker.model.Placeholders;
import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import dev.stoker.model.Values;
import dev.stoker.service.JobRequest;
import dev.stoker.service.Reservations;
import dev.stoker.service.Terms;
import dev.stoker.service.WorkRequest;
import dev.stoker.service.Workspace;
import dev.stoker.web.Bodies;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** Reads the web API's bodies as the flags that their fields are named after, so that both mean the same. */
final class JsonFlags implements Bodies {
    private static final List<String> JOB_FIELDS = List.of(
            "name",
            "chunks",
            "samples",
            "shuffle",
            "seed",
            "gpus",
            "ids",
            "gpus_per_task",
            "vram",
            "cpus",
            "mem",
            "gpu_model",
            "ignore_outsiders",
            "urgent",
            "jobs",
            "retries",
            "retry_delay",
            "success_codes",
            "timeout",
            "stall",
            "grace",
            "fast",
            "warm",
            "mps",
            "fail_fast",
            "preemptible",
            "repeatable",
            "notify",
            "priority",
            "after",
            "after_any",
            "snapshot",
            "resume");
    private static final List<String> RESERVATION_FIELDS =
            List.of("gpus", "ids", "gpus_per_task", "gpu_model", "for", "note", "urgent", "ignore_outsiders");

    @Override
    public JobRequest job(Json body) {
        List<String> flags = flags(body, JOB_FIELDS, List.of("command", "params"));
        List<String> program = null;
        switch (body.get("command")) {
            case String line -> flags.add("--command=" + scalar("command", line));
            case List<?> words
            when !words.isEmpty() ->
                program = words.stream().map(word -> scalar("command", word)).toList();
            case null, default ->
                throw new UsageException("\"command\" must be a bash line, or a list of a program and its arguments");
        }
        SubmitVerb verb = parse(new SubmitVerb(), flags);
        WorkRequest work = verb.work.request(program);
        List<Axis> axes =
                Stream.concat(axes(body.get("params")), work.axes().stream()).toList();
        return new JobRequest(
                verb.name,
                new WorkRequest(
                        work.template(), work.file(), axes, null, work.samples(), work.shuffle(), work.seed(), false),
                verb.policy.applyTo(verb.needs.applyTo(Terms.DEFAULT)),
                Values.priority("--priority", verb.priority),
                verb.after,
                verb.afterAny,
                verb.snapshot,
                verb.resume);
    }

    @Override
    public List<Reservations.Reserved> reserve(Workspace workspace, Json body) {
        List<String> flags = flags(body, RESERVATION_FIELDS, List.of());
        flags.add("--no-wait");
        return parse(new ReserveVerb(), flags).reserve(workspace);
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

    /** {@code others} are fields that the caller reads. */
    private static List<String> flags(Json body, List<String> fields, List<String> others) {
        List<String> flags = new ArrayList<>();
        for (String field : body.keys()) {
            Object value = body.get(field);
            if (fields.contains(field) && value != null && !(value instanceof List<?> none && none.isEmpty())) {
                String text = value instanceof List<?> values
                        ? values.stream().map(each -> scalar(field, each)).collect(Collectors.joining(","))
                        : scalar(field, value);
                flags.add("--" + field.replace('_', '-') + "=" + text);
            } else if (!fields.contains(field) && !others.contains(field)) {
                throw new UsageException("there is no field " + Shell.quote(field) + "; choose from "
                        + Stream.concat(others.stream(), fields.stream()).collect(Collectors.joining(", ")));
            }
        }
        return flags;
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

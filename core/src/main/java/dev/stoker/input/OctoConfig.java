package dev.stoker.input;

import dev.stoker.json.Json;
import dev.stoker.model.Limits;
import dev.stoker.model.Retries;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An OctoRun config.
 *
 * @param gpus ids as listed, repeats included; none for {@code auto}
 * @param statusInterval in milliseconds
 * @param arguments the kwargs as a worker gets them
 */
public record OctoConfig(
        String script,
        List<String> gpus,
        int chunks,
        String logs,
        String locks,
        long statusInterval,
        Retries retries,
        List<String> arguments) {
    private static final List<String> KEYS = List.of(
            "script_path",
            "gpus",
            "total_chunks",
            "log_dir",
            "chunk_lock_dir",
            "monitor_interval",
            "restart_failed",
            "max_retries",
            "success_codes",
            "kwargs",
            "memory_threshold");

    /** The config that {@code save_config} writes. */
    public static String template(String script) {
        return """
                {
                    "script_path": %s,
                    "gpus": "auto",
                    "total_chunks": 128,
                    "log_dir": "./logs",
                    "chunk_lock_dir": "./logs/locks",
                    "monitor_interval": 60,
                    "restart_failed": false,
                    "max_retries": 3,
                    "memory_threshold": 90,
                    "kwargs": {}
                }
                """.formatted(Json.forUsers(script));
    }

    /** {@code overrides} is the JSON of {@code --kwargs}, whose keys replace those of the config's kwargs. */
    public static OctoConfig read(byte[] bytes, String name, String overrides, Consumer<String> warnings) {
        if (bytes.length > Limits.JSON_BYTES) {
            throw new UsageException(name + " is larger than 1 MiB, the limit for a config");
        }
        String text = SavedText.decode(bytes);
        Fields fields = new Fields(parse(text, name), text, name);
        fields.json.keys().stream()
                .filter(key -> !KEYS.contains(key))
                .forEach(key -> warnings.accept(
                        "warning: " + fields.place(key) + ": the key \"" + key + "\" means nothing, and is ignored"));
        Json kwargs = fields.read("kwargs", new Json(), fields.json::object);
        Json extra = parse(overrides, "--kwargs");
        extra.keys().forEach(key -> kwargs.put(key, extra.get(key)));
        List<String> arguments = kwargs.keys().stream()
                .flatMap(key -> Stream.of("--" + key, PythonText.str(kwargs.get(key))))
                .toList();
        if (arguments.stream().anyMatch(argument -> argument.contains("\0"))) {
            throw fields.error("kwargs", "\"kwargs\" holds a NUL character, which no program can be given");
        }
        if (!fields.json.has("script_path")) {
            throw new UsageException(name + ": \"script_path\" is missing; name the worker script there");
        }
        int retries = fields.whole("max_retries", 3, 0, 1_000_000);
        List<Integer> successes = fields.read("success_codes", List.of(0), fields.json::integers);
        return new OctoConfig(
                fields.path("script_path", ""),
                fields.read("gpus", List.of(), key -> gpus(fields.json.get(key))),
                fields.whole("total_chunks", 128, 1, Limits.TASKS),
                fields.path("log_dir", "./logs"),
                fields.path("chunk_lock_dir", "./logs/locks"),
                fields.read("monitor_interval", Units.MINUTE, key -> interval(fields.json.get(key))),
                new Retries(
                        fields.read("restart_failed", false, fields::truth) ? retries : 0,
                        0,
                        // Python gives a signal as a negative code, where a shell adds 128.
                        successes.stream()
                                .map(code -> code < 0 ? 128 - code : code)
                                .collect(Collectors.toUnmodifiableSet())),
                arguments);
    }

    private record Fields(Json json, String text, String name) {
        <T> T read(String key, T fallback, Function<String, T> reader) {
            try {
                return json.has(key) ? reader.apply(key) : fallback;
            } catch (Json.MalformedException e) {
                throw error(key, String.valueOf(e.getMessage()));
            }
        }

        int whole(String key, int fallback, int least, int most) {
            // Programs that have only floats write 2 as 2.0.
            Json plain = json.get(key) instanceof Json.Numeral number
                    ? new Json().put(key, new Json.Numeral(number.text().replaceFirst("\\.0+$", "")))
                    : json;
            int value = read(key, fallback, plain::integer);
            if (value < least || value > most) {
                throw error(
                        key,
                        "\"" + key + "\" must be from " + least + " to "
                                + (most == Limits.TASKS ? "10 million" : most));
            }
            return value;
        }

        /** Python also takes 0 and 1. */
        boolean truth(String key) {
            return json.get(key) instanceof Json.Numeral number
                    ? Double.parseDouble(number.text()) != 0
                    : json.flag(key);
        }

        String path(String key, String fallback) {
            String value = read(key, fallback, json::string);
            if (value.isEmpty() || value.contains("\0")) {
                throw error(key, "\"" + key + "\" must be a path");
            }
            return value;
        }

        UsageException error(String key, String problem) {
            return new UsageException(place(key) + ": " + problem);
        }

        String place(String key) {
            int at = Math.max(0, text.indexOf("\"" + key + "\""));
            return name + ", line "
                    + (text.substring(0, at).chars().filter(c -> c == '\n').count() + 1);
        }
    }

    private static Json parse(String text, String name) {
        try {
            return Json.parse(PythonText.standardJson(text));
        } catch (Json.MalformedException e) {
            throw new UsageException(name + " is not valid JSON: " + e.getMessage(), e);
        }
    }

    private static List<String> gpus(@Nullable Object value) {
        if ("auto".equals(value)) {
            return List.of();
        }
        List<String> ids = value instanceof List<?> listed
                ? listed.stream().map(PythonText::str).toList()
                : List.of();
        if (ids.isEmpty() || ids.stream().anyMatch(id -> id.contains("\0"))) {
            throw new Json.MalformedException("\"gpus\" must be \"auto\" or a list of ids, like [0, 1]");
        }
        return ids;
    }

    private static long interval(@Nullable Object value) {
        double seconds = value instanceof Json.Numeral number ? Double.parseDouble(number.text()) : -1;
        if (seconds < 0) {
            throw new Json.MalformedException("\"monitor_interval\" must be a number of seconds");
        }
        return Math.clamp(Math.round(seconds * Units.SECOND), 100, Units.DAY);
    }
}

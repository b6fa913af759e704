package dev.stoker.web;

import dev.stoker.input.SavedText;
import dev.stoker.json.Json;
import dev.stoker.model.Shell;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A request that has passed the {@link Guard}. {@code reference} is the job or task in its path, or empty. */
record Request(String reference, Map<String, List<String>> query, String body) {
    /** A misspelt parameter would otherwise change the answer silently. */
    static Map<String, List<String>> parseQuery(@Nullable String raw, Set<String> known) {
        Map<String, List<String>> query = new HashMap<>();
        for (String pair : raw == null ? new String[0] : raw.split("&", -1)) {
            String[] parts = pair.split("=", 2);
            String name = URLDecoder.decode(parts[0], StandardCharsets.UTF_8);
            if (!pair.isEmpty() && !known.contains(name)) {
                throw new UsageException("there is no parameter " + Shell.quote(name) + " here"
                        + (known.isEmpty() ? "" : "; choose from " + String.join(", ", new TreeSet<>(known))));
            }
            query.computeIfAbsent(name, key -> new ArrayList<>())
                    .add(parts.length == 1 ? "" : URLDecoder.decode(parts[1], StandardCharsets.UTF_8));
        }
        return query;
    }

    List<String> all(String name) {
        return query.getOrDefault(name, List.of());
    }

    /** Values that are repeated, or joined by commas. */
    List<String> list(String name) {
        return all(name).stream()
                .flatMap(value -> Stream.of(value.split(",", -1)))
                .toList();
    }

    @Nullable
    String text(String name) {
        return all(name).isEmpty() ? null : all(name).getLast();
    }

    long number(String name, long otherwise, long least, long most) {
        String text = text(name);
        if (text == null) {
            return otherwise;
        }
        if (text.matches("-?\\d{1,18}") && Long.parseLong(text) >= least && Long.parseLong(text) <= most) {
            return Long.parseLong(text);
        }
        throw new UsageException(
                name + " must be a whole number from " + least + " to " + most + ", not " + Shell.quote(text));
    }

    boolean flag(String name) {
        return switch (Objects.requireNonNullElse(text(name), "false")) {
            case "", "true", "1" -> true;
            case "false", "0" -> false;
            default -> throw new UsageException(name + " must be true or false");
        };
    }

    /** All of them unless some are named. */
    Set<TaskState> states() {
        return all("state").isEmpty()
                ? EnumSet.allOf(TaskState.class)
                : EnumSet.copyOf(list("state").stream().map(TaskState::of).toList());
    }

    /** A time, or a duration before {@code now}. */
    long since(String otherwise, long now) {
        String text = Objects.requireNonNullElse(text("since"), otherwise);
        try {
            return Math.clamp(
                    text.contains(":") ? Instant.parse(text).toEpochMilli() : now - Units.parseDuration(text),
                    1,
                    now - 1);
        } catch (DateTimeException | ArithmeticException | UsageException e) {
            throw new UsageException(
                    "since must be a duration like 6h or a time like 2030-01-31T12:00:00Z, not " + Shell.quote(text),
                    e);
        }
    }

    /** An empty body is an empty object. */
    Json json() {
        try {
            return body.isBlank() ? new Json() : Json.parse(SavedText.decode(Text.encode(body)));
        } catch (Json.MalformedException e) {
            throw new UsageException("the body is not a JSON object: " + e.getMessage(), e);
        }
    }
}

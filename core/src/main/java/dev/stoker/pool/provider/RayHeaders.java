package dev.stoker.pool.provider;

import dev.stoker.json.Json;
import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import dev.stoker.os.Disk;
import dev.stoker.os.OsPaths;
import java.net.http.HttpRequest;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The HTTP headers that Ray's own {@code ray job} would send. They hold secrets, so no message repeats a value. */
final class RayHeaders {
    private static final String VARIABLE = "RAY_JOB_HEADERS";

    private RayHeaders() {}

    /** As in Ray, an Authorization header in RAY_JOB_HEADERS wins over the token. */
    static Map<String, String> of(Map<String, String> environment) {
        Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        headers.put("Content-Type", "application/json");
        String text = environment.getOrDefault(VARIABLE, "");
        try {
            Json given = text.isBlank() ? new Json() : Json.parse(text);
            given.keys().forEach(name -> headers.put(name, sendable(name, given.string(name))));
        } catch (Json.MalformedException e) {
            throw new UsageException(VARIABLE + " must be a JSON object of strings, like {\"Name\": \"value\"}");
        }
        if (environment.getOrDefault("RAY_AUTH_MODE", "").equalsIgnoreCase("token")) {
            headers.computeIfAbsent("Authorization", _ -> "Bearer " + token(environment));
        }
        return headers;
    }

    private static String sendable(String name, String value) {
        try {
            HttpRequest.newBuilder().header(name, value);
            return value;
        } catch (IllegalArgumentException e) {
            throw new UsageException(VARIABLE + ": the header " + Shell.quote(name)
                    + " cannot be set, or has a character that HTTP does not allow");
        }
    }

    private static String token(Map<String, String> environment) {
        String file = environment.getOrDefault(
                "RAY_AUTH_TOKEN_PATH", environment.getOrDefault("HOME", "") + "/.ray/auth_token");
        String token = Optional.ofNullable(environment.get("RAY_AUTH_TOKEN"))
                .or(() -> Disk.text(OsPaths.of(file)))
                .orElse("")
                .strip();
        if (!token.matches("\\p{Graph}+")) {
            throw new UsageException("RAY_AUTH_MODE is token, but neither RAY_AUTH_TOKEN nor " + file + " holds one");
        }
        return token;
    }
}

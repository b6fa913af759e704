package dev.stoker.source.directory;

import dev.stoker.json.Json;
import java.util.Optional;

/**
 * What an agent says of itself, in a file that it overwrites at each renewal.
 *
 * @param counter what other agents watch
 * @param left whether it has gone in good order
 * @param age milliseconds since the last renewal by the file system's clock; only for showing
 */
public record Heartbeat(String host, int pid, long counter, boolean left, long age) {
    private static final int BYTES = 256;

    /** Always the same length, so that a machine that has cached the file's size still reads all of it. */
    String text() {
        String json = new Json()
                .put("host", host)
                .put("pid", pid)
                .put("counter", counter)
                .put("left", left)
                .toString();
        return json + " ".repeat(Math.max(0, BYTES - json.length())) + "\n";
    }

    static Optional<Heartbeat> parse(String text, long age) {
        try {
            Json json = Json.parse(text);
            return Optional.of(new Heartbeat(
                    json.string("host"), json.integer("pid"), json.number("counter"), json.flag("left"), age));
        } catch (Json.MalformedException halfWritten) {
            return Optional.empty();
        }
    }
}

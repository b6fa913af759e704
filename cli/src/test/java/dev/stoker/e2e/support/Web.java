package dev.stoker.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.json.Json;
import dev.stoker.model.Text;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A running {@code stoker web}, and a client of it. */
public record Web(Started process, String address, int port, String token) {
    private static final Pattern ADDRESS = Pattern.compile("(http://127\\.0\\.0\\.1:(\\d+)/#token=([\\w-]{43}))\n");

    public record Answer(int status, String headers, String body) {
        public Json json(int expected) {
            assertThat(status).as(body).isEqualTo(expected);
            return Json.parse(body);
        }

        public String error(int expected) {
            return json(expected).string("error");
        }
    }

    public static Web start(Sandbox box, String... options) {
        return start(box, 0, options);
    }

    public static Web start(Sandbox box, int port, String... options) {
        Started process =
                box.start(Stream.concat(Stream.of("web", "--port", Integer.toString(port)), Stream.of(options))
                        .toArray(String[]::new));
        Sandbox.until(() -> assertThat(
                        process.out().endsWith("\n") || !process.process().isAlive())
                .isTrue());
        Matcher address = ADDRESS.matcher(process.out());
        assertThat(address.matches()).as(process.out() + process.err()).isTrue();
        return new Web(process, address.group(1), Integer.parseInt(address.group(2)), address.group(3));
    }

    public Json get(String path) {
        return send("GET " + path, "").json(200);
    }

    public List<Json> list(String path, String field) {
        return get(path).objects(field, element -> element);
    }

    /** Returns the new job's id. */
    public long submit(Json job) {
        return send("POST /api/jobs", job.toString()).json(201).number("id");
    }

    public void awaitState(String path, String state) {
        Sandbox.until(() -> assertThat(get(path).string("state")).isEqualTo(state));
    }

    /** {@code request} is a method and a path. */
    public Answer send(String request, String body) {
        return raw(request, body, host(), bearer(), "Content-Length: " + Text.encode(body).length);
    }

    public String host() {
        return "Host: 127.0.0.1:" + port;
    }

    public String bearer() {
        return "Authorization: Bearer " + token;
    }

    /** With exactly these headers, which an HTTP client would not allow. */
    public Answer raw(String request, String body, String... headers) {
        try (Socket socket = new Socket("127.0.0.1", port)) {
            socket.setSoTimeout(90_000);
            socket.getOutputStream()
                    .write(Text.encode(request + " HTTP/1.1\r\nConnection: close\r\n" + String.join("\r\n", headers)
                            + "\r\n\r\n" + body));
            String[] parts = Text.decode(socket.getInputStream().readAllBytes()).split("\r\n\r\n", 2);
            return new Answer(Integer.parseInt(parts[0].substring(9, 12)), parts[0].toLowerCase(Locale.ROOT), parts[1]);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

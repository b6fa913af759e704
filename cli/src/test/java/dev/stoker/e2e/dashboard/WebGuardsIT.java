package dev.stoker.e2e.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Web;
import dev.stoker.os.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Who may ask what. The tests share a server, and none of them may succeed in changing anything. */
class WebGuardsIT {
    private static final String JOB = "{\"command\": \"true\"}";
    private static final String LENGTH = "Content-Length: " + JOB.length();

    private static Sandbox box;
    private static Web web;

    @BeforeAll
    static void start() {
        box = new Sandbox();
        web = Web.start(box);
    }

    @AfterAll
    static void stop() {
        box.close();
    }

    @AfterEach
    void nothingWasSubmitted() {
        assertThat(web.list("/api/jobs", "jobs")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "GET /api/jobs",
                "POST /api/jobs",
                "GET /api/jobs/1",
                "GET /api/jobs/1/tasks",
                "GET /api/jobs/1/results",
                "POST /api/jobs/1/cancel",
                "POST /api/jobs/1/retry",
                "GET /api/tasks/1.0",
                "GET /api/tasks/1.0/log",
                "POST /api/tasks/1.0/cancel",
                "POST /api/tasks/1.0/retry",
                "GET /api/gpus",
                "GET /api/history",
                "GET /api/attempts",
                "POST /api/reservations",
                "DELETE /api/reservations",
                "GET /metrics",
                "GET /api/other",
                "OPTIONS /api/jobs",
                "GET /../WebServer.class",
                "GET /page/../app.js"
            })
    void everythingButThePageNeedsTheToken(String request) {
        for (String credentials : List.of(
                "Accept: */*",
                "Authorization: Bearer ",
                "Authorization: Bearer " + web.token().substring(1),
                "Authorization: Basic " + web.token(),
                "Cookie: token=" + web.token())) {
            Web.Answer answer = web.raw(request, JOB, web.host(), LENGTH, credentials);
            assertThat(answer.error(401)).contains("Authorization: Bearer");
            assertThat(answer.headers()).contains("www-authenticate: bearer");
        }
        assertThat(web.raw(request + "?token=" + web.token(), "", web.host()).status())
                .isEqualTo(401);
    }

    @Test
    void thePageHoldsNoTokenSetsNoCookieAndLoadsOnlyItsOwnFiles() {
        Web.Answer page = web.raw("GET /", "", web.host());

        assertThat(page.status()).isEqualTo(200);
        assertThat(page.body()).contains("<title>Stoker").doesNotContain(web.token(), "//");
        assertThat(page.headers())
                .contains("default-src 'self'", "frame-ancestors 'none'", "nosniff")
                .doesNotContain("set-cookie", "access-control");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Host: rebound.example",
                "Host: localhost.example:80",
                "Host: 127.0.0.1.example",
                "Host: ",
                "Accept: */*"
            })
    void anotherHostIsRefusedEvenWithTheToken(String header) {
        assertThat(web.raw("POST /api/jobs", JOB, header, web.bearer(), LENGTH).error(403))
                .contains("Host");
        assertThat(web.raw("GET /", "", header).status()).isEqualTo(403);
    }

    @ParameterizedTest
    @ValueSource(strings = {"http://other.example", "null", "http://127.0.0.1:1", "http://127.0.0.1"})
    void anotherOriginIsRefusedEvenWithTheToken(String origin) {
        assertThat(web.raw("POST /api/jobs", JOB, web.host(), web.bearer(), LENGTH, "Origin: " + origin)
                        .error(403))
                .contains("other pages");
    }

    @Test
    void aTunnelMayHaveAnotherPort() {
        assertThat(web.raw("GET /api/jobs", "", "Host: localhost:9000", "Origin: http://localhost:9000", web.bearer())
                        .status())
                .isEqualTo(200);
    }

    @Test
    void aBodyOverOneMebibyteIsRefusedWithOrWithoutItsLength() {
        String large = JOB + " ".repeat(1 << 20);
        String chunked = Integer.toHexString(large.length()) + "\r\n" + large + "\r\n0\r\n\r\n";

        assertThat(web.send("POST /api/jobs", large).error(413)).contains("1 MiB");
        assertThat(web.raw("POST /api/jobs", chunked, web.host(), web.bearer(), "Transfer-Encoding: chunked")
                        .status())
                .isEqualTo(413);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        POST /api/jobs | {"command": | 400 | not a JSON object
        POST /api/jobs | {} | 400 | "command" must be
        POST /api/jobs | {"command": []} | 400 | "command" must be
        POST /api/jobs | {"command": " "} | 400 | empty
        POST /api/jobs | {"command": "a\\u0000b"} | 400 | NUL
        POST /api/jobs | {"command": ["no-such-program"]} | 400 | no such program
        POST /api/jobs | {"command": "true", "retrys": 1} | 400 | no field retrys
        POST /api/jobs | {"command": "true", "retries": -1} | 400 | --retries takes
        POST /api/jobs | {"command": "true", "urgent": "very"} | 400 | --urgent
        POST /api/jobs | {"command": "true", "name": {}} | 400 | "name" takes text
        POST /api/jobs | {"command": "true", "params": {"a": []}} | 400 | no values
        POST /api/jobs | {"command": "true", "params": {"a b": [1]}} | 400 | cannot name a parameter
        POST /api/jobs | {"command": "true", "chunks": 10000001} | 400 | 10 million
        POST /api/jobs/7/cancel | {"timeout": "1h"} | 400 | no fields
        POST /api/reservations | {} | 400 | nothing to reserve
        DELETE /api/reservations?gpus= | '' | 400 | no reservation
        GET /api/jobs?limit=many | '' | 400 | whole number
        GET /api/jobs?limt=1 | '' | 400 | no parameter limt
        GET /api/attempts?since=yesterday | '' | 400 | a duration like
        GET /api/jobs/a%00b | '' | 400 | NUL
        GET /api/jobs/7 | '' | 404 | there is no job 7
        POST /api/tasks/7.0/cancel | '' | 404 | there is no job 7
        GET /api/other | '' | 404 | no route
        GET /api/jobs/7/cancel | '' | 405 | takes POST
        """)
    void badInputGetsItsCause(String request, String body, int status, String cause) {
        assertThat(web.send(request, body).error(status)).contains(cause);
    }

    @Test
    void theLastingTokenReadsMetricsAndNothingElse() throws IOException {
        Path file = box.home.resolve("metrics-token");
        String lasting = "Authorization: Bearer " + Sandbox.read(file).strip();
        Web second = Web.start(box);

        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
        assertThat(second.raw("GET /metrics", "", second.host(), lasting).body())
                .contains("stoker_tasks{state=\"queued\"} 0.0");
        assertThat(second.raw("GET /api/jobs", "", second.host(), lasting).status())
                .isEqualTo(401);
        assertThat(second.raw("POST /api/jobs", JOB, second.host(), lasting, LENGTH)
                        .status())
                .isEqualTo(401);
        assertThat(second.raw("GET /api/jobs", "", second.host(), web.bearer()).status())
                .isEqualTo(401);
        Files.writeString(file, "\n");
        assertThat(second.raw("GET /metrics", "", second.host(), lasting).status())
                .isEqualTo(401);
        assertThat(second.raw("GET /metrics", "", second.host()).status()).isEqualTo(401);
        second.process().signal(Processes.TERM);
        second.process().end().exits(143);
    }

    @Test
    void itListensOnLoopbackAlone() {
        String port = ":%04X".formatted(web.port());
        assertThat(Stream.of("tcp", "tcp6")
                        .flatMap(table ->
                                Sandbox.read(Path.of("/proc/net", table)).lines())
                        .map(line -> line.strip().split(" +"))
                        .filter(fields -> fields[1].endsWith(port) && fields[3].equals("0A"))
                        .map(fields -> fields[1]))
                .singleElement()
                .asString()
                .endsWith("0100007F" + port);
    }

    @Test
    void whatCannotBeServedIsRefusedAtTheStart() {
        assertThat(box.stoker("web", "--port", "" + web.port()).exits(3).err())
                .contains("cannot listen on port " + web.port());
        assertThat(box.stoker("web", "--port", "0", "--shared", "nowhere")
                        .exits(2)
                        .err())
                .contains("not a shared directory");
    }
}

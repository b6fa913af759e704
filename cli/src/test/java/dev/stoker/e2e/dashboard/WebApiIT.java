package dev.stoker.e2e.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.e2e.support.Postgres;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.StandInGpus;
import dev.stoker.e2e.support.Web;
import dev.stoker.json.Json;
import dev.stoker.os.Disk;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WebApiIT {
    /** It differs between any two looks at a job that runs. */
    private static final String TIME_LEFT = "\"time_left\":[\\w.]+";

    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    private static List<String> strings(List<Json> objects, String field) {
        return objects.stream().map(object -> object.string(field)).toList();
    }

    @Test
    void aFieldMeansWhatItsFlagDoes() {
        Web web = Web.start(box);
        assertThat(web.send(
                                "POST /api/jobs",
                                new Json()
                                        .put("command", "true")
                                        .put("on", "elsewhere")
                                        .toString())
                        .error(400))
                .contains("--on elsewhere needs a lab's queue");
    }

    @Test
    void aSweepIsSubmittedFollowedSortedCancelledAndRetried() {
        box.environment.put("SECRET", "hunter2");
        Web web = Web.start(box);
        long id = web.submit(new Json()
                .put("name", "--sweep \"1\"")
                .put("command", "echo {word} score={n}; [ {n} != 10 ] || " + Sandbox.gate("go"))
                .put("params", new Json().put("word", List.of("a,'b' $(c)")).put("n", "8..11"))
                .put("ids", List.of("A", "B"))
                .put("fail_fast", false));
        Sandbox.until(() -> assertThat(strings(web.list("/api/jobs/1/tasks", "tasks"), "state"))
                .containsExactly("succeeded", "succeeded", "running", "succeeded"));

        assertThat(id).isEqualTo(1);
        assertThat(web.get("/api/jobs").toString().replaceAll(TIME_LEFT, ""))
                .isEqualTo(box.stoker("status", "--json").json().toString().replaceAll(TIME_LEFT, ""));
        assertThat(web.get("/api/jobs/--sweep%20%221%22").number("id")).isEqualTo(1);
        assertThat(web.get("/api/tasks/1.0/log").string("text")).isEqualTo("a,'b' $(c) score=8\n");
        assertThat(web.get("/api/jobs/1/tasks?state=succeeded&from=1&limit=1").number("next"))
                .isEqualTo(3);
        assertThat(web.get("/api/jobs/1/tasks?from=3").has("next")).isFalse();
        String sorted = "/api/jobs/1/results?metric=score%3Dscore%3D(%5Cd%2B)&sort=score&reverse&state=succeeded";
        assertThat(strings(web.list(sorted, "results"), "task")).containsExactly("1.3", "1.1", "1.0");
        assertThat(strings(web.list(sorted + "&offset=1&limit=1", "results"), "task"))
                .containsExactly("1.1");
        assertThat(strings(web.list("/api/jobs/1/results?state=succeeded&offset=2", "results"), "task"))
                .containsExactly("1.3");
        assertThat(web.send("GET /metrics", "").body())
                .contains("stoker_job_tasks{job_id=\"1\",name=\"--sweep \\\"1\\\"\",state=\"running\"} 1.0");
        for (String path :
                List.of("jobs", "jobs/1", "jobs/1/tasks", "jobs/1/results", "tasks/1.2", "attempts", "gpus")) {
            assertThat(web.get("/api/" + path).toString()).doesNotContain("hunter2");
        }

        assertThat(web.send("POST /api/tasks/1.2/cancel", "").json(200).number("tasks"))
                .isEqualTo(1);
        web.awaitState("/api/jobs/1", "cancelled");
        box.open("go");
        assertThat(web.send("POST /api/jobs/last/retry", "").json(200).number("tasks"))
                .isEqualTo(1);
        web.awaitState("/api/jobs/1", "succeeded");
        assertThat(strings(web.list("/api/attempts", "attempts"), "state"))
                .containsExactly("succeeded", "succeeded", "cancelled", "succeeded", "succeeded");
        Json newest = web.get("/api/attempts?limit=1");
        assertThat(newest.flag("truncated")).isTrue();
        assertThat(newest.objects("attempts", attempt -> attempt.string("task") + " " + attempt.number("attempt")))
                .containsExactly("1.2 2");
        assertThat(web.list("/api/attempts?since=" + newest.string("now"), "attempts"))
                .isEmpty();
    }

    @Test
    void aLogComesInWholeCharactersAndALinkIsNotFollowed() throws IOException {
        Web web = Web.start(box);
        web.submit(new Json()
                .put(
                        "command",
                        "printf 'é\\xe2\\x82'; " + Sandbox.gate("go")
                                + "; printf '\\xac\\xff'; head -c 300000 /dev/zero | tr '\\0' x"));
        web.awaitState("/api/tasks/1", "running");
        Sandbox.until(
                () -> assertThat(web.get("/api/tasks/1/log").number("size")).isEqualTo(4));
        assertThat(web.get("/api/tasks/1/log").string("text")).isEqualTo("é");
        assertThat(web.get("/api/tasks/1/log?offset=-3").number("offset")).isEqualTo(2);

        box.open("go");
        web.awaitState("/api/tasks/1", "succeeded");
        Json second = web.get("/api/tasks/1/log?offset=2");
        Json third = web.get("/api/tasks/1/log?offset=" + second.number("next"));
        assertThat(second.string("text") + third.string("text")).isEqualTo("€\uFFFD" + "x".repeat(300_000));
        assertThat(List.of(second.flag("ended"), third.flag("ended"))).containsExactly(false, true);
        assertThat(web.send("GET /api/tasks/1/log?attempt=2", "").error(404)).contains("no attempt 2");

        Path log = Path.of(web.get("/api/tasks/1").string("log"));
        Files.delete(log);
        Files.createSymbolicLink(log, box.write("private", "private"));
        assertThat(web.send("GET /api/tasks/1/log", "").error(404)).contains("removed");
    }

    @Test
    void aSharedDirectoryIsServedLikeTheQueue() {
        box.stoker(
                        "run",
                        "--shared",
                        "jobs/a b",
                        "--ids",
                        "A",
                        "--chunks",
                        "3",
                        "-c",
                        "echo chunk {chunk}; [ {chunk} != 1 ]")
                .exits(1);
        Web web = Web.start(box, "--shared", "jobs/a b");
        Json job = web.list("/api/jobs", "jobs").getFirst();
        String name =
                URLEncoder.encode(job.string("id"), StandardCharsets.UTF_8).replace("+", "%20");

        assertThat(job.string("state")).isEqualTo("failed");
        assertThat(strings(web.list("/api/attempts", "attempts"), "state"))
                .containsExactlyInAnyOrder("succeeded", "failed", "succeeded");
        assertThat(web.get("/api/tasks/" + name + ":2/log").string("text")).isEqualTo("chunk 2\n");
        assertThat(web.list("/api/jobs/" + name + "/results?sort=state", "results")
                        .getFirst()
                        .string("task"))
                .endsWith(":1");
        assertThat(web.get("/api/summary").number("failed")).isEqualTo(1);
        assertThat(web.list("/api/jobs/" + name + "/curves", "tasks")).isEmpty();
        assertThat(web.send("POST /api/jobs/" + name + "/retry?state=lost", "")
                        .json(200)
                        .number("tasks"))
                .isZero();
        Json retried = web.send("POST /api/jobs/" + name + "/retry", "").json(200);
        assertThat(retried.strings("notes")).singleElement().asString().contains("no machine works on it");
        web.awaitState("/api/tasks/" + name + ":1", "queued");
        assertThat(web.send("POST /api/jobs/" + name + "/cancel", "").json(200).number("tasks"))
                .isEqualTo(1);
        web.awaitState("/api/jobs/" + name, "cancelled");
        assertThat(web.list("/api/attempts", "attempts")).hasSize(3);
        assertThat(box.stoker("report", "--shared", "jobs/a b").succeeds().out())
                .contains("jobs/a b", "unmeasured");

        Disk.removeTree(box.work.resolve("jobs"));
        assertThat(web.list("/api/jobs", "jobs")).isEmpty();
    }

    @Test
    void gpusAreReadRecordedReservedAndReleased() {
        StandInGpus gpus = new StandInGpus(box, StandInGpus.Driver.NVML, 2);
        gpus.set("1/utilisation", "N/A");
        gpus.set("0/gpm", 10);
        gpus.outsider(0, 4096, 40);
        Web web = Web.start(box);

        assertThat(web.send("POST /api/reservations", "{\"for\": \"2h\", \"note\": \"thesis\"}")
                        .json(201)
                        .strings("gpus"))
                .containsExactly("1");
        assertThat(web.send("POST /api/reservations", "{\"gpus\": \"0\"}").error(409))
                .contains("no devices are free");
        assertThat(strings(web.list("/api/gpus", "gpus"), "state")).containsExactly("outsider", "reserved");
        assertThat(web.send("GET /metrics", "").body())
                .containsPattern("stoker_gpu_utilisation_ratio\\{gpu=\"0\".*} 0.4\n")
                .containsPattern("stoker_gpu_state\\{gpu=\"1\".*state=\"reserved\"} 1.0\n")
                .doesNotContain("stoker_gpu_utilisation_ratio{gpu=\"1\"");
        Sandbox.until(() -> assertThat(web.send("GET /metrics", "").body())
                .containsPattern("stoker_gpu_busy_sms_ratio\\{gpu=\"0\".*} 0.1\n")
                .doesNotContain("stoker_gpu_busy_sms_ratio{gpu=\"1\""));
        Sandbox.until(
                () -> assertThat(web.list("/api/history?since=5m", "gpus")).hasSize(2));
        List<Json> history = web.list("/api/history?since=5m", "gpus");
        assertThat(history.getFirst().toString())
                .containsPattern("\"utilisation\":\\[(null,)+40[],]")
                .containsPattern("\"busy_sms\":\\[(null,)+10[],]")
                .contains("4294967296", "\"other\"");
        assertThat(history.getLast().toString())
                .containsPattern("\"busy_sms\":\\[(null,)+null]")
                .containsPattern("\"utilisation\":\\[(null,)+null]");
        assertThat(web.send("DELETE /api/reservations?gpus=1", "").json(200).strings("gpus"))
                .containsExactly("1");
        assertThat(strings(web.list("/api/gpus", "gpus"), "state")).containsExactly("outsider", "free");
    }

    @Test
    void aLabsQueueIsServedWithItsOtherMachinesAndThroughAnOutage() {
        try (Postgres server = new Postgres()) {
            String database = server.newDatabase();
            box.environment.put("STOKER_QUEUE", server.url(database, database));
            Web web = Web.start(box);
            new StandInGpus(box, StandInGpus.Driver.NVML, 1);
            assumeTrue(box.shell("unshare --uts true").code() == 0, "a host name of its own needs root");
            box.shell("STOKER_HOME=$PWD/far unshare --uts sh -c 'hostname far && stoker agent start'")
                    .succeeds();
            web.submit(new Json().put("command", "echo from afar; " + "STANDIN_GPUS=$PWD/gpus ./occupy 4096 40 go"));

            Sandbox.until(() ->
                    assertThat(web.send("GET /api/tasks/1/log", "").body()).contains("from afar"));
            assertThat(strings(web.list("/api/gpus", "machines"), "host")).containsExactly("far");
            assertThat(strings(web.list("/api/attempts", "attempts"), "host")).containsExactly("far");
            Sandbox.until(
                    () -> assertThat(web.get("/api/history").toString()).contains("\"host\":\"far\"", "4294967296"));
            assertThat(web.send("GET /metrics", "").body())
                    .containsPattern("stoker_gpu_state\\{.*host=\"far\".*state=\"held\"} 1.0\n");

            server.stop();
            assertThat(web.send("GET /api/jobs", "").error(503)).contains(database);
            server.start("");
            Sandbox.until(() ->
                    assertThat(web.send("POST /api/jobs/1/cancel", "").status()).isEqualTo(200));
            Sandbox.until(() ->
                    assertThat(web.send("GET /api/jobs/1/results", "").body()).contains("cancelled"));
            assertThat(web.get("/api/summary").number("failed")).isZero();
            assertThat(web.list("/api/jobs?before=2", "jobs")).hasSize(1);
            assertThat(box.stoker("report").succeeds().out()).contains("far 0");
        }
    }
}

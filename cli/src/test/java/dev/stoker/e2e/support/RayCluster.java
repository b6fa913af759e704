package dev.stoker.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stoker.json.Json;
import dev.stoker.model.Shell;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** A real Ray of one node, with two GPUs that it only counts. Its jobs get an environment of the cluster's own. */
public final class RayCluster implements AutoCloseable {
    /** Where the Jobs API answers, inside the namespace. */
    public static final String ADDRESS = "http://127.0.0.1:8265";

    private static final String TRIAL = "trial-";

    private final Namespace network;
    private final Sandbox node;

    public RayCluster(Namespace network) {
        String programs = Namespace.folderOf("ray");
        this.network = network;
        node = new Sandbox();
        node.environment.merge("PATH", programs, (path, last) -> path + ":" + last);
        node.environment.put("RAY_USAGE_STATS_ENABLED", "0");
        // A busy machine takes longer than Ray expects.
        node.environment.put("RAY_DASHBOARD_STARTUP_TIMEOUT_S", "280");
        node.environment.put("RAY_DASHBOARD_SUBPROCESS_MODULE_WAIT_READY_TIMEOUT", "280");
        network.adopt(node);
        Started head = network.boot(
                node,
                "ray start --head --node-ip-address=127.0.0.1 --num-cpus=1 --num-gpus=2 --disable-usage-stats"
                        + " --object-store-memory=80000000 --temp-dir=" + node.root + "/r --block & wait");
        await().atMost(Duration.ofMinutes(5))
                .untilAsserted(() -> assertThat(head.out()).as(head.err()).contains("Ray runtime started"));
        network.awaitPort("127.0.0.1:8265");
        // The port opens before Ray can take a job, and the first jobs may fail or be lost.
        AtomicInteger trials = new AtomicInteger();
        Sandbox.until(() -> {
            String id = TRIAL + trials.incrementAndGet();
            send("POST", "", "{\"submission_id\": \"" + id + "\", \"entrypoint\": \"true\"}")
                    .succeeds();
            Sandbox.until(() -> assertThat(request("GET", id, "")).containsAnyOf("\"SUCCEEDED\"", "\"FAILED\""));
            assertThat(request("GET", id, "")).contains("\"SUCCEEDED\"");
        });
    }

    /** Every job that the cluster has had since it was ready, as its API describes them. */
    public List<Json> jobs() {
        return Json.parse("{\"jobs\":" + request("GET", "", "") + "}").objects("jobs", job -> job).stream()
                .filter(job -> !job.string("submission_id").startsWith(TRIAL))
                .toList();
    }

    /** {@code path} follows {@code /api/jobs/}. */
    public String request(String method, String path, String body) {
        return send(method, path, body).succeeds().out();
    }

    @Override
    public void close() {
        node.close();
    }

    private Result send(String method, String path, String body) {
        return network.shell(
                node,
                Shell.join(List.of(
                        "curl",
                        "-sS",
                        "--fail-with-body",
                        "-X",
                        method,
                        "--json",
                        body,
                        ADDRESS + "/api/jobs/" + path)));
    }
}

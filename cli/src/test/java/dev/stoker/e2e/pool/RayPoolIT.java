package dev.stoker.e2e.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.PythonPackage;
import dev.stoker.e2e.support.RayCluster;
import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Pools on a real Ray. */
class RayPoolIT extends ProviderContract.WithLogs {
    private RayCluster ray;

    @BeforeEach
    void startRay() {
        ray = ray == null ? new RayCluster(network) : ray;
    }

    @AfterEach
    void stopStranger() {
        if (ray != null && liveAllocations().contains("other")) {
            ray.request("POST", "other/stop", "");
            awaitNoJobs();
        }
    }

    @AfterAll
    void stopRay() {
        if (ray != null) {
            ray.close();
        }
    }

    @Override
    String preparePool() {
        box.environment.put("RAY_ADDRESS", RayCluster.ADDRESS);
        return "ray";
    }

    @Override
    void addStranger() {
        ray.request("POST", "", "{\"submission_id\": \"other\", \"entrypoint\": \"sleep 600\"}");
    }

    @Override
    int mostGpus() {
        return 2;
    }

    @Override
    void checkQueueAgents() {
        assertThat(awaitPlaces(2)).map(place -> place.replaceFirst(".* ", "")).containsExactlyInAnyOrder("0", "1");
        assertThat(ray.request("GET", "", "")).contains("pool-agent").doesNotContain("s3cret");
    }

    @Test
    void eachAgentIsAJobWithItsOwnGpuAndOneThatWaitsInVainIsWithdrawn() {
        Started run = start("run --shared ./job --pool ray --ray-address " + RayCluster.ADDRESS
                + " --max-agents 3 --setup \"cd '/'\" --chunks 6" + GATED);

        assertThat(awaitPlaces(2)).map(place -> place.split(" ", -1)[1]).containsExactlyInAnyOrder("0", "1");
        awaitMessage(run, "1 pending, 2 running");
        assertThat(stoker("status ./job").out()).containsPattern("stoker-\\w+-\\d is pending");
        box.open("go");

        run.end().succeeds();
        assertThat(box.lines("ran")).hasSize(6);
        awaitNoJobs();
    }

    /** Ray would put a job that asks for nothing on its head node. */
    @Test
    void anAgentWithoutGpusAsksForACpuAndRunsOneTaskOnIt() {
        Started run = start("run --shared ./job --pool " + preparePool() + " --max-agents 2 -g 0 --chunks 3" + GATED);
        box.awaitLines("ran", 1);

        // The cluster has one CPU.
        awaitMessage(run, "1 pending, 1 running");
        assertThat(box.states("./job")).containsExactlyInAnyOrder("running", "queued", "queued");
        box.open("go");
        run.end().succeeds();
        awaitNoJobs();
    }

    @Override
    List<String> liveAllocations() {
        return ray.jobs().stream()
                .filter(job -> job.string("status").matches("PENDING|RUNNING"))
                .map(job -> job.string("submission_id"))
                .toList();
    }

    private void awaitNoJobs() {
        Sandbox.until(() -> assertThat(liveAllocations()).isEmpty());
    }

    @Test
    void aPythonMapRunsOnTheCluster() {
        preparePool();

        Result run = network.shell(
                box, PythonPackage.mapOnGpus(box, "pool='ray', max_agents=1, linger=1", "RAY_JOB_CONFIG_JSON_ENV_VAR"));

        assertThat(run.succeeds().lines()).containsExactly(PythonPackage.EXPECTED);
    }
}

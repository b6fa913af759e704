package dev.stoker.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.os.Processes;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Pools on a real Ray. */
class RayPoolIT extends PoolFixture {
    private RayCluster ray;

    @BeforeEach
    void startRay() {
        ray = ray == null ? new RayCluster(network) : ray;
    }

    @AfterAll
    void stopRay() {
        if (ray != null) {
            ray.close();
        }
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

    @Test
    void ctrlCStopsOnlyThisPoolsJobsAndTheirTasksGoBack() {
        ray.request("POST", "", "{\"submission_id\": \"other\", \"entrypoint\": \"sleep 600\"}");
        box.environment.put("RAY_ADDRESS", RayCluster.ADDRESS);
        Started run = start("run --shared ./job --pool ray -g 2" + GATED);
        assertThat(awaitPlaces(1).getFirst()).endsWith(" 0,1");

        run.signal(Processes.INT);

        run.end().exits(130);
        Sandbox.until(() -> assertThat(liveJobs()).containsExactly("other"));
        assertThat(box.states("./job")).containsExactly("queued");
        ray.request("POST", "other/stop", "");
        awaitNoJobs();
    }

    @Test
    void agentsThatDieAtOnceAreReportedWithRaysLog() {
        Result run = stoker("run --pool ray --ray-address 127.0.0.1:8265 --max-agents 3 --chunks 3"
                + " --setup 'echo no such module; false' -- true");

        assertThat(run.exits(3).err()).containsOnlyOnce("no such module");
    }

    @Test
    void rayJobsHoldNoPasswordAndHandTheirTasksBackWhenCancelled() {
        openQueue();
        stoker("submit --chunks 2" + GATED).succeeds();
        String flags = "pool ray --ray-address " + RayCluster.ADDRESS + " " + withPassword();
        start(flags);
        assertThat(awaitPlaces(2)).map(place -> place.replaceFirst(".* ", "")).containsExactlyInAnyOrder("0", "1");
        assertThat(ray.request("GET", "", "")).contains("pool-agent").doesNotContain("s3cret");

        stoker(flags + " --cancel").succeeds();

        assertThat(liveJobs()).isEmpty();
        assertThat(statesInQueue()).containsOnly("queued");
    }

    private List<String> liveJobs() {
        return ray.jobs().stream()
                .filter(job -> job.string("status").matches("PENDING|RUNNING"))
                .map(job -> job.string("submission_id"))
                .toList();
    }

    private void awaitNoJobs() {
        Sandbox.until(() -> assertThat(liveJobs()).isEmpty());
    }
}

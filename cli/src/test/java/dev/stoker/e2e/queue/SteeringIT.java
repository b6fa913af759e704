package dev.stoker.e2e.queue;

import static dev.stoker.e2e.support.Sandbox.gate;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.QueueFixture;
import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Web;
import dev.stoker.json.Json;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Changing jobs that run, and pipelines. Most steps go through the HTTP API, which starts no JVM for each. */
public class SteeringIT extends QueueFixture {
    @Test
    void aPipelineIsSteeredWhileItRuns() {
        Web web = Web.start(box);
        box.submit(
                "--name",
                "train",
                "--ids",
                "A,B,C",
                "-p",
                "seed=1..3",
                "-c",
                "echo {seed} >> began; " + gate("go{seed}") + "; test ! -e bad{seed}");
        box.submit("--ids", "D", "--after-each", "train", "-c", "echo {seed} >> evaluated");
        web.submit(new Json().put("command", "echo > after").put("ids", "E").put("after", "train.1"));
        box.awaitLines("began", 3);

        box.open("go2");
        assertThat(box.awaitLines("evaluated", 1)).containsExactly("2");
        box.awaitLines("after", 1);
        box.open("bad1");
        box.open("go1");
        web.awaitState("/api/tasks/2.0", "skipped");
        assertThat(box.stoker("requeue", "train", "--where", "seed=3")
                        .succeeds()
                        .err())
                .contains("requeueing 1 running task");
        assertThat(box.awaitLines("began", 4)).endsWith("3");
        assertThat(post(web, "tasks/1.1..2/cancel", "").integer("tasks")).isEqualTo(1);
        web.awaitState("/api/jobs/2", "skipped");

        box.open("go4");
        Result added = box.stoker("add", "train", "-p", "seed=3..4").succeeds();
        assertThat(added.out()).isEqualTo("1.3\n");
        assertThat(added.err()).contains("left out 1", "job 2, which follows job 1, has 1 new task");
        assertThat(box.awaitLines("evaluated", 2)).endsWith("4");
        box.shell("rm bad1").succeeds();
        assertThat(box.stoker("retry", "train", "--state", "failed", "--timeout", "8h")
                        .succeeds()
                        .err())
                .contains("--timeout is now 8h", "queued 1 task again", "1 skipped task waiting again");
        assertThat(box.awaitLines("evaluated", 3)).endsWith("1");

        post(web, "jobs/2/hold", "");
        box.open("go5");
        assertThat(post(web, "jobs/train/add", "{\"params\": {\"seed\": [5]}}").integer("first"))
                .isEqualTo(4);
        web.awaitState("/api/tasks/1.4", "succeeded");
        assertThat(post(web, "all/unhold?where=seed%3D5", "").integer("tasks")).isEqualTo(1);
        box.stoker("wait", "2").exits(1);
        assertThat(box.states("2")).containsExactly("succeeded", "succeeded", "skipped", "succeeded", "succeeded");
        assertThat(web.send("POST /api/jobs/train/set", "{\"timeot\": 1}").error(400))
                .contains("there is no field");
    }

    @Test
    void newLimitsReachTheTasksThatRun() {
        Web web = Web.start(box);
        String line = "echo >> began; " + gate("go");
        String spared = box.submit("--ids", "A", "--timeout", "8s", "--fail-fast", "-c", line);
        box.awaitLines("began", 1);
        List<Json> changes = post(web, "jobs/" + spared + "/retry", "{\"timeout\": \"1h\", \"fail_fast\": false}")
                .objects("changes", change -> change);
        assertThat(changes).map(change -> change.string("setting")).containsExactly("timeout", "fail_fast");

        // This one starts later, so when it has run for as long, the first has outlived its old limit.
        String ended = box.submit("--ids", "B,C", "-j", "1", "-p", "n=1,2", "-c", line);
        box.awaitLines("began", 2);
        assertThat(box.stoker("set", ended, "--timeout", "8s", "-j", "2")
                        .succeeds()
                        .err())
                .contains("-j is now 2, and was 1");
        box.awaitLines("began", 3);
        web.awaitState("/api/tasks/" + ended + ".0", "timed_out");
        box.open("go");
        web.awaitState("/api/jobs/" + spared, "succeeded");
    }

    private static Json post(Web web, String path, String body) {
        return web.send("POST /api/" + path, body).json(200);
    }
}

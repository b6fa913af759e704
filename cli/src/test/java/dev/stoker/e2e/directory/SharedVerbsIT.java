package dev.stoker.e2e.directory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.queue.JobContract;
import dev.stoker.e2e.support.Machines;
import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.e2e.support.Web;
import dev.stoker.os.Processes;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The verbs behave on a shared directory as they do on a queue, and trust none of its logs. */
class SharedVerbsIT extends JobContract {
    @Override
    public List<String> source() {
        return List.of("--shared", job());
    }

    @Override
    public String job() {
        return Machines.JOB;
    }

    @Override
    public int jobNumber() {
        return 0;
    }

    @Override
    public void resume() {
        run("--ids", "A").end().succeeds();
    }

    @Test
    void whatNeedsAQueueIsRefused() {
        run("--ids", "A", "--", "true").finish().succeeds();
        for (String command :
                List.of("hold ./job", "unhold ./job:0", "priority ./job 1", "clean ./job", "add ./job -c true")) {
            assertThat(box.shell("stoker " + command).exits(2).err()).contains("needs a job in the queue");
        }
    }

    @Test
    void rangesAreCancelledRetriedAndRequeued() {
        Started run = run("--ids", "A", "-p", "n=1..4", "-c", "echo {n} >> began; " + Sandbox.gate("go"));
        box.awaitLines("began", 1);
        box.shell("stoker cancel job:1..3 && stoker retry job --where n=3 --state cancelled && stoker requeue job")
                .succeeds();
        assertThat(box.stoker("set", "job", "-j", "1").exits(2).err()).contains("each machine has its own");
        box.awaitLines("began", 2);
        box.open("go");
        run.finish().exits(1);
        assertThat(box.lines("began")).containsExactlyInAnyOrder("1", "1", "3");
    }

    @Test
    void followWaitsForAMachineToJoin() {
        Started first = run("--ids", "A", "-c", "echo try $STOKER_ATTEMPT; echo >> began; " + Sandbox.gate("go"));
        box.awaitLines("began", 1);
        Started follow = box.start("logs", "-f", job());
        Sandbox.until(() -> assertThat(follow.out()).isEqualTo("try 1\n"));

        first.signal(Processes.INT);
        first.end().exits(130);
        Sandbox.until(() -> assertThat(follow.err()).contains("no machine works on it"));
        box.open("go");
        resume();

        assertThat(follow.finish().succeeds().lines()).containsExactly("try 1", "try 2");
        assertThat(follow.err()).containsOnlyOnce("no machine works on it");
    }

    @Test
    void aNewJobDoesNotTakeOverTheRemainsOfAnOldOne() {
        box.write("job/logs/0/0.1.log", "acc=0.99");

        assertThat(run("--ids", "A", "--", "true").finish().exits(2).err()).contains("logs of an earlier job");
    }

    @Test
    void waitRunsTheNotifyCommandThatNoAgentHasRun() {
        run("--ids", "A", "--notify", "echo $STOKER_OUTCOME >> told", "--", "true")
                .finish()
                .succeeds();

        box.shell("stoker wait ./job && rm told job/requests/notified-* && stoker wait ./job ./job")
                .succeeds();

        assertThat(box.lines("told")).containsExactly("succeeded");
    }

    /** The second task puts something else in its log's place, and fails. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "ln -sf $PWD/private/1.1.log job/logs/0/",
                "rm job/logs/0/1.1.log; mkfifo job/logs/0/1.1.log",
                "mv job/logs/0 moved; ln -s $PWD/private job/logs/0"
            })
    void noReaderOfLogsFollowsALinkOrOpensAPipe(String swap) {
        box.write("private/1.1.log", "hunter2\n");
        Result run = run("--ids", "A", "--print", "-p", "n=0,1", "-c", "[ {n} = 0 ] || { " + swap + "; exit 5; }")
                .finish()
                .exits(1);
        assertThat(run.out() + run.err()).contains("1 × exit 5").doesNotContain("hunter2");

        Result logs = box.stoker("logs", "job:1").exits(3);
        assertThat(logs.out()).isEmpty();
        assertThat(logs.err()).contains("reads only plain files");
        for (String command : List.of("why job:1", "wait job", "results job --metric 'word=.+'", "top job")) {
            assertThat(box.shell("stoker " + command + " 2>&1").out())
                    .as(command)
                    .contains("failed")
                    .doesNotContain("hunter2");
        }
        assertThat(Web.start(box).send("GET /api/tasks/job:1/log", "").error(404))
                .contains("removed");
    }
}

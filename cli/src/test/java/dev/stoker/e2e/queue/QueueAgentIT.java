package dev.stoker.e2e.queue;

import static dev.stoker.e2e.support.Sandbox.gate;
import static dev.stoker.e2e.support.Sandbox.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.QueueFixture;
import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.json.Json;
import dev.stoker.os.Processes;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** One background agent for each home, and the verbs that control it. */
class QueueAgentIT extends QueueFixture {
    @Test
    void racingFirstSubmissionsStartOneAgent() {
        Result ids = box.shell("for n in {1..6}; do stoker submit --ids A -c \"echo $n >> ran\" & done; wait");

        assertThat(ids.lines()).as(ids.err()).containsExactlyInAnyOrder("1", "2", "3", "4", "5", "6");
        assertThat(box.awaitLines("ran", 6)).doesNotHaveDuplicates();
        assertThat(agentsStarted()).isEqualTo(1);
    }

    @Test
    void tasksGoOnAfterLogoutAndNoSecondAgentStarts() {
        box.write("login", """
                export XDG_RUNTIME_DIR=$PWD/runtime; mkdir runtime
                stoker submit --ids A -p n=1,2 -c 'echo {n} >> ran; %s'
                until [ -e ran ]; do sleep 0.02; done
                rm -r runtime; kill -HUP 0
                """.formatted(gate("go")));
        box.shell("setsid -w bash login");

        String later = submitLine("echo 3 >> ran");
        box.open("go");
        box.stoker("wait", "1", later).succeeds();
        assertThat(box.lines("ran")).containsExactlyInAnyOrder("1", "2", "3");
        assertThat(agentsStarted()).isEqualTo(1);
    }

    @Test
    void eachJobKeepsItsOwnEnvironmentAndDirectoryInPrivate() {
        occupy();
        box.shell("""
                mkdir 'sub dir'; cd 'sub dir'; umask 0
                CONDA_PREFIX=/envs/é stoker submit --ids A -c 'echo "$CONDA_PREFIX in ${PWD##*/}"'
                """).succeeds();
        box.open("go");

        box.stoker("wait", "2").succeeds();
        assertThat(box.stoker("logs", "2").out()).isEqualTo("/envs/é in sub dir\n");
        assertThat(box.shell("cd \"$STOKER_HOME\"; stat -c %a . queue.db queue.db-wal logs")
                        .lines())
                .containsExactly("700", "600", "600", "700");
    }

    @Test
    void theMaskIsWorkedOutWhereTheTaskRuns() {
        box.stoker("agent", "start", "--gpus", "2,3").succeeds();
        box.shell("CUDA_VISIBLE_DEVICES=1,3 stoker submit -c 'echo $CUDA_VISIBLE_DEVICES'")
                .succeeds();

        box.stoker("wait", "last").succeeds();
        assertThat(box.stoker("logs", "last").lines()).containsExactly("3");
        assertThat(box.shell("CUDA_VISIBLE_DEVICES=0 stoker submit -c true")
                        .exits(2)
                        .err())
                .contains("none in common");
    }

    @Test
    void stopLeavesTasksRunningAndLaterStartsRememberTheFlags() {
        box.stoker("agent", "start", "--ids", "A,B,C", "--max-gpus", "1").succeeds();
        String job = box.submit("-p", "n=1,2", "-c", "echo $$ >> tasks; " + gate("go"));
        int task = pidIn("tasks");

        box.stoker("agent", "stop").succeeds();
        assertThat(agent().get("pid")).isNull();
        assertThat(Sandbox.isAlive(task)).isTrue();

        box.submit("-c", "true");
        Json next = agent();
        assertThat(next.strings("devices")).containsExactly("A", "B", "C");
        assertThat(next.integer("max_gpus")).isEqualTo(1);
        until(() -> assertThat(box.stoker("why", "2").out()).contains("--max-gpus"));
        box.open("go");
        box.stoker("wait", job, "2").succeeds();
        assertThat(box.lines("tasks")).hasSize(2);

        box.stoker("agent", "start", "--reset").succeeds();
        assertThat(agent().get("max_gpus")).isNull();
    }

    @Test
    void drainFinishesWhatRunsAndStartsNothing() {
        String job = occupy("-p", "n=1,2");
        box.stoker("agent", "drain").succeeds();
        Json draining = agent();
        assertThat(draining.string("state")).isEqualTo("draining");
        assertThat(box.stoker("why", job + ".1").out()).contains("draining");

        box.open("go");
        awaitEnd(draining.integer("pid"));
        assertThat(box.stoker("submit", "--ids", "A", "-c", "true").succeeds().err())
                .contains("agent drain");
        assertThat(agent().string("state")).isEqualTo("stopped");
        assertThat(box.states(job)).containsExactly("succeeded", "queued");
        box.stoker("agent", "start").succeeds();
        box.stoker("wait", job).succeeds();
    }

    @Test
    void anAgentInTheForegroundIsTheOnlyOneAndRestartsAroundItsTasks() {
        Started first = box.start("agent", "run");
        until(() -> assertThat(first.err()).contains("started"));
        String job = occupy();
        assertThat(agent().integer("pid")).isEqualTo(first.pid());
        assertThat(box.stoker("agent", "run").exits(3).err()).contains("running already");

        first.signal(Processes.TERM);
        assertThat(first.end().succeeds().err()).contains("1 task running on");
        Started second = box.start("agent", "run");
        until(() -> assertThat(second.err()).contains("started"));
        box.open("go");

        box.stoker("wait", job).succeeds();
        assertThat(onlyTask(job).integer("attempts")).isEqualTo(1);
    }

    @Test
    void whatCouldNeverRunIsRefusedAndNotStored() {
        Map.of(
                        "--after 9", "there is no job 9",
                        "--after-any nightly", "there is no job nightly",
                        "--ids A,B -g 3", "there are only 2",
                        "--mem 900T", "--mem",
                        "--snapshot", "git work tree")
                .forEach((options, reason) -> assertThat(box.shell("stoker submit -c true " + options)
                                .exits(2)
                                .err())
                        .contains(reason));

        assertThat(box.stoker("wait", "1").exits(2).err()).contains("there is no job 1");
        assertThat(jobs()).isEmpty();
        assertThat(box.processes()).isEmpty();
    }
}

package dev.stoker.e2e.queue;

import static dev.stoker.e2e.support.Sandbox.gate;
import static dev.stoker.e2e.support.Sandbox.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.QueueFixture;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.json.Json;
import dev.stoker.os.Processes;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** An accepted task outlives the death of any process, and of the machine. */
class QueueCrashIT extends QueueFixture {
    @Test
    void theNextAgentAdoptsRunningTasksWithTheirTrueExitCodes() {
        String job = box.submit(
                "--ids", "A,B", "-p", "code=7,0,3", "-c", "echo {task} >> ran; " + gate("go") + "; exit {code}");
        box.awaitLines("ran", 2);
        killAgent();

        assertThat(box.stoker("status").out()).contains("running", "no agent is running");
        box.stoker("agent", "start").succeeds();
        until(() -> assertThat(box.job(job).string("waiting")).contains("A,B"));
        assertThat(box.lines("ran")).hasSize(2);
        box.open("go");

        box.stoker("wait", job).exits(1);
        assertThat(box.tasks(job)).extracting(task -> task.integer("exit_code")).containsExactly(7, 0, 3);
        assertThat(box.lines("ran")).containsExactlyInAnyOrder("0", "1", "2");
    }

    @Test
    void statusStoresAResultThatCameWhileNoAgentRan() {
        String job = submitLine(
                "echo $PPID > keeper; " + gate("go") + "; exit 42", "--notify", "echo $STOKER_OUTCOME >> told");
        int keeper = pidIn("keeper");
        killAgent();
        box.open("go");
        awaitEnd(keeper);

        assertThat(onlyTask(job).integer("exit_code")).isEqualTo(42);
        assertThat(agent().get("pid")).isNull();
        assertThat(box.lines("told")).containsExactly("failed");
    }

    @Test
    void agentsKilledOneAfterAnotherRunEachTaskOnce() {
        String job = box.submit(
                "--ids", "A,B,C", "-p", "n=1..600", "-c", "echo {n} >> ran; [ {n} -lt 598 ] || " + gate("go"));
        for (int round = 1; round <= 4; round++) {
            box.awaitLines("ran", round * 60);
            box.shell("read -r pid _ < \"$STOKER_HOME/locks\"; kill -9 $pid").succeeds();
            until(() -> assertThat(agent().get("pid")).isNull());
            box.stoker("agent", "start").succeeds();
        }
        box.open("go");

        box.stoker("wait", job).succeeds();
        assertThat(box.lines("ran")).hasSize(600).doesNotHaveDuplicates();
    }

    @Test
    void aKilledKeeperCostsNoRetryUntilTheFourthLoss() {
        String job = submitLine("""
                for old in $(cat tasks); do ! grep -qs '^State:.[RSD]' /proc/$old/status || echo $old >> overlap; done
                echo $$ >> tasks; echo $PPID >> keepers
                """ + gate("never"));
        for (int loss = 1; loss <= 4; loss++) {
            kill(Integer.parseInt(box.awaitLines("keepers", loss).getLast()));
        }

        box.stoker("wait", job).exits(1);
        Json task = onlyTask(job);
        assertThat(task.string("state")).isEqualTo("lost");
        assertThat(task.integer("attempts")).isEqualTo(4);
        assertThat(task.get("exit_code")).isNull();
        assertThat(box.lines("overlap")).isEmpty();
        assertThat(box.lines("tasks")).noneMatch(pid -> Sandbox.isAlive(Integer.parseInt(pid)));
    }

    @Test
    void aTaskWithNeitherKeeperNorAgentIsEndedBeforeItRunsAgain() {
        String job =
                submitLine("[ $STOKER_ATTEMPT = 2 ] && exit; echo $$ > task; echo $PPID > keeper; " + gate("never"));
        int keeper = pidIn("keeper");
        killAgent();
        kill(keeper);
        assertThat(box.states(job)).containsExactly("running");

        box.stoker("wait", job).succeeds();
        assertThat(Sandbox.isAlive(pidIn("task"))).isFalse();
        assertThat(box.stoker("why", job).out()).contains("attempt 1: lost: its keeper was killed");
    }

    @Test
    void aRebootLosesTheAttemptAndKeepsTheTasks() {
        String job = submitLine("echo {n} >> ran; echo $PPID > keeper; " + gate("go"), "-p", "n=1,2");
        int keeper = pidIn("keeper");
        killAgent();
        kill(keeper);
        until(() -> {
            List<Integer> left = box.processes();
            left.forEach(pid -> Processes.signal(pid, Processes.KILL));
            assertThat(left).isEmpty();
        });
        reboot();

        assertThat(box.states(job)).containsExactly("queued", "queued");
        box.open("go");
        box.stoker("wait", job).succeeds();
        assertThat(box.lines("ran")).containsExactly("1", "1", "2");
        assertThat(box.stoker("why", job + ".0").out()).contains("attempt 1: lost: the machine restarted");
    }

    @Test
    void aTaskThatAShutdownEndsHasNotFailed() {
        String job =
                submitLine("[ $STOKER_ATTEMPT = 2 ] && exit; echo $PPID > keeper; echo $$ > task; " + gate("never"));
        int task = pidIn("task");
        int agent = agent().integer("pid");
        Stream.of(task, pidIn("keeper"), agent).forEach(pid -> Processes.signal(pid, Processes.TERM));
        until(() -> assertThat(box.processes()).isEmpty());
        reboot();

        box.stoker("wait", job).succeeds();
        assertThat(box.stoker("why", job).out()).contains("attempt 1: lost: the machine shut down");
    }

    @Test
    void aKilledSubmitterStoresAllOfItsJobOrNone() {
        occupy();
        box.shell("seq -f 'echo a line that is long enough to take some time to store %.0f' 500000 > many")
                .succeeds();

        Started reading = box.start("submit", "--ids", "A", "-");
        reading.send("true\n".repeat(100_000));
        kill(reading.pid());
        assertThat(jobs()).hasSize(1);

        // The write-ahead log grows while the job's transaction is open.
        Path log = box.home.resolve("queue.db-wal");
        long before = log.toFile().length();
        Started writing = box.start("submit", "--ids", "A", "many");
        while (writing.process().isAlive() && log.toFile().length() <= before) {
            Thread.onSpinWait();
        }
        writing.process().destroyForcibly();
        writing.end();

        assertThat(jobs().stream()
                        .skip(1)
                        .map(job -> job.object("counts").integer("queued"))
                        .toList())
                .isIn(List.of(), List.of(500_000));
        assertThat(box.stoker("doctor").out()).contains("intact");
        assertThat(submitLine("true")).isIn("2", "3");
    }

    @Test
    void aDamagedJournalIsKeptAndItsTaskRunsAgain() {
        String job = submitLine("echo $PPID > keeper; " + gate("go"));
        int keeper = pidIn("keeper");
        killAgent();
        box.open("go");
        awaitEnd(keeper);
        box.shell("truncate -s 5 \"$STOKER_HOME\"/journals/*").succeeds();

        box.stoker("wait", job).succeeds();
        assertThat(onlyTask(job).integer("attempts")).isEqualTo(2);
        assertThat(box.stoker("doctor").out()).contains("a damaged journal is kept");
    }

    private void reboot() {
        Path id = box.write("boot-id", UUID.randomUUID() + "\n");
        enterNamespace("mount --bind " + id + " /proc/sys/kernel/random/boot_id");
    }
}

package dev.stoker.e2e.queue;

import static dev.stoker.e2e.support.Sandbox.gate;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.QueueFixture;
import dev.stoker.json.Json;
import org.junit.jupiter.api.Test;

/** Which task starts next, and which must give way. */
public class QueueOrderIT extends QueueFixture {
    @Test
    void priorityComesFirstThenAgeAndEqualJobsTakeTurns() {
        occupy();
        submitLine("echo a{n} >> ran", "-p", "n=1..3");
        submitLine("echo b{n} >> ran", "-p", "n=1..2");
        submitLine("echo high >> ran", "--priority", "5");
        box.stoker("priority", submitLine("echo raised >> ran"), "9").succeeds();
        box.stoker("priority", submitLine("echo low >> ran", "--priority", "7"), "-1")
                .succeeds();
        box.open("go");

        assertThat(box.awaitLines("ran", 8)).containsExactly("raised", "high", "a1", "b1", "a2", "b2", "a3", "low");
    }

    @Test
    void aFailureSkipsWhatComesAfterItUntilBothAreRetried() {
        box.submit("--ids", "B", "--name", "build", "-c", gate("go") + "; test -e fixed");
        String child = submitLine("echo child >> ran", "--after", "build");
        String grandchild =
                submitLine("echo grandchild >> ran", "--after", child, "--notify", "echo $STOKER_OUTCOME >> told");
        String anyway = submitLine("echo anyway >> ran", "--after-any", "build");
        assertThat(box.stoker("why", anyway).out()).contains("comes after job 1");
        assertThat(box.lines("ran")).isEmpty();
        box.open("go");

        box.stoker("wait", anyway).succeeds();
        box.stoker("wait", grandchild).exits(1);
        assertThat(box.awaitLines("told", 1)).containsExactly("skipped");
        assertThat(box.stoker("why", child).out()).contains("skipped", "job 1");
        assertThat(box.stoker("retry", child).exits(2).err()).contains("retry that one first");

        box.open("fixed");
        box.stoker("retry", "build", child, grandchild, "--wait").succeeds();
        assertThat(box.lines("ran")).containsExactly("anyway", "child", "grandchild");
    }

    @Test
    void devicesAreReservedForALargeTaskAndOnlyAShortOneFillsTheGap() {
        occupy("--timeout", "2h");
        String large = box.submit("--ids", "A,B", "-g", "2", "-c", "echo large >> ran");
        String endless = box.submit("--ids", "A,B", "-c", "echo endless >> ran");
        String slow = box.submit("--ids", "A,B", "--timeout", "3h", "-c", "echo slow >> ran");
        String quick = box.submit("--ids", "A,B", "--timeout", "5m", "-c", "echo quick >> ran");

        box.stoker("wait", quick).succeeds();
        assertThat(box.stoker("why", large).out()).contains("2 devices at once");
        assertThat(box.lines("ran")).containsExactly("quick");
        box.open("go");
        box.stoker("wait", endless, slow).succeeds();
        assertThat(box.lines("ran")).startsWith("quick", "large").hasSize(4);
    }

    @Test
    void aPreemptedTaskCheckpointsAndRunsAgainWithoutARetry() {
        String job = submitLine(
                "trap 'echo checkpoint >> ran; exit 1' TERM; echo start >> ran; " + gate("go"), "--preemptible");
        box.awaitLines("ran", 1);
        submitLine("echo important >> ran; touch go", "--priority", "1");

        box.stoker("wait", job).succeeds();
        assertThat(box.lines("ran")).containsExactly("start", "checkpoint", "important", "start");
        assertThat(box.stoker("why", job).out()).contains("attempt 1: gave way");
    }

    @Test
    void aSilentTaskIsEndedHoweverBusyAndNotRetried() {
        String job = submitLine("echo started; while :; do :; done", "--stall", "0.5s", "--retries", "2");

        box.stoker("wait", job).exits(1);
        Json task = onlyTask(job);
        assertThat(task.string("state")).isEqualTo("timed_out");
        assertThat(task.string("outcome")).contains("--stall");
        assertThat(task.integer("attempts")).isEqualTo(1);
    }
}

package dev.stoker.e2e.queue;

import static dev.stoker.e2e.support.Sandbox.gate;
import static dev.stoker.e2e.support.Sandbox.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Watching and steering the jobs of a queue. */
public class QueueVerbsIT extends JobContract {
    @Test
    void statusFitsEightyColumns() {
        String job = submitLine("exit {n} # " + "長い".repeat(60), "-p", "n=0,1");
        box.stoker("wait", job).exits(1);

        for (String command : List.of("stoker status", "stoker status 1")) {
            List<String> screen = box.shell("script -qec 'stty cols 80; NO_COLOR=1 " + command + "' /dev/null")
                    .succeeds()
                    .lines();
            assertThat(screen)
                    .anyMatch(line -> line.contains("failed"))
                    .allMatch(line -> line.replaceAll("[長い]", "xx").length() <= 80);
        }
        assertThat(box.stoker("status", job, "--state", "failed", "--json")
                        .json()
                        .objects("tasks", task -> task.string("id")))
                .containsExactly("1.1");
    }

    @Test
    void cancelEndsATaskThatHasNoAgent() {
        String job = submitLine("trap '' TERM; echo $$ > task; " + gate("never"), "--grace", "0.2s");
        int task = pidIn("task");
        killAgent();

        box.stoker("cancel", job).succeeds();
        assertThat(Sandbox.isAlive(task)).isFalse();
        assertThat(box.states(job)).containsExactly("cancelled");
    }

    @Test
    void aRetryStraightAfterACancelIncludesTheTaskThatIsStillEnding() {
        String job = submitLine("trap '' TERM; echo >> ran; " + gate("go"), "--grace", "1h");
        box.awaitLines("ran", 1);
        box.stoker("cancel", job).succeeds();

        Started retry = box.start("retry", job, "--wait");
        until(() -> assertThat(retry.err()).contains("waiting for cancelled tasks"));
        box.open("go");
        retry.finish().succeeds();
        assertThat(box.lines("ran")).hasSize(2);
    }

    @Test
    void retryRunsWhatDidNotSucceedWithNewNeeds() {
        box.stoker(
                        "run",
                        "--ids",
                        "A,B",
                        "-p",
                        "n=1..3",
                        "-c",
                        "echo {n} >> ran; [ {n} != 2 ] || [ {gpu} = A,B ] || { echo too small; exit 9; }")
                .exits(1);
        assertThat(box.stoker("why", "1.1").out()).contains("exit 9", "| too small");

        assertThat(box.stoker("retry", "1", "-g", "3").exits(2).err()).contains("only 2");
        box.stoker("retry", "1", "-g", "2", "--wait").succeeds();
        assertThat(box.lines("ran")).containsExactlyInAnyOrder("1", "2", "2", "3");
    }

    @Test
    void heldTasksWaitUntilTheyAreLetGo() {
        String job = occupy("-p", "n=1..4");
        box.stoker("hold", job).succeeds();
        box.stoker("unhold", job + ".2").succeeds();
        box.stoker("cancel", job + ".3").succeeds();
        box.open("go");

        box.awaitStates(job, "succeeded", "held", "succeeded", "cancelled");
        assertThat(box.stoker("why", job + ".1").out()).contains("stoker unhold");
        box.stoker("unhold", job).succeeds();
        box.stoker("wait", job + ".1").succeeds();
    }

    @Test
    void aRetryDelayIsGivenAsTheReasonToWait() {
        String job = submitLine("false", "--retries", "1", "--retry-delay", "1h");

        until(() -> assertThat(box.job(job).optionalString("waiting")).contains("retry delay"));
        assertThat(box.stoker("why", job).out()).contains("its retry delay ends in");
    }

    @Test
    void notifyRunsEachTimeTheJobEndsWithItsOutcome() {
        String job = submitLine(
                "[ {n} = 1 ] || [ -e fixed ]",
                "-p",
                "n=1,2",
                "--name",
                "sweep",
                "--notify",
                "echo $STOKER_JOB $STOKER_NAME $STOKER_OUTCOME $STOKER_TASKS $STOKER_SUCCEEDED $STOKER_FAILED $STOKER_SUMMARY >> told; exit 4");
        box.awaitLines("told", 1);
        box.open("fixed");
        box.stoker("retry", job, "--wait").succeeds();

        assertThat(box.awaitLines("told", 2))
                .containsExactly("1 sweep failed 2 1 1 1 succeeded, 1 failed", "1 sweep succeeded 2 2 0 2 succeeded");
        until(() -> assertThat(Sandbox.read(place().resolve("agent.log")))
                .contains("--notify command of job 1 failed: exit 4"));
    }

    @Test
    void aNotifyCommandThatDiesWithItsRunnerIsRunAgain() {
        box.stoker(
                "run",
                "--ids",
                "A",
                "--notify",
                "[ -e died ] || { touch died; kill -9 $PPID $$; }; echo >> told",
                "--",
                "true");

        until(() -> {
            box.stoker("status").succeeds();
            assertThat(box.lines("told")).isNotEmpty();
        });

        box.stoker("clean", "--all").succeeds();
        assertThat(box.work.resolve("died")).exists();
        assertThat(box.lines("told")).hasSize(1);
    }

    @Test
    void waitSaysWhichHoldItWaitsFor() {
        occupy();
        String held = submitLine("true");
        box.stoker("hold", held).succeeds();

        Started waiting = box.start("wait", held);
        Started behind = box.start("wait", submitLine("true", "--after", held));

        until(() -> assertThat(waiting.err()).contains("job 2 is held", "`stoker unhold 2`"));
        until(() -> assertThat(behind.err()).contains("job 3 comes after job 2, which is held"));
    }

    @Test
    void cleanRemovesOnlyEndedJobsThatNothingNeeds() {
        box.stoker("run", "--ids", "A", "-c", "echo old").succeeds();
        String waiting = occupy("--after", "1");

        assertThat(box.stoker("clean", waiting).exits(2).err()).contains("has not ended");
        assertThat(box.stoker("clean", "--all").succeeds().err()).contains("job 2 needs it");
        box.open("go");
        box.stoker("wait", waiting).succeeds();
        assertThat(box.stoker("clean").err()).contains("removed 0 jobs");
        assertThat(box.stoker("clean", "--all", "--dry-run").err()).contains("would remove 2 jobs");
        assertThat(box.stoker("clean", "--older-than", "0s").err()).contains("removed 2 jobs");
        assertThat(place().resolve("logs")).isEmptyDirectory();
        assertThat(submitLine("true")).isEqualTo("3");
    }
}

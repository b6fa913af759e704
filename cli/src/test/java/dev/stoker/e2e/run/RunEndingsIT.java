package dev.stoker.e2e.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.os.Processes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How tasks end: retries, limits and signals. */
class RunEndingsIT {
    /** Leaves the child of a program, that of a subshell, and one in a new session with an empty environment. */
    private static final String STRAYS =
            "sh -c 'sleep 600 & echo $! >> pids'; (sleep 600 & echo $! >> pids); (setsid env -i sleep 600 & echo $! >> pids); ";

    private static final String STUBBORN =
            "trap 'echo term >> events' TERM; echo up >> events; while :; do sleep 0.02; done";

    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void retriesWaitTwiceAsLongEachTimeAndKeepEveryLog() {
        Result run = box.stoker(
                        "run",
                        "--retries",
                        "3",
                        "--retry-delay",
                        "50ms",
                        "-c",
                        "echo try $STOKER_ATTEMPT; ((STOKER_ATTEMPT == 3))")
                .succeeds();

        assertThat(run.lines()).containsExactly("try 1", "try 2", "try 3");
        assertThat(run.err()).containsSubsequence("retries in 50ms", "retries in 100ms", "1 succeeded");
        assertThat(box.stoker("logs", "1.0", "--attempt", "2").lines()).containsExactly("try 2");
    }

    @Test
    void failuresAreGroupedAndShowTheEndOfTheirLog() {
        Result run = box.shell(
                        "stoker run --retries 1 --retry-delay 0 --success-codes 0,120 -p code=120,3,0,3 -c 'seq 30; echo Error; exit {code}'")
                .exits(1);

        assertThat(box.tasks("1"))
                .extracting(task -> task.string("state") + " " + task.integer("attempts"))
                .containsExactly("succeeded 1", "failed 2", "succeeded 1", "failed 2");
        assertThat(run.err())
                .contains("  | 12\n", "2 succeeded, 2 failed", "2 × exit 3: Error", "1.1, 1.3; log: " + box.home)
                .doesNotContain("  | 11\n");
    }

    @Test
    void failFastCancelsWhatRunsAndWhatWaits() {
        box.write("list", "touch up; sleep 600\n" + Sandbox.gate("up") + "; false\ntouch ran\n");

        box.stoker("run", "--ids", "A,B", "--fail-fast", "list").exits(1);

        assertThat(box.states("1")).containsExactly("cancelled", "failed", "cancelled");
        assertThat(box.work.resolve("ran")).doesNotExist();
    }

    @Test
    void aDeviceIsHandedOnOnlyWhenEveryDescendantIsGone() {
        box.write(
                "list",
                STRAYS + "\nfor pid in $(< pids); do ! grep -s '^State:.[^Z]' /proc/$pid/status || exit; done\n");

        box.stoker("run", "--ids", "A", "list").succeeds();

        assertStraysAreGone();
    }

    @Test
    void aTaskKeepsItsDeviceForItsBackgroundJobsAndFailsWithThemOrInFrontOfTee() {
        box.write("list", """
        nohup sh -c 'sleep 1; touch first' > log 2>&1 &
        [ -e first ] && exit 5 &
        wait
        sh -c 'exit 6' 2>&1 | tee log
        """);
        box.stoker("run", "--ids", "A", "list").exits(1);

        assertThat(box.tasks("1")).extracting(task -> task.integer("exit_code")).containsExactly(0, 5, 6);
        box.shell("printf '(sleep 1; touch second) &\\nwait # for all\\n' | stoker simple_gpu_scheduler --gpus 0")
                .succeeds();
        assertThat(box.work.resolve("second")).exists();
    }

    @Test
    void aTimeoutEndsTheDescendantsAndSpendsNoRetry() {
        box.stoker("run", "--timeout", "2s", "--retries", "2", "-c", STRAYS + "sleep 600")
                .exits(1);

        assertThat(box.tasks("1"))
                .extracting(task -> task.string("state") + " " + task.integer("attempts"))
                .containsExactly("timed_out 1");
        assertStraysAreGone();
    }

    @ParameterizedTest
    @ValueSource(ints = {Processes.INT, Processes.TERM, Processes.HUP})
    void aSignalEndsTheDescendantsAndStartsNothingNew(int signal) {
        box.write("list", STRAYS + "sleep 600\ntouch ran\n");
        Started run = box.start("run", "list");
        box.awaitLines("pids", 3);

        run.signal(signal);

        assertThat(run.end().exits(128 + signal).err())
                .contains("2 cancelled", "Resume with: stoker run --resume list\n");
        assertThat(box.work.resolve("ran")).doesNotExist();
        assertStraysAreGone();
    }

    @Test
    void killFollowsTheGraceTime() {
        Started run = box.start("run", "--grace", "200ms", "-c", "trap '' TERM; " + STRAYS + "sleep 600");
        box.awaitLines("pids", 3);

        run.signal(Processes.INT);

        assertThat(run.end().exits(130).err()).contains("1 cancelled");
        assertStraysAreGone();
    }

    @Test
    void aTaskCountsAsRunningUntilASecondCtrlCKillsIt() {
        Started run = box.start("run", "--grace", "1h", "-c", STUBBORN);
        box.awaitLines("events", 1);

        run.signal(Processes.INT);
        assertThat(box.awaitLines("events", 2)).containsExactly("up", "term");
        assertThat(box.states("1")).containsExactly("running");
        run.signal(Processes.INT);

        run.end().exits(130);
        assertThat(box.states("1")).containsExactly("cancelled");
        assertThat(box.processes()).isEmpty();
    }

    @Test
    void ctrlCEndsAStreamThatIsStillOpen() {
        Started run = box.start("run");
        run.send("echo one\n");
        Sandbox.until(() -> assertThat(run.err()).contains("1.0 succeeded"));

        run.signal(Processes.INT);

        assertThat(run.end().exits(130).err()).contains("job 1: 1 succeeded");
    }

    private void assertStraysAreGone() {
        assertThat(box.lines("pids")).hasSize(3).noneMatch(pid -> Sandbox.isAlive(Integer.parseInt(pid)));
        assertThat(box.processes()).isEmpty();
    }
}

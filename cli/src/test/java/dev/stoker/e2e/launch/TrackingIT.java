package dev.stoker.e2e.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.os.Processes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A task's processes are found, and its keeper is heard, whatever the task does. */
class TrackingIT {
    /** Drops the mark and leaves the session, as su does. The options say what else it loses. */
    private static final String ESCAPE = """
            ulimit -S -x hard
            [[ $* == *files* ]] && exec 29>&- >/dev/null 2>&1
            [[ $* == *variables* ]] && unset STOKER_PORT
            setsid sleep 600 &
            echo $! >> pids
            """;

    private static final String NONE_ALIVE =
            "for pid in $(< pids); do ! grep -s '^State:.[^Z]' /proc/$pid/status || exit; done";

    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void whatHasLostEveryTraceEndsBeforeTheDeviceIsHandedOn() {
        box.write("escape", ESCAPE);
        box.write("list", "bash escape\n%1$s\nbash escape files variables\n%1$s\n".formatted(NONE_ALIVE));
        box.stoker("run", "--ids", "A", "list").succeeds();

        assertThat(box.lines("pids")).hasSize(2);
        assertThat(box.processes()).isEmpty();
    }

    @Test
    void aProcessOfUnknownOriginIsNotEndedWhileItsTaskMayRun() {
        box.write("escape", ESCAPE);
        box.write(
                "list",
                "bash escape files variables; bash escape files; touch left; " + Sandbox.gate("go")
                        + "; kill -0 $(< pids)\n" + Sandbox.gate("left") + "\n");
        Started run = box.start("run", "--ids", "A,B", "list");
        Sandbox.until(() -> assertThat(run.err()).contains("1.1 succeeded"));

        assertThat(box.lines("pids")).allMatch(pid -> Sandbox.isAlive(Integer.parseInt(pid)));
        box.open("go");
        assertThat(run.end().succeeds().err())
                .containsOnlyOnce("cannot tell whether task 1.1")
                .contains("left process " + box.lines("pids").getFirst());
        assertThat(box.processes()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "ulimit -x 1000;"})
    void aSharedTaskWithoutAMarkEndsWithItsAgent(String limit) {
        box.write("escape", ESCAPE);
        Started run = box.startShell(limit + " exec stoker run --shared job --ids A --chunks 1 -c"
                + " 'bash escape; ulimit -S -x hard; exec 29>&-; setsid sh -c \"echo $$ >> pids; sleep 600\" & wait'");
        box.awaitLines("pids", 2);
        run.signal(Processes.KILL);

        Sandbox.until(() -> assertThat(box.processes()).isEmpty());
    }

    @Test
    void anAgentThatATaskStartsIsNoPartOfItEvenWithoutMarks() {
        box.shell("ulimit -x 1000; stoker run --ids A -- stoker submit --ids B -c '" + Sandbox.gate("go") + "'")
                .succeeds();

        assertThat(box.stoker("agent", "status", "--json").json().has("pid")).isTrue();
        box.open("go");
        box.stoker("wait", "2").succeeds();
        assertThat(box.tasks("2").getFirst().integer("attempts")).isOne();
    }

    @Test
    void aStoppedKeeperHidesNeitherAnExitNorATimeout() {
        box.write("list", "kill -STOP $PPID; exit 5\nkill -STOP $PPID; sleep 600\n");
        box.stoker("run", "--ids", "A,B", "--timeout", "2s", "list").exits(1);

        assertThat(box.states("1")).containsExactly("failed", "timed_out");
    }

    @Test
    void aStrangerThatHoldsATasksOutputOpenKeepsNoDeviceAndWritesToThatLog() {
        Started stranger = box.startShell(Sandbox.gate("pid") + "; exec >/proc/$(< pid)/fd/1; touch opened; "
                + Sandbox.gate("second") + "; echo late");
        box.write(
                "list",
                "echo $$ > new; mv new pid; " + Sandbox.gate("opened") + "\ntouch second; " + Sandbox.gate("go")
                        + "\n");
        Started run = box.start("run", "--ids", "A", "list");
        stranger.finish().succeeds();
        box.open("go");
        run.finish().succeeds();

        assertThat(box.stoker("logs", "1.0").lines()).containsExactly("late");
        assertThat(box.stoker("logs", "1.1").out()).isEmpty();
    }
}

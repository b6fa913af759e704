package dev.stoker.e2e.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.json.Json;
import dev.stoker.os.Processes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code --resume} redoes exactly what has not succeeded. */
class RunResumeIT {
    private static final String HELD_AT_TWO =
            "echo {n} >> ran; (({n} != 2)) || { " + Sandbox.gate("go") + "; exit $(< code); }";

    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void thePrintedCommandAndRetryRedoExactlyTheFailedPoints() {
        Result first = box.stoker("run", "-p", "n=1..4", "-c", "echo {n} >> ran; (({n} % 2)) || [ -e 'fixed {n}' ]")
                .exits(1);
        String resume = first.err().lines().toList().getLast().replace("Resume with: ", "");

        box.open("fixed 2");
        box.shell(resume).exits(1);
        box.open("fixed 4");
        box.stoker("retry", "1", "--wait").succeeds();
        box.shell(resume).succeeds();

        assertThat(box.lines("ran")).containsExactly("1", "2", "3", "4", "2", "4", "4");
    }

    @ParameterizedTest
    @CsvSource({"1..3,0,succeeded", "1..3,7,failed", "0..3,0,succeeded", "0..3,7,failed"})
    void aTaskThatOutlivesItsRunnerIsAdoptedWithItsTrueCode(String grid, int code, String state) {
        box.write("code", code + "\n");
        killAfter(2, box.start("run", "--ids", "A", "-p", "n=1..3", "-c", HELD_AT_TWO));

        Started resumed = box.start("run", "--resume", "--ids", "A,B", "-p", "n=" + grid, "-c", HELD_AT_TWO);
        Sandbox.until(() -> assertThat(box.lines("ran")).contains("3"));
        box.open("go");

        resumed.finish().exits(code == 0 ? 0 : 1);
        assertThat(box.lines("ran")).doesNotHaveDuplicates();
        Json adopted = box.tasks("last").reversed().get(1);
        assertThat(adopted.string("state")).isEqualTo(state);
        assertThat(adopted.integer("exit_code")).isEqualTo(code);
        assertThat(box.processes()).isEmpty();
    }

    @Test
    void aTaskThatEndedWithoutARunnerIsNotRepeated() {
        box.write("code", "0\n");
        killAfter(2, box.start("run", "-p", "n=1..3", "-c", HELD_AT_TWO));
        box.open("go");
        Sandbox.until(() -> assertThat(box.processes()).isEmpty());

        box.stoker("run", "--resume", "-p", "n=1..3", "-c", HELD_AT_TWO).succeeds();

        assertThat(box.lines("ran")).containsExactly("1", "2", "3");
    }

    @Test
    void aStreamIsResumedByGivingItsLinesAgain() {
        String lines = "echo 1 >> ran\necho 2 >> ran; " + Sandbox.gate("go") + "\necho 3 >> ran\n";
        Started first = box.start("run", "--ids", "A");
        first.send(lines);
        killAfter(2, first);

        Started resumed = box.start("run", "--resume", "--ids", "A,B");
        resumed.send(lines);
        box.awaitLines("ran", 3);
        box.open("go");

        assertThat(resumed.finish().succeeds().err()).contains("3 succeeded");
        assertThat(box.lines("ran")).containsExactly("1", "2", "3");
    }

    @Test
    void aWidenedGridRunsItsNewPointsAndShowsAll() {
        box.shell("stoker run -p a=1,2 -p b=x -c 'echo {a}{b} | tee -a ran'").succeeds();

        String wider = " --resume -p b=x,y -p a=1,2 -c 'echo {a}{b} | tee -a ran'";
        assertThat(box.shell("stoker run --dry-run" + wider).lines()).hasSize(2).allMatch(line -> line.contains("y"));
        box.shell("stoker run" + wider).succeeds();

        assertThat(box.lines("ran")).containsExactly("1x", "2x", "1y", "2y");
        assertThat(box.states("last")).hasSize(4).containsOnly("succeeded");
        assertThat(box.stoker("logs", "2.1").lines()).containsExactly("2x");
    }

    @Test
    void equalLinesAreTasksOfTheirOwnAndAnotherDirectoryStartsAfresh() {
        box.write("list", "echo x >> ran\n".repeat(2));
        box.stoker("run", "list").succeeds();
        box.write("list", "echo x >> ran\n".repeat(3));

        box.shell("stoker run --resume list && mkdir other && cd other && stoker run --resume ../list")
                .succeeds();

        assertThat(box.lines("ran")).hasSize(3);
        assertThat(box.lines("other/ran")).hasSize(3);
    }

    @Test
    void theLargestGridResumesWithoutListingItsPoints() {
        String line = " -c 'echo {n} >> ran; (({n} < 2))'";
        box.shell("stoker run -p n=1" + line).succeeds();

        box.shell("stoker run --resume --fail-fast -p n=1..10000000" + line).exits(1);
        box.shell("stoker run --resume --fail-fast -p n=0..9999999" + line).exits(1);

        assertThat(box.lines("ran")).containsExactly("1", "2", "0", "2");
    }

    @Test
    void samplesKeepTheirSeed() {
        String sweep = " -p n=1..1000000000 -c 'echo {n} >> ran'";
        box.shell("stoker run --samples 3" + sweep).succeeds();

        box.shell("stoker run --resume --samples 5" + sweep).succeeds();

        assertThat(box.lines("ran")).hasSize(5).doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @CsvSource({"train.sh,bash train.sh", "solver,./solver"})
    void changedCodeIsWarnedAbout(String file, String command) {
        box.write(file, "exit $1\n");
        String run = "chmod +x " + file + "; stoker run --resume -p n=0,1 -- " + command + " {n}";
        box.shell(run).exits(1);
        assertThat(box.shell(run).exits(1).err()).doesNotContain("changed");

        box.write(file, "exit 0\n");

        assertThat(box.shell(run).succeeds().err()).contains("the code has changed since job 1");
    }

    @Test
    void aJobThatStillHasItsRunnerIsNotResumed() {
        box.write("code", "0\n");
        Started first = box.start("run", "-p", "n=2", "-c", HELD_AT_TWO);
        box.awaitLines("ran", 1);

        assertThat(box.stoker("run", "--resume", "-p", "n=2", "-c", HELD_AT_TWO)
                        .exits(2)
                        .err())
                .contains("job 1 is still working");

        box.open("go");
        first.finish().succeeds();
        assertThat(box.lines("ran")).hasSize(1);
    }

    private void killAfter(int starts, Started run) {
        box.awaitLines("ran", starts);
        run.signal(Processes.KILL);
        run.end().exits(137);
    }

    @Test
    void aRunBringsBackTheAgentOfTheJobThatItComesAfter() {
        String first = box.submit("--ids", "A", "--chunks", "2", "-c", "echo {chunk} >> ran; " + Sandbox.gate("go"));
        box.awaitLines("ran", 1);
        Processes.signal(box.stoker("agent", "status", "--json").json().integer("pid"), Processes.KILL);
        box.open("go");

        box.stoker("run", "--ids", "B", "--after", first, "-c", "echo last >> ran")
                .succeeds();

        assertThat(box.lines("ran")).containsExactly("0", "1", "last");
    }
}

package dev.stoker.e2e.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.model.Limits;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every way to say what {@code stoker run} runs. */
class RunFormsIT {
    private static final Path INPUTS = Sandbox.PROJECT.resolve("core/src/test/resources/inputs");

    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"commands-windows.txt", "commands-powershell.txt"})
    void commandFilesFromWindowsRun(String file) {
        Result run =
                box.stoker("run", "--print", INPUTS.resolve(file).toString()).succeeds();

        assertThat(run.lines()).containsExactly("one", "two more", "thrée");
    }

    @ParameterizedTest
    @CsvSource({"params.csv,false", "params-spreadsheet.csv,true"})
    void tablesGiveATaskForEachRow(String file, boolean decimalCommas) {
        Result run = box.stoker(
                        "run", "--print", "--params", INPUTS.resolve(file).toString(), "-c", "echo {lr} {model} {note}")
                .succeeds();

        assertThat(run.lines()).containsExactly("0.001 small first try", "0.01 large it's $HOME; `date`");
        assertThat(run.err().contains("0,001 was read as 0.001")).isEqualTo(decimalCommas);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "stoker run --print list",
                "stoker run --print < list",
                "cat list | stoker run --print -",
                "stoker run --print <(cat list)"
            })
    void aTaskCannotEatTheRestOfTheList(String command) {
        box.write("list", "cat; readlink /proc/self/fd/0\n\n# a comment\necho a \\\n b\n");

        assertThat(box.shell(command).succeeds().lines()).containsExactly("/dev/null", "a b");
    }

    @Test
    void oddCellsAndMissingColumnsArePointedOut() {
        box.write("rows.csv", "a,b,c,unused\n1,2,3,\n,#DIV/0!,１２,\n");

        Result run = box.stoker("run", "--dry-run", "--params", "rows.csv", "-c", "echo {a} {b} {c} {model} {gpu}")
                .succeeds();

        assertThat(run.lines()).endsWith("echo '' '#DIV/0!' '１２' {model} {gpu}");
        assertThat(run.err())
                .contains(
                        "{a} is empty on line 3",
                        "{b} is the spreadsheet error",
                        "{c} is '１２'",
                        "no column for {model}")
                .doesNotContain("{unused} is empty", "{gpu}");
    }

    @Test
    void aStreamsLinesStartAsTheyArrive() {
        Started run = box.start("run", "--gpus", "0,1");

        run.send("echo first on {gpu} >> ran; " + Sandbox.gate("go") + "\n");
        assertThat(box.awaitLines("ran", 1)).containsExactly("first on 0");
        run.send("echo second on {gpu} >> ran\n");
        assertThat(box.awaitLines("ran", 2)).endsWith("second on 1");
        box.open("go");

        assertThat(run.finish().succeeds().err()).contains("2 succeeded");
    }

    @Test
    void aStreamThatTurnsBinaryKeepsItsGoodLinesAndFails() {
        Result run = box.shell("printf 'echo good\\nbad\\0\\necho late\\n' | stoker run --print")
                .exits(1);

        assertThat(run.lines()).containsExactly("good");
        assertThat(run.err()).contains("stdin, line 2");
    }

    @Test
    void aTableIsCrossedWithAGridWhoseLastNameVariesFastest() {
        box.write("rows.jsonl", "{\"m\": \"a\"}\n{\"m\": \"b c\"}\n");

        Result run = box.shell(
                "stoker run --print --params rows.jsonl -p 'x=[1,2],\"p,q\"' -p n=1..2 -c 'echo {m}/{x}/{n}'");

        assertThat(run.succeeds().lines())
                .containsExactly(
                        "a/[1,2]/1",
                        "a/[1,2]/2",
                        "a/p,q/1",
                        "a/p,q/2",
                        "b c/[1,2]/1",
                        "b c/[1,2]/2",
                        "b c/p,q/1",
                        "b c/p,q/2");
    }

    @Test
    void chunksAndBuiltInPlaceholdersAreFilledAndOtherBracesStay() {
        Result run = box.shell(
                "stoker run --print --ids X --chunks 2 -- echo {chunk}/{chunks} {job}.{task} {gpu} '${gpu}' {} {other}");

        assertThat(run.succeeds().lines())
                .containsExactly("0/2 1.0 X ${gpu} {} {other}", "1/2 1.1 X ${gpu} {} {other}");
    }

    @Test
    void samplesOfAHugeGridAreDistinctAndFollowTheSeed() {
        String sweep = " -p a=1..100000 -p b=1..100000 --samples 5 --seed 7 -- echo {a} {b}";

        List<String> ran = box.shell("stoker run --print" + sweep).succeeds().lines();

        assertThat(ran).hasSize(5).doesNotHaveDuplicates();
        assertThat(box.shell("stoker run --dry-run" + sweep + " | bash").lines())
                .isEqualTo(ran);
    }

    @Test
    void shuffleKeepsEveryPoint() {
        List<String> lines = box.shell("stoker run --dry-run --shuffle --seed 1 -p n=1..9 -- echo {n} | bash")
                .lines();

        assertThat(lines).containsExactlyInAnyOrder("123456789".split("", 9));
        assertThat(String.join("", lines)).isNotEqualTo("123456789");
    }

    @Test
    void aDryRunPrintsShellLinesAndLeavesNoTrace() {
        Result run = box.stoker("run", "--dry-run", "-p", "f=a b,c", "--", "touch", "{f}")
                .succeeds();

        assertThat(run.lines()).containsExactly("touch 'a b'", "touch c");
        assertThat(box.work.resolve("c")).doesNotExist();
        assertThat(box.home).doesNotExist();
    }

    @Test
    void printKeepsEachTasksOutputWhole() {
        box.write(
                "list",
                "echo a1; touch began; " + Sandbox.gate("go") + "; echo a2 >&2\n" + Sandbox.gate("began")
                        + "; echo b1; echo b2\n");
        Started run = box.start("run", "--ids", "A,B", "--print", "list");

        Sandbox.until(() -> assertThat(run.out()).isEqualTo("b1\nb2\n"));
        box.open("go");

        assertThat(run.finish().succeeds().lines()).containsExactly("b1", "b2", "a1", "a2");
    }

    @Test
    void aSingleTaskIsStreamedAndSeenFromAnotherTerminal() {
        Started run = box.start("run", "--name", "solo", "-c", "echo early; " + Sandbox.gate("go") + "; echo late");

        Sandbox.until(() -> assertThat(run.out()).isEqualTo("early\n"));
        assertThat(box.states("solo")).containsExactly("running");
        assertThat(box.stoker("logs", "solo").lines()).containsExactly("early");
        box.open("go");

        assertThat(run.finish().succeeds().lines()).containsExactly("early", "late");
        assertThat(box.states("solo")).containsExactly("succeeded");
        assertThat(box.stoker("logs", "1.0").lines()).containsExactly("early", "late");
    }

    @ParameterizedTest
    @ValueSource(strings = {"stoker run -p seed=1,2 list", "cat list | stoker run -p seed=1,2"})
    void slipsWithPlaceholdersAreWarnedAboutOnce(String command) {
        box.write("list", "echo {sede}\necho {sede} cuda:{gpu}\n");

        assertThat(box.shell(command).succeeds().err())
                .containsOnlyOnce("never uses {seed}")
                .containsOnlyOnce("did you mean {seed}?")
                .containsOnlyOnce("sees its GPU as 0");
    }

    @Test
    void theLongestCommandRunsAndOneByteMoreIsRefused() {
        String text = "x".repeat(Limits.COMMAND_BYTES - "echo ".length());
        box.write("fits", "echo " + text + "\n");
        box.write("over", "touch ran\necho " + text + "x\n");

        assertThat(box.stoker("run", "fits").succeeds().out()).isEqualTo(text + "\n");
        assertThat(box.stoker("run", "--", "echo", text).succeeds().out()).isEqualTo(text + "\n");
        assertThat(box.stoker("run", "over").exits(2).err()).contains("over, line 2", "128 KiB");
        assertThat(box.stoker("run", "--", "echo", text + "x").exits(2).err()).contains("128 KiB");
        assertThat(box.work.resolve("ran")).doesNotExist();
    }
}

package dev.stoker.service.submit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.RunSettings;
import dev.stoker.model.UsageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandCheckTest {
    private static final WorkRequest FILE = WorkRequest.lines("all.sh", WorkRequest.Sweep.NONE);

    @Test
    void aScriptIsRefusedAsAFileAndWarnedAboutInAPipeOrADropIn() {
        String[] script = {"cd a", "cd b", "./fit"};

        assertThatThrownBy(() -> notes(FILE, true, script))
                .isInstanceOf(UsageException.class)
                .hasMessageContainingAll("all.sh, line 1", "'cd a'", "-- bash all.sh", "--setup 'LINE'", "--lines");
        assertThat(notes(FILE, false, script)).singleElement().asString().contains("warning", "--lines");
        assertThat(notes(WorkRequest.verbatimLines("all.sh"), true, script))
                .singleElement()
                .asString()
                .contains("warning", "line 1")
                .doesNotContain("--lines");
        assertThat(notes(FILE.asIndependent(), true, script)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            CUDA_VISIBLE_DEVICES=0 ./fit                          | 1
            env A=1 CUDA_VISIBLE_DEVICES="1,2" ./fit              | 1
            export ROCR_VISIBLE_DEVICES=$1; ./fit                 | 1
            bash -c 'CUDA_VISIBLE_DEVICES=3 ./fit'                | 1
            CUDA_VISIBLE_DEVICES={gpu} ./fit                      | 0
            CUDA_VISIBLE_DEVICES= ./prepare; ./fit                | 0
            CUDA_VISIBLE_DEVICES=-1 ./prepare; ./fit              | 0
            ssh other env CUDA_VISIBLE_DEVICES=$CUDA_VISIBLE_DEVICES x | 0
            ./fit # CUDA_VISIBLE_DEVICES=0                        | 0
            """)
    void aLineThatChoosesItsOwnGpuIsWarnedAboutOnce(String line, int warnings) {
        assertThat(notes(FILE, true, "./first", line, line))
                .hasSize(warnings)
                .allMatch(note -> note.contains("all.sh, line 2 sets"));
    }

    @Test
    void aLineThatCountsOnWaitIsWarnedAbout() {
        assertThat(notes(FILE, true, "./a &", "wait", "echo next", "./b &", "wait", "echo done"))
                .isEmpty();
        assertThat(notes(FILE, true, "./a &", "wait", "echo next", "./collect"))
                .singleElement()
                .asString()
                .contains("line 4 follows `wait`");
    }

    @Test
    void hydraIsWarnedAboutWhenSeveralTasksLeaveItTheFolder(@TempDir Path folder) throws IOException {
        Files.writeString(folder.resolve("app.py"), "import hydra\n@hydra.main(version_base=None)\ndef go(c): ...\n");
        Files.writeString(folder.resolve("plain.py"), "# no @hydra.main() here\n");
        String python = "cd " + folder + " && python3 ";

        assertThat(notes(FILE, true, python + "app.py a=1", python + "-m app a=2", python + "app.py"))
                .singleElement()
                .asString()
                .contains("'hydra.run.dir=outputs/${now:%F_%H-%M-%S}_{job}.{task}'");
        assertThat(notes(FILE, true, python + "app.py -m a=1,2", python + "app.py --multirun a=3,4"))
                .singleElement()
                .asString()
                .contains("hydra.sweep.dir=");
        assertThat(notes(FILE, true, python + "app.py", python + "plain.py", python + "app.py hydra.run.dir=b"))
                .isEmpty();
    }

    private static List<String> notes(WorkRequest work, boolean isFile, String... lines) {
        List<String> notes = new ArrayList<>();
        CommandCheck check = new CommandCheck(JobRequest.of(work, RunSettings.DEFAULT), "all.sh", isFile, notes::add);
        for (int i = 0; i < lines.length; i++) {
            check.command(i + 1, lines[i]);
        }
        return notes;
    }

    @ParameterizedTest
    @CsvSource({
        "docker run --gpus all x, 1",
        "cd a && sudo /usr/bin/docker container run x, 1",
        "podman run x, 1",
        "docker build -t x ., 0",
        "echo docker run, 0",
        "./fit # docker run, 0",
        "./fit --mode docker run.py, 0"
    })
    void aLineThatStartsItsOwnContainerIsPointedToImageOnce(String line, int warnings) {
        assertThat(notes(FILE, true, "./first", line, line))
                .hasSize(warnings)
                .allMatch(note -> note.contains("line 2 calls") && note.contains("--image"));
    }
}

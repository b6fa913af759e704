package dev.stoker.e2e.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.PythonProject;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.StandInGpus;
import dev.stoker.e2e.support.Started;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The three parts of {@code --fast} together, and the line that says which of them are used. */
class FastIT {
    private final Sandbox box = new Sandbox();
    private final PythonProject python = new PythonProject(box);

    @BeforeEach
    void prepare() {
        box.write("quick.py", "import heavy\n");
    }

    @AfterEach
    void close() {
        box.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"run", "submit", "run --shared job", "submit --shared job"})
    void warmTasksShareACardUnderMpsWhileTheFirstStillRuns(String verb) {
        new StandInGpus(box, StandInGpus.Driver.NVML, 1);
        box.environment.merge("PATH", Sandbox.PROJECT + "/testing", (path, first) -> first + ":" + path);
        box.write("train.py", """
                import heavy, os, subprocess
                with open("pipes", "a") as pipes:
                    print("CUDA_MPS_PIPE_DIRECTORY" in os.environ, file=pipes)
                subprocess.run(["./occupy", "2048", "10", "a"], check=True)
                """);
        Started run = box.startShell("stoker " + verb + " --fast --chunks 4 -- python train.py {chunk} && stoker wait "
                + (verb.contains("shared") ? "./job" : "1"));

        box.awaitLines("a.started", 4);
        box.open("a");

        assertThat(run.finish().succeeds().err()).containsOnlyOnce("--fast: using --warm, --mps, --vram auto\n");
        assertThat(box.lines("pipes")).containsExactly("True", "True", "True", "True");
        assertThat(python.imports("heavy")).isLessThan(4);
    }

    @Test
    void withoutAGpuOnlyWarmStartsAreUsed() {
        assertThat(box.shell("stoker run --fast --chunks 2 -- python quick.py {chunk}")
                        .succeeds()
                        .err())
                .contains("--fast: using --warm; not using --mps or --vram auto, because the tasks use no GPU\n");
    }

    @Test
    void aJobThatCanUseNoPartStillRuns() {
        assertThat(box.shell("stoker run --fast --ids a,b --chunks 2 -- echo {chunk}")
                        .succeeds()
                        .err()
                        .lines())
                .filteredOn(line -> line.contains("--"))
                .containsExactly("stoker: --fast: not using --warm, because the command is not `python SCRIPT` or"
                        + " `python -m MODULE`; not using --mps, because there is no NVIDIA GPU;"
                        + " not using --vram auto, because nothing tells the memory of these devices");
    }

    @Test
    void aMissingControlProgramIsNamedOnce() {
        new StandInGpus(box, StandInGpus.Driver.NVML, 1);

        assertThat(box.shell("stoker run --fast --vram 1G --chunks 2 -- python quick.py {chunk}")
                        .succeeds()
                        .err())
                .containsOnlyOnce("nvidia-cuda-mps-control is not installed")
                .contains("not using --vram auto, because the job declares its own share of a GPU");
    }
}

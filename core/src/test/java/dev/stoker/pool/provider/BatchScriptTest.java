package dev.stoker.pool.provider;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Units;
import dev.stoker.os.Captured;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs an allocation's script with a bash line in place of the agent. */
class BatchScriptTest extends BatchFixture {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "CUDA_VISIBLE_DEVICES=2 SGE_GPU=0 | 1 | [2]",
                "ROCR_VISIBLE_DEVICES=2 | 1 | [unset]",
                "SGE_HGR_gpu=$'gpu1 gpu3' SGE_HGR_gpu_mem=8 SGE_HGR_TASK_gpu=7 | 2 | [1,3]",
                "SGE_HGR_GPU=GPU-0a1b2c3d-11 | 1 | [GPU-0a1b2c3d-11]",
                "SGE_GPU=0,2 | 2 | [0,2]",
                "SGE_GPU=none | 1 | []",
                "A=1 | 1 | []",
                "A=1 | 3 | [unset]",
                "SGE_GPU=4,5,6 | 1 | [unset]"
            })
    void theAgentGetsTheGrantedGpusOrNone(String node, int asked, String mask) {
        answer("nvidia-smi", 0, "GPU 0: A (UUID: GPU-a)\nGPU 1: A (UUID: GPU-b)\nGPU 2: A (UUID: GPU-c)\n", "");
        environment.putAll(Map.of("CUDA_VISIBLE_DEVICES", "5", "SGE_GPU", "5"));
        write(new GridEngine(), "-l gpu=" + asked, "echo \"[${CUDA_VISIBLE_DEVICES-unset}]\"");
        assertThat(run(node + " bash 0.sh")).isZero();
        assertThat(read("0.log")).isEqualTo(mask + "\n");
    }

    @Test
    void variablesAndFunctionsArriveWholeThroughAPrivateFileThatIsThenRemoved() throws IOException {
        String text = "a,b 'c' $(d) {log}\n" + "x".repeat(20_000);
        environment.putAll(Map.of(
                "TEXT",
                text,
                "BASH_FUNC_module%%",
                "() { printf %s \"$@\"\n}",
                "JOB_ID",
                "1",
                "PGPASSWORD",
                "secret",
                "odd name",
                "1"));
        write(new GridEngine(), "", "bash -c 'module \"$TEXT\" $JOB_ID $PGPASSWORD'; exit 100");
        assertThat(Files.getPosixFilePermissions(folder.resolve("0.env")))
                .isEqualTo(PosixFilePermissions.fromString("rw-------"));
        assertThat(run("JOB_ID=2 bash 0.sh")).isOne();
        assertThat(read("0.log")).isEqualTo(text + "2");
        assertThat(folder.resolve("0.env")).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(strings = {"INT", "TERM", "USR1", "USR2", "KILL"})
    void anySignalToTheJobsProcessGroupReachesTheAgentAsTermAndNothingIsRequeued(String signal) {
        write(
                new Lsf(),
                "",
                "cd " + folder + "; trap 'touch 0.requeue told; exit' TERM; touch up; while sleep 0.05; do :; done");
        assertThat(run("set -m; env --default-signal bash 0.sh & until [ -e up ]; do sleep 0.02; done; kill -" + signal
                        + " %1; wait $!; code=$?; until [ -e told ]; do sleep 0.02; done; exit $code"))
                .isEqualTo(signal.equals("KILL") ? 137 : 0);
    }

    @Test
    void lsfRequeuesByItsExitCode() {
        write(new Lsf(), "", "touch " + folder + "/0.requeue");
        assertThat(run("bash 0.sh")).isEqualTo(99);
        assertThat(folder.resolve("0.env")).exists();
    }

    @Test
    void pbsSubmitsASuccessor() {
        answer("qsub", 0, "", "");
        write(new Pbs(), "", "touch " + folder + "/0.requeue");
        assertThat(run("bash 0.sh")).isZero();
        assertThat(calls()).containsExactly("qsub^two words");
        assertThat(folder.resolve("0.env")).exists();
    }

    private void write(BatchDialect dialect, String options, String agent) {
        new BatchScript(new AllocationOutput(folder, TAG))
                .write(BatchOptions.of(dialect, options), environment, agent, List.of("qsub", "two words"));
    }

    private int run(String line) {
        return Captured.run(
                        List.of("/bin/bash", "-c", "cd " + folder + "; " + line),
                        Map.of("PATH", "/usr/bin:/bin"),
                        2 * Units.MINUTE)
                .code();
    }
}

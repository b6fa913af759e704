package dev.stoker.pool.provider;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.Units;
import dev.stoker.pool.AllocationDeadlines;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SbatchOptionsTest {
    @ParameterizedTest
    @CsvSource({
        "-t 90, 90",
        "-t4:00:00, 240",
        "--time=0:10, 1",
        "--time 2-12, 3600",
        "-t 1-0:30, 1470",
        "'', 5",
        "-t UNLIMITED, 0",
        "-t 0, 0"
    })
    void theCommandLinesTimeLimitWinsOverTheTemplates(String words, long minutes) {
        SbatchOptions options =
                new SbatchOptions(SbatchOptions.split("sbatch", words), "#!/bin/bash\n#SBATCH --time=5\n{cmd}");

        assertThat(options.timeLimit().orElse(0)).isEqualTo(minutes * Units.MINUTE);
    }

    @ParameterizedTest
    @CsvSource({
        "--gres=gpu:2, 2",
        "'--gres tmp:9,gpu:a100:4', 4",
        "--gres=gpu, 1",
        "-G 3, 3",
        "--gpus-per-node=v100:8, 8",
        "-p gpu, 0"
    })
    void theGpusAreCounted(String words, int gpus) {
        assertThat(new SbatchOptions(SbatchOptions.split("sbatch", words), "")
                        .gpus()
                        .orElse(0))
                .isEqualTo(gpus);
    }

    @ParameterizedTest
    @CsvSource(
            quoteCharacter = '`',
            delimiter = '|',
            value = {
                "-M a,b | #SBATCH -M t | e | a,b",
                "--cluster=a | | e | a",
                "-p x | #SBATCH -M t | e | e",
                "-p x | #SBATCH --clusters='t' # -M old | | t",
                "-p x | #SBATCH --cluster-constraint=t | | ``"
            })
    void theClustersAreChosenAsSbatchChoosesThem(String words, String directive, String variable, String expected) {
        SbatchOptions options = new SbatchOptions(
                SbatchOptions.split("sbatch", words),
                "#!/bin/bash\n" + Objects.toString(directive, "") + "\n{cmd}\n#SBATCH -M late\n");

        assertThat(options.withClustersOf(Map.of("SBATCH_CLUSTERS", Objects.toString(variable, "")))
                        .clusters())
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({"-N 3, 3", "--nodes=2-8, 2", "-N2 --gpus=8, 1", "-p gpu, 1"})
    void theNodesAreCounted(String words, int nodes) {
        assertThat(SbatchOptions.of(words, null).nodes()).isEqualTo(nodes);
    }

    @Test
    void withoutSqueueTheEndTimeComesFromTheEnvironmentOrElseTheOptions() {
        SbatchOptions options = SbatchOptions.of("-t 10", null);
        Slurm recent = new Slurm(Map.of("SLURM_JOB_START_TIME", "1000", "SLURM_JOB_END_TIME", "1600"), options);

        assertThat(recent.timeLeftByVariables(1_100_000)).hasValue(500_000);
        assertThat(recent.timeLeftByVariables(0))
                .as("with a clock that is behind")
                .hasValue(600_000);
        assertThat(new Slurm(Map.of("SLURM_JOB_ID", "1", "PATH", "/nowhere"), options).timeLeft())
                .hasValue(10 * Units.MINUTE);
    }

    @Test
    void wordsAreSplitWithoutAShell() {
        assertThat(SbatchOptions.split("sbatch", "-C 'a|b'  --comment=\"my $run\" $(x)"))
                .containsExactly("-C", "a|b", "--comment=my $run", "$(x)");
        assertThatThrownBy(() -> SbatchOptions.split("sbatch", "-C 'a")).hasMessageContaining("not closed");
    }

    @Test
    void aTaskStartsOnlyIfItCanEndBeforeTheWarning() {
        AllocationDeadlines deadlines = new AllocationDeadlines(4 * Units.HOUR, 30 * Units.SECOND);

        assertThat(4 * Units.HOUR - deadlines.warnAt()).isEqualTo(90 * Units.SECOND);
        assertThat(deadlines.fits(2 * Units.HOUR, Units.HOUR)).isTrue();
        assertThat(deadlines.fits(3 * Units.HOUR, Units.HOUR)).isFalse();
        assertThat(deadlines.misfit(3 * Units.HOUR)).isEmpty();
        assertThat(deadlines.misfit(4 * Units.HOUR)).isPresent();
    }
}

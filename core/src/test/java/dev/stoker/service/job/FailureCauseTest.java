package dev.stoker.service.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.process.LogFile;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FailureCauseTest {
    private static final String TRACEBACK =
            "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n    g()\n";

    @TempDir
    Path folder;

    /** The logs are the output of Hydra 1.3, PyTorch 2.10 and Lightning 2.6, with shorter paths. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            hydra-exception     | ValueError: loss is nan
            hydra-key           | omegaconf.errors.ConfigAttributeError: Key 'optimiser' is not in struct
            hydra-instantiate   | ZeroDivisionError('Fraction(1, 0)')
            hydra-override      | Could not override 'lr'.
            torchrun-exception  | RuntimeError: mat1 and mat2 shapes cannot be multiplied (2x3 and 4x5)
            torchrun-signal     | Signal 11 (SIGSEGV) received by PID 17191
            lightning-exception | ValueError: loss is nan
            lightning-loader    | FileNotFoundError: [Errno 2] No such file or directory: 'shard_7.bin'
            lightning-ddp       | ValueError: loss is nan
            lightning-ddp_spawn | ValueError: loss is nan
            """)
    void findsTheErrorBehindAFrameworksWords(String name, String error) throws URISyntaxException {
        Path log = Path.of(getClass().getResource("/failures/" + name + ".log").toURI());

        assertThat(FailureCause.in(new LogFile(log.toString(), "")).text()).isEqualTo(error);
    }

    @Test
    void anExceptionMayHaveAnyNameAndAMessageOfSeveralLines() throws IOException {
        assertThat(in(TRACEBACK + "lab.Diverged: step 9\nbye\n").text()).isEqualTo("lab.Diverged: step 9");
        assertThat(in(TRACEBACK + "RuntimeError: Error(s) in loading state_dict for Net:\n\tMissing key(s): \"w\".\n")
                        .text())
                .isEqualTo("RuntimeError: Error(s) in loading state_dict for Net: Missing key(s): \"w\".");
    }

    @Test
    void errorsThatFollowFromTheRealOneArePassedOver() throws IOException {
        String real = TRACEBACK + "KeyError: 'lr'\n";

        assertThat(in(real + "Exception ignored in: <function close>\n" + TRACEBACK + "OSError: closed\n")
                        .text())
                .isEqualTo("KeyError: 'lr'");
        assertThat(in(real + TRACEBACK + "subprocess.CalledProcessError: exit status 1\n")
                        .text())
                .isEqualTo("KeyError: 'lr'");
        assertThat(in(real + "wandb: syncing\n".repeat(40) + "srun: error: node1: task 0: Exited with exit code 1\n")
                        .text())
                .isEqualTo("KeyError: 'lr'");
    }

    @Test
    void anErrorThatWasSurvivedIsNotTheCause() throws IOException {
        String survived = TRACEBACK + "ConnectionError: try again\n";

        assertThat(in(survived + "val error: 0.25\n".repeat(20) + "no data left\n"))
                .isEqualTo(new FailureCause("no data left", false, 0));
        assertThat(in(survived + "usage: a.py\na.py: error: unknown flag\n").text())
                .isEqualTo("a.py: error: unknown flag");
    }

    @Test
    void withoutAnErrorItIsTheLastLine() throws IOException {
        assertThat(in("error: 0.5\nstep 1\rstep 2\n\n")).isEqualTo(new FailureCause("step 2", false, 0));
        assertThat(in("").text()).isEmpty();
    }

    @Test
    void errorsThatDifferOnlyInNumbersAreOfOneKind() throws IOException {
        assertThat(in("MemoryError: tried 1.5 GiB at 0x7f3a").kind())
                .isEqualTo(in("MemoryError: tried 20 GiB at 0xbeef").kind())
                .isNotEqualTo(in("MemoryError: no room").kind());
    }

    private FailureCause in(String output) throws IOException {
        return FailureCause.in(
                new LogFile(Files.writeString(folder.resolve("log"), output).toString(), ""));
    }
}

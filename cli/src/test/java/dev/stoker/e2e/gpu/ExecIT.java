package dev.stoker.e2e.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.os.Processes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code stoker exec} without a terminal. */
class ExecIT {

    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void theProgramGetsAGpuAndTheCallersStreamsAndGivesItsCode() {
        Result exec = box.shell(
                        "echo typed | stoker exec --gpus 3 -- bash -c 'cat; echo {gpu} $CUDA_VISIBLE_DEVICES >&2; exit 7'")
                .exits(7);

        assertThat(exec.out()).isEqualTo("typed\n");
        assertThat(exec.err()).isEqualTo("3 3\n");
        assertThat(box.board).isEmptyDirectory();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-- no-such-program", "--gpus 0 -g 2 -- true", "--bogus -- true"})
    void itsOwnFailuresExitWith125(String arguments) {
        assertThat(box.shell("stoker exec " + arguments).exits(125).err()).startsWith("stoker: ");
    }

    @Test
    void theProgramInheritsTheCallersDescriptorsAndSignalsAndNoneOfTheJvms() {
        Result exec = box.shell(
                        "stoker exec -- bash -c 'ls -l /proc/self/fd/; grep ^SigIgn /proc/self/status' 7> extra")
                .succeeds();

        assertThat(exec.out())
                .contains("/extra\n", "SigIgn:\t0000000000000000")
                .doesNotContain(Sandbox.PACKAGE.toString());
    }

    @Test
    void aScriptWithoutAnInterpreterLineRunsAsFromAShell() {
        box.write("script", "echo \"$1\"\n");

        assertThat(box.shell("chmod +x script; stoker exec -- ./script 'a b'")
                        .succeeds()
                        .lines())
                .containsExactly("a b");
    }

    @Test
    void itWaitsForTheDeviceAndPassesOnTerm() {
        Started first = box.start("exec", "--ids", "A", "--", "bash", "-c", "setsid sleep 600 & echo $! > pid; wait");
        int stray = Integer.parseInt(box.awaitLines("pid", 1).getFirst());
        Started second = box.start("exec", "--ids", "A", "--", "echo", "mine");
        Sandbox.until(() -> assertThat(second.err()).contains("waiting"));
        assertThat(second.out()).isEmpty();

        first.signal(Processes.TERM);

        first.end().exits(143);
        assertThat(Sandbox.isAlive(stray)).isFalse();
        assertThat(second.finish().succeeds().lines()).containsExactly("mine");
    }
}

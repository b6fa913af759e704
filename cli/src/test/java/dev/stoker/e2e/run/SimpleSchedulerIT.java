package dev.stoker.e2e.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.StandInGpus;
import dev.stoker.e2e.support.Started;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The simple_gpu_scheduler and simple_hypersearch drop-ins. */
class SimpleSchedulerIT {
    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void linesRunAsTypedOnTheCallersStreamsAndFailuresAreOnlyCounted() {
        box.write("commands.txt", "echo {gpu} $CUDA_VISIBLE_DEVICES\necho oops >&2; exit 3\n");

        Result run =
                box.shell("stoker simple_gpu_scheduler --gpus 5 < commands.txt").succeeds();

        assertThat(run.lines())
                .containsExactly(
                        "Processing command `echo {gpu} $CUDA_VISIBLE_DEVICES` on gpu 5",
                        "{gpu} 5",
                        "Processing command `echo oops >&2; exit 3` on gpu 5");
        assertThat(run.err()).contains("oops\n", "1 of 2 commands failed");
    }

    @ParameterizedTest
    @ValueSource(strings = {"0 1 1", "0,1,1"})
    void aRepeatedIdIsAFurtherSlotAndNobodysHoldIsWaitedFor(String gpus) {
        box.stoker("reserve", "--gpus", "0,1").succeeds();
        Started run = box.startShell("exec stoker simple_gpu_scheduler --gpus " + gpus);

        run.send(("echo $CUDA_VISIBLE_DEVICES >> ran; " + Sandbox.gate("go") + "\n").repeat(4));

        assertThat(box.awaitLines("ran", 3)).containsExactlyInAnyOrder("0", "1", "1");
        assertThat(box.states("last")).containsExactly("running", "running", "running", "queued");
        box.stoker("release").succeeds();
        box.stoker("reserve", "--gpus", "1", "--no-wait").exits(1);
        box.open("go");
        run.finish().succeeds();
    }

    @Test
    void everyWordIsASlotWhateverTheDriverLists() {
        new StandInGpus(box, StandInGpus.Driver.SMI, 5);
        String uuid = box.shell("nvidia-smi --query-gpu=uuid --format=csv,noheader")
                .lines()
                .getLast();
        Started run = box.startShell("exec stoker simple_gpu_scheduler --gpus 1 --gp 2,0 3,7 0 -1 " + uuid);
        run.send(("echo $CUDA_VISIBLE_DEVICES >> ran; " + Sandbox.gate("go") + "\n").repeat(8));

        assertThat(box.awaitLines("ran", 5)).containsExactlyInAnyOrder("2,0", "3,7", "0", "-1", uuid);
        assertThat(box.stoker("gpus", "--json").json().objects("gpus", gpu -> gpu.string("state")))
                .startsWith("held", "free", "held", "held", "held");
        box.open("go");
        assertThat(run.finish().succeeds().err()).contains("no working GPU 7;");
        assertThat(box.lines("ran")).hasSize(8).isSubsetOf("2,0", "3,7", "0", "-1", uuid);
    }

    @Test
    void hypersearchKeepsArgparsesAndPythonsConventions() {
        String search = "stoker simple_hypersearch --sampling=grid --n -1 --seed 99999999999999999999"
                + " --param n 1 2 3 -p f '--a=1 --b' -- '--n {n:0>2} {f!r}'";

        assertThat(box.shell(search).succeeds().lines()).containsExactly("--n 01 '--a=1 --b'", "--n 02 '--a=1 --b'");
    }

    @ParameterizedTest
    @ValueSource(strings = {"< /dev/null", "<&-", "< empty", "< <(true)"})
    void noCommandsAreNoError(String stdin) {
        box.shell(": > empty").succeeds();

        assertThat(box.shell("stoker simple_gpu_scheduler --gpus 0 " + stdin)
                        .succeeds()
                        .out())
                .isEmpty();
    }

    @Test
    void hypersearchPrintsTheGridAsTyped() {
        Result grid = box.stoker(
                "simple_hypersearch",
                "run {a} {{x}} {b}",
                "-p",
                "a",
                "-1",
                "-1e-3",
                "--parameter",
                "b",
                "x y",
                "$z",
                "--sampling-mode",
                "grid");

        assertThat(grid.succeeds().lines())
                .containsExactly("run -1 {x} x y", "run -1 {x} $z", "run -1e-3 {x} x y", "run -1e-3 {x} $z");
        assertThat(box.stoker("simple_hypersearch", "run {c}", "-p", "a", "1")
                        .exits(2)
                        .err())
                .contains("{c}");
    }

    @Test
    void aSeededSampleIsStableAndFeedsTheScheduler() {
        String search =
                "stoker simple_hypersearch 'echo {a}{b} >> ran' -p a 1 2 3 4 -p b 5 6 7 8 --n-samples 5 --seed 7";

        box.shell(search + " | stoker simple_gpu_scheduler --gpus 0").succeeds();

        assertThat(box.lines("ran"))
                .hasSize(5)
                .doesNotHaveDuplicates()
                .isNotEqualTo(List.of("15", "16", "17", "18", "25"));
        assertThat(box.shell(search).lines()).map(line -> line.split(" ")[1]).isEqualTo(box.lines("ran"));
    }
}

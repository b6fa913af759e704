package dev.stoker.e2e.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The commands that the README opens with. */
class ExamplesIT {
    private static final String COMMANDS =
            Sandbox.PROJECT.resolve("examples/commands.txt").toString();

    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void theCommandFileRunsWithoutAGpuAndLeavesNothingBehind() {
        Result run = box.stoker("run", COMMANDS).succeeds();

        assertThat(run.err()).contains("on the CPU, one task at a time", "4 succeeded");
        assertThat(run.out()).isEmpty();
        assertThat(box.stoker("logs", "1.0").out()).isEqualTo("task 0 runs on the CPU\n");
        assertThat(box.processes()).isEmpty();
        assertThat(box.board).isEmptyDirectory();
        assertThat(box.home.resolve("journals")).isEmptyDirectory();
    }

    @Test
    void theSweepGivesEachPointItsValues() {
        String train = Sandbox.PROJECT.resolve("examples/train.py").toString();

        box.stoker(
                        "run",
                        "--gpus",
                        "0,1,2",
                        "-p",
                        "lr=1e-3,1e-4",
                        "-p",
                        "seed=1..3",
                        "--",
                        "python3",
                        train,
                        "--lr",
                        "{lr}",
                        "--seed",
                        "{seed}")
                .succeeds();

        assertThat(box.tasks("last"))
                .extracting(task -> task.string("command").replaceFirst(".* --lr", "--lr"))
                .containsExactly(
                        "--lr 1e-3 --seed 1",
                        "--lr 1e-3 --seed 2",
                        "--lr 1e-3 --seed 3",
                        "--lr 1e-4 --seed 1",
                        "--lr 1e-4 --seed 2",
                        "--lr 1e-4 --seed 3");
        assertThat(box.stoker("logs", "1.1").out()).startsWith("GPUs: 1\n").contains("epoch 10/10 val_acc: 0.930");
    }
}

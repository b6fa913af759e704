package dev.stoker.e2e.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.StandInGpus;
import dev.stoker.e2e.support.StandInGpus.Driver;
import dev.stoker.e2e.support.Started;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Cards that die, and drivers that fail, hang or crash. */
class FaultyGpusIT {
    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"init-error", "segfault"})
    void aDriverThatFailsAtTheStartIsAnError(String fault) {
        new StandInGpus(box, Driver.NVML, 1).set(fault, 18);

        assertThat(box.stoker("run", "--", "touch", "ran").exits(3).err()).contains("installed but fails", "-g 0");
        assertThat(box.work.resolve("ran")).doesNotExist();
    }

    @ParameterizedTest
    @CsvSource({"NVML,hang", "NVML,segfault", "SMI,hang"})
    void tasksGoOnWhenTheDriverStopsAnswering(Driver driver, String fault) {
        new StandInGpus(box, driver, 1);

        Result run = box.stoker("run", "--chunks", "3", "--", "touch", "gpus/" + fault)
                .succeeds();

        assertThat(run.err()).contains("the GPU driver gives no readings", "3 succeeded");
        Sandbox.until(() -> assertThat(box.processes()).isEmpty());
    }

    @Test
    void aDriverThatHangsAtItsFirstReadingDelaysOnlyTheJobsThatNeedIt() {
        StandInGpus gpus = new StandInGpus(box, Driver.NVML, 1);
        box.submit("-g", "0", "-c", Sandbox.gate("go"));
        box.submit("--after", "1", "--", "true");
        gpus.set("hang", "");
        box.open("go");

        awaitWhy("2", "it does not answer");
        box.stoker("wait", box.submit("-g", "0", "--", "true")).succeeds();
        gpus.unset("hang");

        box.stoker("wait", "2").succeeds();
    }

    @Test
    void aCardThatIsLostIsSetAsideAndItsTaskReruns() {
        new StandInGpus(box, Driver.NVML, 2);

        Result run = box.stoker("run", "--chunks", "6", "-c", "[ {gpu} != 0 ] || { touch gpus/0/lost; exit 1; }");

        assertThat(run.succeeds().err()).contains("GPU 0 is set aside", "6 succeeded");
    }

    @Test
    void aHolderIsShownOnACardThatWasLostUnderIt() {
        StandInGpus gpus = new StandInGpus(box, Driver.NVML, 2);
        box.stoker("reserve", "--gpus", "1").succeeds();
        gpus.set("1/lost", "");

        assertThat(box.stoker("gpus", "--json")
                        .json()
                        .objects(
                                "gpus",
                                gpu -> gpu.string("state") + " "
                                        + gpu.objects("holders", holder -> holder)
                                                .size()))
                .containsExactly("free 0", "faulty 1");
    }

    @Test
    void aCardThatFailsSilentlyDoesNotSwallowTheJob() {
        Started run =
                box.start("run", "--gpus", "0,1", "--chunks", "20", "-c", "[ {gpu} = 1 ] && " + Sandbox.gate("go"));
        Sandbox.until(() -> assertThat(run.err()).contains("GPU 0 is set aside"));
        awaitWhy("1.19", "device 0: set aside");

        box.open("go");

        assertThat(run.finish().succeeds().err()).contains("20 succeeded");
    }

    @Test
    void oneHardwareErrorIsEnoughToSetACardAside() {
        String task = "[ {gpu} = 1 ] || { echo 'CUDA error: uncorrectable ECC error encountered'; exit 1; }; "
                + Sandbox.gate("go");
        Started run = box.start("run", "--gpus", "0,1", "--chunks", "3", "-c", task);
        Sandbox.until(() -> assertThat(run.err()).contains("GPU 0 is set aside"));

        box.open("go");

        assertThat(run.finish().succeeds().err()).contains("3 succeeded");
    }

    @Test
    void aBadCommandDoesNotWaitForAGpuThatSomeoneElseHas() {
        Started blocker = box.start("simple_gpu_scheduler", "--gpus", "1");
        blocker.send("echo >> held; " + Sandbox.gate("go") + "\n");
        box.awaitLines("held", 1);

        assertThat(box.stoker("run", "--gpus", "0,1", "--chunks", "30", "--", "false")
                        .exits(1)
                        .err())
                .contains("30 failed");
    }

    @Test
    void failureOnEveryGpuIsABadCommand() {
        assertThat(box.stoker("run", "--gpus", "0,1", "--chunks", "20", "--", "false")
                        .exits(1)
                        .err())
                .contains("20 failed");
    }

    @Test
    void aTaskThatComputesOnAnotherGpuIsNamed() {
        new StandInGpus(box, Driver.NVML, 2);

        Started run = box.start("run", "--gpus", "1", "-c", "CUDA_VISIBLE_DEVICES=0 ./occupy 2000 50 a");

        Sandbox.until(() -> assertThat(run.err()).contains("task 1.0 computes on GPU 0, but was given 1"));
        Sandbox.until(() -> assertThat(box.stoker("why", "1").out()).contains("used GPU 0, which it was not given"));
        box.open("a");
        assertThat(run.end().succeeds().err()).contains("task 1.0 used GPU 0");
    }

    private void awaitWhy(String task, String... parts) {
        Sandbox.until(() -> assertThat(box.stoker("why", task).out()).contains(parts));
    }
}

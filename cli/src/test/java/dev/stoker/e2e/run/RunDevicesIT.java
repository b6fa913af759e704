package dev.stoker.e2e.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.StandInGpus;
import dev.stoker.e2e.support.Started;
import dev.stoker.model.Shell;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Which devices and ports the tasks of a run get. */
class RunDevicesIT {

    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void anInheritedMaskIsTheWholePool() {
        standInGpus(8);
        box.environment.put("CUDA_VISIBLE_DEVICES", "4,5,6,7");

        assertThat(together(4, "", "$CUDA_VISIBLE_DEVICES")).containsExactlyInAnyOrder("4", "5", "6", "7");
        assertThat(box.stoker("run", "--gpus", "0", "--", "true").exits(2).err())
                .contains("CUDA_VISIBLE_DEVICES");
    }

    @Test
    void gpusAreIndicesInBusOrderUntilACardIsFaulted() {
        standInGpus(3);
        String show = "stoker run --gpus 2 -c 'echo $CUDA_VISIBLE_DEVICES $CUDA_DEVICE_ORDER {gpu}'";

        assertThat(box.shell(show).succeeds().lines()).containsExactly("2 PCI_BUS_ID 2");
        box.write("gpus/1/lost", "");
        assertThat(box.shell(show).succeeds().lines())
                .containsExactly("GPU-00000002-0000-0000-0000-000000000000 PCI_BUS_ID 2");
    }

    @Test
    void aMigSliceIsNamedByItsUuid() {
        standInGpus(1);
        box.write("gpus/0/mig/0/uuid", "MIG-00000000-1111-0000-0000-000000000000\n");

        assertThat(box.stoker("run", "-c", "echo $CUDA_VISIBLE_DEVICES")
                        .succeeds()
                        .lines())
                .containsExactly("MIG-00000000-1111-0000-0000-000000000000");
    }

    @Test
    void aFailingDriverIsAnErrorAndNotACpuRun() {
        standInGpus(1);
        box.write("gpus/init-error", "18\n");

        box.stoker("run", "--", "touch", "ran").exits(3);

        assertThat(box.work.resolve("ran")).doesNotExist();
    }

    @Test
    void tasksOfSeveralGpusGetOnesOfTheirOwn() {
        assertThat(together(2, "--gpus 0-3 -g 2", "$CUDA_VISIBLE_DEVICES={gpu}"))
                .containsExactlyInAnyOrder("0,1=0,1", "2,3=2,3");
    }

    @Test
    void opaqueIdsSetNoMask() {
        assertThat(together(3, "--ids ID1,ID2,ID5", "{gpu}:${CUDA_VISIBLE_DEVICES-unset}"))
                .containsExactlyInAnyOrder("ID1:unset", "ID2:unset", "ID5:unset");
    }

    @Test
    void cpuTasksSeeNoGpu() {
        standInGpus(1);

        assertThat(together(3, "-g 0 -j 3", "mask=${CUDA_VISIBLE_DEVICES-unset}"))
                .containsExactly("mask=", "mask=", "mask=");
    }

    @Test
    void jobsCapsTheTasksThatRunAtOnce() {
        Started run = box.start(
                "run",
                "--ids",
                "A,B,C",
                "-j",
                "2",
                "--chunks",
                "3",
                "-c",
                "echo {chunk} >> ran; " + Sandbox.gate("go"));

        box.awaitLines("ran", 2);
        assertThat(box.states("1")).containsExactly("running", "running", "queued");
        box.open("go");

        assertThat(run.finish().succeeds().err()).contains("3 succeeded", "devices held");
    }

    @Test
    void eachTaskHasAPortOfItsOwnUnlessTheUserChoseOne() {
        assertThat(together(3, "--ids A,B,C", "{port} $STOKER_PORT $MASTER_PORT $PET_MASTER_PORT"))
                .doesNotHaveDuplicates()
                .allMatch(line -> line.matches("(\\d+) \\1 \\1 \\1"));
        assertThat(box.shell("MASTER_PORT=29500 stoker run -c 'echo $MASTER_PORT'")
                        .lines())
                .containsExactly("29500");
    }

    /** What tasks print that all run at the same time. */
    private List<String> together(int tasks, String flags, String words) {
        String line =
                "echo " + words + " >> seen; until (($(wc -l < seen) == {chunks})); do sleep 0.02; done # {chunk}";
        box.shell("stoker run " + flags + " --chunks " + tasks + " -c " + Shell.quote(line))
                .succeeds();
        return box.lines("seen");
    }

    private void standInGpus(int count) {
        for (int gpu = 0; gpu < count; gpu++) {
            box.write("gpus/" + gpu + "/name", "Card " + gpu + "\n");
        }
        box.environment.put("STANDIN_GPUS", box.work.resolve("gpus").toString());
        box.environment.merge("PATH", Sandbox.PROJECT.resolve("testing").toString(), (path, more) -> more + ":" + path);
    }

    @Test
    void onMixedModelsAMaskMeansTheCardsThatItMeansToCuda() {
        StandInGpus gpus = new StandInGpus(box, StandInGpus.Driver.NVML, 2);
        String slow = "GPU-00000000-0000-0000-0000-000000000000";
        String fast = "GPU-00000001-0000-0000-0000-000000000000";
        gpus.set("1/name", "Faster GPU");
        gpus.set("cuda-order", slow + "," + fast);
        box.shell("gcc -shared -fPIC -o gpus/libcuda.so.1 " + Shell.quote(Sandbox.PROJECT + "/testing/cuda.c"))
                .succeeds();

        assertThat(box.shell("""
        set -e
        which() { env "$@" stoker run -c 'echo $STOKER_GPUS'; }
        which CUDA_VISIBLE_DEVICES=0
        which CUDA_VISIBLE_DEVICES=0 CUDA_DEVICE_ORDER=PCI_BUS_ID
        which CUDA_VISIBLE_DEVICES=0 SLURM_JOB_ID=7
        mask=$(stoker reserve --gpus 0)
        echo $mask
        which CUDA_VISIBLE_DEVICES=$mask
        """).succeeds().lines()).containsExactly("1", "0", "0", slow, "0");

        gpus.set("0/cuda-fail", "cuInit");
        assertThat(box.shell("CUDA_VISIBLE_DEVICES=0 stoker run -- true")
                        .exits(3)
                        .err())
                .contains("CUDA_DEVICE_ORDER=PCI_BUS_ID");
    }

    @Test
    void inAnAllocationThatClosesOtherCardsTheGrantedOnesCountFromZero() {
        StandInGpus gpus = new StandInGpus(box, StandInGpus.Driver.NVML, 3);
        gpus.set("0/denied", "");
        gpus.set("2/name", "Granted GPU");
        gpus.set("1/denied", "");

        Result run = box.shell("SLURM_JOB_ID=7 CUDA_VISIBLE_DEVICES=0 stoker run -c 'echo $CUDA_VISIBLE_DEVICES'");

        assertThat(run.succeeds().lines()).containsExactly("0");
        assertThat(run.err()).contains("Granted GPU");
    }
}

package dev.stoker.e2e.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.StandInGpus;
import dev.stoker.e2e.support.StandInGpus.Driver;
import dev.stoker.e2e.support.Started;
import dev.stoker.json.Json;
import dev.stoker.model.Units;
import dev.stoker.os.Cores;
import dev.stoker.os.Disk;
import dev.stoker.os.Machine;
import dev.stoker.plan.Headroom;
import java.nio.file.Files;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Outsiders, packing, cores and the sheet, on stand-in GPUs. */
class SharingIT {
    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @ParameterizedTest
    @EnumSource(Driver.class)
    void theSheetShowsHoldersOutsidersAndWaitersAndADesktopDoesNotCount(Driver driver) {
        StandInGpus gpus = new StandInGpus(box, driver, 3);
        gpus.set("0/name", "NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition");
        gpus.set("1/used", 400);
        int outsider = gpus.outsider(0, 4096, 70).pid();

        // With cards of two models, a number could mean another card to CUDA.
        assertThat(box.shell("stoker reserve --note thesis").succeeds().out()).startsWith("GPU-00000002-");
        box.start("run", "--chunks", "2", "--name", "sweep", "--", "./occupy", "2048", "30", "a");
        assertThat(box.awaitLines("a.started", 1)).containsExactly("1");
        awaitWhy("1.1", "device 0: an outsider computes", "pid " + outsider, "device 2: reserved by", "thesis");

        Result sheet = box.stoker("gpus").succeeds();
        assertThat(sheet.lines()).allMatch(line -> line.length() <= 80);
        assertThat(sheet.out())
                .contains(
                        "4G/80G",
                        "70%",
                        "30°C",
                        "50W",
                        "outside process " + outsider,
                        "thesis",
                        "until",
                        "WAITING",
                        "job 1 sweep, for 1 device");
        assertThat(box.stoker("gpus", "--json").json().objects("gpus", gpu -> gpu.string("state")))
                .containsExactly("outsider", "held", "reserved");
        assertThat(box.shell("stoker run --ignore-outsiders -c 'echo {gpu}'")
                        .succeeds()
                        .out())
                .isEqualTo("0\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-g 0.25", "--vram 18G"})
    void tasksAreBookedAtDispatchAndPackedBestFit(String needs) {
        new StandInGpus(box, Driver.NVML, 3);

        box.startShell(
                "exec stoker run " + needs + " --chunks 5 -c 'echo {gpu} >>started; " + Sandbox.gate("go") + "'");

        assertThat(box.awaitLines("started", 5)).containsExactlyInAnyOrder("0", "0", "0", "0", "1");
    }

    @Test
    void anUnpackedJobStoresItsPeaksAndIsToldOfPacking() {
        new StandInGpus(box, Driver.NVML, 2);
        Started run = box.startShell("exec stoker run --gpus 0 --chunks 2 -- ./occupy 4096 20 a");
        box.awaitLines("a.started", 1);
        awaitFreshReading(run);
        box.open("a");

        assertThat(run.finish().succeeds().err()).contains("at most 4G of 80G", "--vram auto");
        Json first = box.tasks("1").getFirst();
        assertThat(first.number("peak_mem")).isPositive();
        assertThat(first.number("gpu_utilisation")).isBetween(1L, 20L);
    }

    @Test
    void aTaskThatRunsOutOfSharedMemoryRerunsAloneForFree() {
        new StandInGpus(box, Driver.NVML, 1);
        Started run = box.start(
                "run",
                "--vram",
                "20G",
                "--chunks",
                "2",
                "-c",
                "if [ {chunk} = 0 ]; then ./occupy 20000 10 a; else " + Sandbox.gate("a.started")
                        + "; ./gpu-task 70000 10 0; fi");

        awaitWhy("1.1", "queued", "out of memory on a shared GPU");
        box.open("a");

        run.finish().succeeds();
        assertThat(box.tasks("1").getLast().number("attempts")).isEqualTo(2);
    }

    @Test
    void runningOutOfMemoryRaisesALearnedEstimateAlsoWherePidsAreHidden() {
        new StandInGpus(box, Driver.NVML, 1).set("pids", "hidden");
        Started run = box.start(
                "run",
                "--vram",
                "auto",
                "-j",
                "1",
                "--chunks",
                "3",
                "-c",
                "if [ {chunk}.$STOKER_ATTEMPT = 1.1 ]; then ./gpu-task 90000 10 0; elif [ {chunk} != 1 ]; then ./occupy 10240 10 a; fi");
        box.awaitLines("a.started", 1);
        awaitFreshReading(run);

        box.open("a.0");

        box.awaitLines("a.started", 2);
        Json gpu = box.stoker("gpus", "--json")
                .json()
                .objects("gpus", each -> each)
                .getFirst();
        assertThat(gpu.objects("holders", holder -> holder.number("vram")))
                .containsExactly(Headroom.with(Headroom.with(10 * Units.GIB)));
    }

    @Test
    void memoryThatIsNotBackHoldsOneGpuWhileTheOthersGoOn() {
        StandInGpus gpus = new StandInGpus(box, Driver.NVML, 2);
        gpus.set("pids", "hidden");
        gpus.set("1/used", 100);
        Started run = box.start(
                "run",
                "-j",
                "1",
                "--chunks",
                "3",
                "-c",
                "echo {gpu} >>started; [ {chunk} != 0 ] || echo 30720 >gpus/0/used; [ {chunk} != 1 ] || echo 30720 >gpus/1/used");

        awaitWhy("1.2", "devices 0,1: 30G of memory is in use with no task there");
        gpus.set("0/used", 0);

        run.finish().succeeds();
        assertThat(box.lines("started")).containsExactly("0", "1", "0");
    }

    @Test
    void aPidFromTheDriverIsNeverSignalled() {
        StandInGpus gpus = new StandInGpus(box, Driver.NVML, 1);
        Started bystander = box.startShell("exec sleep 600");
        gpus.set("pids", bystander.pid());
        Started run = box.start("run", "--", "./occupy", "4096", "50", "a");
        box.awaitLines("a.started", 1);

        box.stoker("cancel", "1").succeeds();

        run.finish().exits(1);
        assertThat(Sandbox.isAlive(bystander.pid())).isTrue();
    }

    @Test
    void aGpuWithUnknownReadingsTakesOneTaskAtATime() {
        new StandInGpus(box, Driver.SMI, 1).set("0/memory", "N/A");
        box.start("run", "-g", "0.25", "--chunks", "2", "-c", Sandbox.gate("go"));

        awaitWhy("1.1", "readings are unknown");
        assertThat(box.states("1")).containsExactly("running", "queued");
    }

    @Test
    void coresArePinnedNearTheGpuOfTheWantedModel() {
        StandInGpus gpus = new StandInGpus(box, Driver.NVML, 2);
        int core = Cores.allowed().getLast();
        gpus.set("1/name", "NVIDIA H100");
        gpus.set("1/cpus", core);
        String run =
                "stoker run --cpus 1 --gpu-model h100 -c 'echo {gpu} $OMP_NUM_THREADS $(grep Cpus_allowed_list /proc/self/status)'";

        assertThat(box.shell(run + "; OMP_NUM_THREADS=7 " + run).succeeds().lines())
                .containsExactly("1 1 Cpus_allowed_list: " + core, "1 7 Cpus_allowed_list: " + core);
        assertThat(box.shell("stoker run --gpu-model a100 -- true").exits(2).err())
                .contains("NVIDIA H100");
    }

    @Test
    void hostMemoryIsBookedAcrossProcesses() {
        String most = Machine.memory() * 2 / 3 / Units.MIB + "M";
        box.start("run", "-g", "0", "--mem", most, "-c", "echo >started; " + Sandbox.gate("go"));
        box.awaitLines("started", 1);
        Started second = box.start("run", "-g", "0", "--mem", most, "--", "true");

        awaitWhy("2", "host memory (--mem)");
        box.open("go");

        second.finish().succeeds();
    }

    @ParameterizedTest
    @EnumSource(Driver.class)
    void slicesAreDevices(Driver driver) {
        StandInGpus gpus = new StandInGpus(box, driver, 1);
        gpus.set("0/mig/0/profile", "1g.10gb");
        gpus.set("0/mig/1/profile", "1g.10gb");

        assertThat(box.shell("""
                        set -e
                        stoker reserve --gpus 0:0
                        stoker reserve --extend 1h
                        stoker run -- printenv CUDA_VISIBLE_DEVICES
                        """).succeeds().lines())
                .extracting(mask -> mask.substring(0, 17))
                .containsExactly("MIG-00000000-0000", "MIG-00000000-0000", "MIG-00000000-0001");
    }

    /** Returns once the run has read the GPUs anew, which a card that appears with a fault makes it say. */
    private void awaitFreshReading(Started run) {
        long cards = Disk.list(box.work.resolve("gpus")).stream()
                .filter(Files::isDirectory)
                .count();
        box.shell("mkdir card; touch card/lost; mv card gpus/" + cards).succeeds();
        Sandbox.until(() -> assertThat(run.err()).contains("GPU " + cards + " is set aside"));
    }

    private void awaitWhy(String task, String... parts) {
        Sandbox.until(() -> assertThat(box.stoker("why", task).out()).contains(parts));
    }
}

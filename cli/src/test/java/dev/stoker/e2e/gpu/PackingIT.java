package dev.stoker.e2e.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.StandInGpus;
import dev.stoker.e2e.support.StandInGpus.Driver;
import dev.stoker.e2e.support.Started;
import dev.stoker.model.Units;
import dev.stoker.os.Cores;
import dev.stoker.os.Processes;
import dev.stoker.plan.Headroom;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How many tasks {@code --vram auto} puts on a stand-in GPU, and when. */
class PackingIT {
    /** Task 0 runs out of memory in its first attempt, once the gate "grow" opens. */
    private static final String GROWS_LATER = "if [ {chunk}.$STOKER_ATTEMPT = 0.1 ]; then ./occupy 30000 10 grow; "
            + "./gpu-task 70000 10 0; else ./occupy 30000 10 a; fi";

    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "hidden"})
    void tasksJoinTheFirstWhileItRunsAndAnEndedOneIsReplaced(String pids) {
        new StandInGpus(box, Driver.NVML, 1).set("pids", pids);
        Started run = box.startShell("exec stoker run --vram auto --chunks 6 -- ./occupy 16384 20 a");

        box.awaitLines("a.started", 4);
        assertThat(box.states("1")).containsExactly("running", "running", "running", "running", "queued", "queued");
        assertThat(booked()).hasSize(4).containsOnly(Headroom.with(16 * Units.GIB));

        box.open("a.0");
        box.awaitLines("a.started", 5);
        assertThat(box.tasks("1").getFirst().number("peak_vram")).isEqualTo(16 * Units.GIB);
        box.open("a");
        run.finish().succeeds();
    }

    @Test
    void busySmsLetSmallTrainingsGrowPastFullUtilisationAndKeepALargeOneAlone() {
        StandInGpus gpus = new StandInGpus(box, Driver.NVML, 2);
        gpus.set("0/gpm", "");
        gpus.set("1/gpm", "");
        box.startShell("exec stoker run --gpus 0 --vram auto --chunks 20 -- ./gpu-task 2000 resnet 600");
        Sandbox.until(() -> assertThat(booked()).isNotEmpty());
        box.startShell("exec stoker run --gpus 1 --vram auto --chunks 2 -- ./gpu-task 2000 large 600");

        awaitWhy("1.19", "would get no more work out of it");

        assertThat(box.states("1")).filteredOn("running"::equals).hasSizeBetween(8, 16);
        awaitWhy("2.1", "would get no more work out of it");
        assertThat(box.states("2")).containsExactly("running", "queued");
    }

    @Test
    void tasksThatEachKeepACoreBusyGetNoMoreThanTheCores() {
        new StandInGpus(box, Driver.NVML, 1);
        box.startShell("exec taskset -c " + Cores.allowed().getLast()
                + " stoker run --vram auto --chunks 10 -c './gpu-task 500 2 600 & while :; do :; done'");

        awaitWhy("1.9", "no cores or memory to spare");

        // Where other programs compete for the core, a task seems to need only a part of it.
        assertThat(box.states("1")).filteredOn("running"::equals).hasSizeLessThan(10);
    }

    @Test
    void theFirstTaskRerunsAloneForFreeIfItsMemoryGrowsOnceItShares() {
        new StandInGpus(box, Driver.NVML, 1);
        Started run = box.start("run", "--vram", "auto", "--chunks", "3", "-c", GROWS_LATER);
        box.awaitLines("a.started", 1);

        box.open("grow");
        awaitWhy("1.0", "queued", "out of memory on a shared GPU");
        box.open("a.1");
        box.awaitLines("a.started", 2);

        awaitWhy("1.2", "busy with this agent's tasks");
        assertThat(box.states("1")).containsExactly("running", "succeeded", "queued");
        assertThat(booked()).containsExactly(0L);
        box.open("a");
        run.finish().succeeds();
    }

    @Test
    void anAgentThatAdoptsTheFirstTaskKnowsThatItShared() {
        new StandInGpus(box, Driver.NVML, 1);
        Started first = box.start("run", "--vram", "auto", "--chunks", "3", "-c", GROWS_LATER);
        box.awaitLines("a.started", 1);
        first.signal(Processes.KILL);
        first.end();
        box.open("a.1");

        Started second = box.start("run", "--resume", "--vram", "auto", "--chunks", "3", "-c", GROWS_LATER);
        box.awaitLines("a.started", 2);
        box.open("grow");

        awaitWhy("1.0", "queued", "out of memory on a shared GPU");
        box.open("a");
        second.finish().succeeds();
    }

    @ParameterizedTest
    @EnumSource(Driver.class)
    void aCardInExclusiveProcessModeTakesOneTask(Driver driver) {
        new StandInGpus(box, driver, 1).set("0/compute-mode", 3);
        Started run = box.startShell("exec stoker run --vram 4G --chunks 3 -- ./occupy 2048 10 a");

        awaitWhy("1.1", "exclusive-process mode");
        box.open("a");

        run.finish().succeeds();
        assertThat(box.tasks("1")).allMatch(task -> task.number("attempts") == 1);
    }

    @Test
    void underMpsSeveralTasksShareACardInExclusiveProcessMode() {
        new StandInGpus(box, Driver.NVML, 1).set("0/compute-mode", 3);
        box.environment.merge("PATH", Sandbox.PROJECT + "/testing", (path, first) -> first + ":" + path);
        Started run = box.startShell("exec stoker run --mps --vram auto --chunks 3 -- ./occupy 2048 10 a");

        box.awaitLines("a.started", 3);
        assertThat(box.stoker("gpus").out()).doesNotContain("outside");
        box.open("a");

        run.finish().succeeds();
        assertThat(box.tasks("1")).allMatch(task -> task.number("attempts") == 1);
    }

    @Test
    void jaxAndTensorFlowAreToldToTakeMemoryAsNeededUnlessTheUserChose() {
        new StandInGpus(box, Driver.NVML, 1);

        assertThat(box.shell("""
                        show='echo ${XLA_PYTHON_CLIENT_PREALLOCATE-unset} ${TF_FORCE_GPU_ALLOW_GROWTH-unset}'
                        stoker run -c "$show"
                        stoker run --vram auto -c "$show"
                        stoker exec -g 0.5 -- bash -c "$show"
                        XLA_PYTHON_CLIENT_MEM_FRACTION=.2 TF_FORCE_GPU_ALLOW_GROWTH=false stoker run --vram 4G -c "$show"
                        """).succeeds().lines())
                .containsExactly("unset unset", "false true", "false true", "unset false");
    }

    /** The bytes that each holder of GPU 0 has booked; 0 for the whole card. */
    private List<Long> booked() {
        return box.stoker("gpus", "--json")
                .json()
                .objects("gpus", gpu -> gpu)
                .getFirst()
                .objects("holders", holder -> Objects.requireNonNullElse(holder.optionalNumber("vram"), 0L));
    }

    private void awaitWhy(String task, String... parts) {
        Sandbox.until(() -> assertThat(box.stoker("why", task).out()).contains(parts));
    }
}

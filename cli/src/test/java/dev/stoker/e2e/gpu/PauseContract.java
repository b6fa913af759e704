package dev.stoker.e2e.gpu;

import static dev.stoker.e2e.support.Sandbox.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.QueueFixture;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.StandInGpus;
import dev.stoker.json.Json;
import dev.stoker.model.Shell;
import dev.stoker.os.Disk;
import dev.stoker.os.Processes;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Pausing on either queue, with one stand-in GPU. */
public abstract class PauseContract extends QueueFixture {
    final StandInGpus gpus = new StandInGpus(box, StandInGpus.Driver.NVML, 1);

    protected PauseContract() {
        buildDriver("");
    }

    @Test
    void aPausedJobFreesItsGpuAndReturnsWhenThatIsFreeAgain() {
        String job = box.submit("--chunks", "2", "-c", "./occupy 100 40 a & ./occupy 200 40 b; wait # {chunk}");
        box.awaitLines("a.started", 1);
        box.awaitLines("b.started", 1);
        List<Integer> pids = listed("processes");

        assertThat(box.stoker("pause", job).succeeds().err())
                .contains("task " + job + ".0: it is paused, with 300M of GPU memory on the host");
        assertThat(listed("checkpointed")).hasSize(2).isEqualTo(pids).allMatch(Processes::isStopped);
        box.submit("--", "./occupy", "100", "90", "other");
        box.awaitLines("other.started", 1);
        until(() -> assertThat(box.job(job).string("waiting")).contains("the job is paused"));
        assertThat(box.tasks(job))
                .extracting(task -> task.optionalString("pause"))
                .containsExactly("paused", null);

        assertThat(box.stoker("unpause", job).succeeds().err()).contains("it waits to return; device 0: busy");
        assertThat(box.stoker("why", job + ".0").out()).contains("it is paused", "it waits to return");
        assertThat(listed("checkpointed")).isEqualTo(pids);
        box.open("other");
        until(() -> assertThat(listed("processes")).isEqualTo(pids).noneMatch(Processes::isStopped));
        assertThat(box.lines("a.started"))
                .as("it goes ahead of its job's queued task")
                .hasSize(1);
        box.open("a");
        box.open("b");
        box.stoker("wait", job).succeeds();
        Json task = box.tasks(job).getFirst();
        assertThat(task.number("attempts")).isOne();
        assertThat(task.get("pause")).isNull();
        assertThat(Double.parseDouble(String.valueOf(task.get("paused_time")).replaceAll("[^0-9.]", "")))
                .isPositive();
    }

    final void buildDriver(String flags) {
        box.shell("gcc -shared -fPIC " + flags + " -o gpus/next " + Shell.quote(Sandbox.PROJECT + "/testing/cuda.c")
                        + " && mv gpus/next gpus/libcuda.so.1")
                .succeeds();
    }

    /** The living processes in one of the GPU's folders. */
    final List<Integer> listed(String folder) {
        return Disk.list(box.work.resolve("gpus/0/" + folder)).stream()
                .map(file -> Integer.valueOf(file.getFileName().toString()))
                .filter(Sandbox::isAlive)
                .sorted()
                .toList();
    }
}

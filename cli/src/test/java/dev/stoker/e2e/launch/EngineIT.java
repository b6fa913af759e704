package dev.stoker.e2e.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.StandInGpus;
import dev.stoker.e2e.support.Started;
import dev.stoker.json.Json;
import dev.stoker.os.Disk;
import dev.stoker.os.Processes;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Docker and Podman, as the stand-in daemon of testing/. Its two clients come first on the PATH. */
class EngineIT {
    private final Sandbox box = new Sandbox();

    @BeforeEach
    void startDaemon() {
        assumeTrue(Files.isExecutable(Path.of("/usr/bin/python3")), "python3 is not installed");
        box.environment.put("STANDIN_ENGINE", box.work + "/engine");
        box.environment.put("ENGINE", Sandbox.PROJECT + "/testing/container-engine");
        box.environment.merge("PATH", box.root + "/bin", (path, first) -> first + ":" + path);
        box.shell("mkdir ~/bin && ln -s \"$ENGINE\" ~/bin/docker && ln -s \"$ENGINE\" ~/bin/podman")
                .succeeds();
        Started daemon = box.startShell("exec \"$ENGINE\" serve");
        Sandbox.until(() -> assertThat(daemon.out()).contains("ready"));
        box.open("engine/podman.down");
        box.write("task", """
        trap 'echo term >>terms' TERM
        echo $$ >>pids
        until [ -e go ]; do sleep 0.05; done
        exit 7
        """);
    }

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void aTaskGetsItsPlaceAndItsGpuMemoryIsItsOwn() {
        new StandInGpus(box, StandInGpus.Driver.NVML, 2);
        assertThat(box.shell("stoker run --image absent -- true").exits(2).err())
                .contains("podman does not answer", "docker pull absent");
        // The stand-in hides no GPU, so the task turns the container's number back into the machine's.
        box.write("lines", """
        echo "$CUDA_VISIBLE_DEVICES $STOKER_GPUS $TOKEN $FLAVOUR $(umask) $(nproc) $PWD"; export CUDA_VISIBLE_DEVICES=$STOKER_GPUS; ./occupy 3000 50 done; exit 3
        """);
        Started run = box.startShell(
                "umask 027; TOKEN=secret FLAVOUR=host exec stoker run --image trainer --gpus 1 --vram 4G --cpus 1 lines");
        box.awaitLines("done.started", 1);
        Sandbox.until(() -> assertThat(box.stoker("gpus", "--json").out()).contains("3145728000"));
        assertThat(box.stoker("gpus").out()).contains("job 1").doesNotContain("outside");
        box.open("done");
        run.finish().exits(1);

        assertThat(box.stoker("logs", "1.0").lines()).first().isEqualTo("0 1 secret of the image 0027 1 " + box.work);
        Json task = box.tasks("1").getFirst();
        assertThat(List.of(task.number("exit_code"), task.number("peak_vram"))).containsExactly(3L, 3000L << 20);
        assertThat(String.join("\n", box.lines("engine/calls")))
                .contains("--gpus=device=GPU-00000001")
                .doesNotContain("secret");
        assertThat(containers()).isEmpty();
    }

    @Test
    void aContainerOutlivesItsAgentAndItsClientAndIsAdoptedPausedAndCancelled() {
        Started first = run("");
        int task = Integer.parseInt(box.awaitLines("pids", 1).getFirst());
        first.signal(Processes.KILL);
        first.end();
        assertThat(box.processes().stream()
                        .filter(pid -> commandLine(pid).contains("-IS\0" + box.root + "/bin/docker\0run")))
                .hasSize(1)
                .allMatch(pid -> Processes.signal(pid, Processes.KILL));
        Sandbox.until(() -> assertThat(box.lines("engine/calls").getLast()).contains("\"wait\""));
        Started second = run("--resume");
        Sandbox.until(() -> assertThat(second.err()).contains("job 1"));

        box.stoker("pause", "1").succeeds();
        Sandbox.until(() -> assertThat(Processes.isStopped(task)).isTrue());
        box.stoker("unpause", "1").succeeds();
        Sandbox.until(() -> assertThat(Processes.isStopped(task)).isFalse());
        Started cancel = box.start("cancel", "1");
        box.awaitLines("terms", 1);
        box.open("go");

        cancel.finish().succeeds();
        second.finish();
        assertThat(box.lines("terms")).hasSize(1);
        assertThat(box.lines("pids")).hasSize(1);
        assertThat(box.states("1")).containsExactly("cancelled");
        assertThat(containers()).isEmpty();
    }

    @Test
    void theDeviceIsKeptUntilAContainerThatStartsLateHasBeenRemoved() {
        box.open("engine/slow-start");
        box.open("engine/slow-end");
        Started run = box.startShell("exec stoker run --image trainer --ids a --grace 0 -- sh task");
        awaitCreation();
        run.signal(Processes.TERM);
        Sandbox.until(() -> assertThat(box.lines("engine/calls")).anyMatch(call -> call.contains("\"rm\"")));
        box.stoker("reserve", "--ids", "a", "--no-wait").exits(1);

        Disk.discard(box.work.resolve("engine/slow-start"));
        run.signal(Processes.KILL);
        run.end();
        box.stoker("reserve", "--ids", "a", "--no-wait").exits(1);
        Disk.discard(box.work.resolve("engine/slow-end"));

        Sandbox.until(() -> assertThat(box.processes()).hasSize(1));
        assertThat(containers()).isEmpty();
        box.stoker("reserve", "--ids", "a", "--no-wait").succeeds();
    }

    @Test
    void whileTheEngineIsDownTheOtherTasksWaitAndDoNotFail() {
        Disk.discard(box.work.resolve("engine/podman.down"));
        Started run = box.startShell(
                "exec stoker run --image trainer --runtime podman --ids a --chunks 4 -c '[ {chunk} != 0 ] || : >engine/podman.down'");
        Sandbox.until(() ->
                assertThat(run.err()).contains("job 1 waits: cannot run --image trainer: podman does not answer"));

        Disk.discard(box.work.resolve("engine/podman.down"));

        run.finish().exits(1);
        assertThat(box.states("1")).containsExactly("succeeded", "failed", "succeeded", "succeeded");
    }

    @Test
    void aTimeoutReachesAContainerAndSoDoesATermThatComesBeforeItsStart() {
        box.stoker("run", "--image", "trainer", "-g", "0", "--timeout", "1s", "--grace", "10m", "--", "sleep", "600")
                .exits(1);
        assertThat(box.states("1")).containsExactly("timed_out");
        box.open("engine/slow-start");
        box.write("engine/calls", "");
        Started run = box.startShell("exec stoker run --image trainer -g 0 --grace 10m -- sleep 600");
        awaitCreation();
        run.signal(Processes.TERM);
        Sandbox.until(() -> assertThat(box.lines("engine/calls")).anyMatch(call -> call.contains("--signal=TERM")));

        Disk.discard(box.work.resolve("engine/slow-start"));

        run.finish();
        Sandbox.until(() -> assertThat(box.processes()).hasSize(1));
        assertThat(containers()).isEmpty();
    }

    /** Of a task's container, and not of the trial's. */
    private void awaitCreation() {
        Sandbox.until(() -> assertThat(box.lines("engine/calls")).anyMatch(call -> call.contains("STOKER_TASK")));
    }

    private Started run(String flags) {
        return box.startShell("exec stoker run --image trainer -g 0 --grace 10m " + flags + " -- sh task");
    }

    private List<Path> containers() {
        return Disk.list(box.work.resolve("engine/containers"));
    }

    private static String commandLine(int pid) {
        return Disk.text(Path.of("/proc/" + pid + "/cmdline")).orElse("");
    }
}

package dev.stoker.e2e.gpu;

import static dev.stoker.e2e.support.Sandbox.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.e2e.support.Web;
import dev.stoker.os.Processes;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Pausing on the embedded queue and in a shared directory, and what the driver can do to it. */
class PauseIT extends PauseContract {
    @Test
    void anAdoptedTaskLendsItsGpuToUrgentWorkOfAnotherHomeAndToHigherPriority() {
        String job = train("--pausable");
        List<Integer> pids = listed("processes");
        killAgent();
        box.stoker("agent", "start").succeeds();

        assertThat(box.shell("STOKER_HOME=$HOME/colleague stoker exec --urgent -- ls gpus/0/checkpointed")
                        .succeeds()
                        .lines())
                .contains(pids.getFirst().toString());
        until(() -> assertThat(listed("processes")).isEqualTo(pids));
        box.stoker("wait", box.submit("--priority", "1", "-c", "test -e gpus/0/checkpointed/" + pids.getFirst()))
                .succeeds();
        box.open("train");
        box.stoker("wait", job).succeeds();
        assertThat(box.lines("train.started")).hasSize(1);
    }

    @Test
    void whatTheDriverCannotPauseIsOnlyStopped() {
        gpus.set("0/memory", 99_000_000);
        box.shell("cp $(type -P sleep) nccl-sleep").succeeds();
        String nccl = box.submit(
                "--vram",
                "1G",
                "-c",
                "mkdir -p gpus/0/processes; echo 100 0 >gpus/0/processes/$$; echo $$ >nccl; exec ./nccl-sleep 600");
        String huge = box.submit("--vram", "1G", "--", "./occupy", "90000000", "1", "huge");
        String opaque = occupy();
        String plain = box.submit("-g", "0", "-c", "echo $$ >plain; " + Sandbox.gate("go"));
        box.awaitLines("huge.started", 1);
        int plainPid = pidIn("plain");
        until(() ->
                assertThat(Processes.stat(pidIn("nccl")).orElseThrow().name()).isEqualTo("nccl-sleep"));
        List<Integer> pids = listed("processes");

        String stopped = ".0: it is stopped, and its devices stay held: ";
        assertThat(box.stoker("pause", "--all").succeeds().err())
                .contains(
                        nccl + stopped + "it uses NCCL",
                        huge + stopped + "the host has",
                        opaque + stopped + "only whole NVIDIA GPUs",
                        plain + ".0: it is paused\n");
        until(() -> assertThat(listed("processes")).hasSize(2).isEqualTo(pids).allMatch(Processes::isStopped));
        until(() -> assertThat(Processes.isStopped(plainPid)).isTrue());
        assertThat(listed("states")).as("locked processes").isEmpty();
        assertHeldBy(nccl, huge, opaque);

        box.stoker("unpause", "--all").succeeds();
        assertThat(pids).noneMatch(Processes::isStopped);
        buildDriver("-DBEFORE_570");
        assertThat(box.stoker("pause", huge).succeeds().err())
                .contains(stopped + "the driver lacks the checkpoint calls");
        box.open("go");
        box.stoker("wait", opaque, plain).succeeds();
    }

    @Test
    void aTaskSurvivesAFailingDriverAHungCallAndItsAgent() {
        String job = train();
        List<Integer> pids = listed("processes");
        gpus.set("0/cuda-fail", "cuCheckpointProcessRestore");
        assertThat(box.stoker("pause", job).succeeds().err())
                .contains("stay held: a trial on a process of Stoker's own failed");
        gpus.unset("0/cuda-fail");
        box.stoker("unpause", job).succeeds();
        box.stoker("pause", job).succeeds();

        gpus.set("0/cuda-hang", "cuCheckpointProcessRestore");
        box.stoker("unpause", "--no-wait", job).succeeds();
        box.awaitLines("gpus/0/cuda-hanging", 1);
        box.stoker("wait", box.submit("-g", "0", "--", "true")).succeeds();
        killAgent();
        assertHeldBy(job);
        Started unpause = box.start("unpause", job);
        gpus.unset("0/cuda-hang");
        assertThat(unpause.finish().succeeds().err()).contains(job + ".0: it runs");
        assertThat(listed("processes")).isEqualTo(pids).noneMatch(Processes::isStopped);
        assertThat(listed("states")).isEmpty();
    }

    @Test
    void aTaskWaitsForRoomAndAFailedRestoreCostsNoRetry() {
        String job = train("--ignore-outsiders");
        Web web = Web.start(box);
        String task = "/api/tasks/" + job + ".0";
        assertThat(web.send("POST " + task + "/pause", "").json(200).number("tasks"))
                .isOne();
        until(() -> assertThat(web.get(task).optionalString("pause")).isEqualTo("paused"));

        gpus.set("0/used", 81_900);
        web.send("POST /api/jobs/" + job + "/unpause", "").json(200);
        until(() -> assertThat(web.get(task).optionalString("pause_note"))
                .isEqualTo("it waits for 356M of free GPU memory"));
        gpus.set("0/cuda-fail", "cuCheckpointProcessRestore");
        gpus.unset("0/used");
        box.awaitLines("train.started", 2);
        assertThat(box.stoker("why", job).out()).contains("the driver could not bring it back from a pause");

        gpus.unset("0/cuda-fail");
        box.stoker("pause", job).succeeds();
        web.send("POST " + task + "/cancel", "").json(200);
        web.awaitState(task, "cancelled");
        assertThat(listed("checkpointed")).isEmpty();
        web.send("POST " + task + "/retry", "").json(200);
        box.awaitLines("train.started", 3);
    }

    @Test
    void aWarmTaskOfASharedDirectoryIsPausedAndEndsWithItsRun() {
        box.write("train.py", "import os\nos.system('./occupy 100 50 train')\n");
        Started run =
                box.start("run", "--shared", "job", "--warm", "--chunks", "1", "--", "python3", "train.py", "{chunk}");
        box.awaitLines("train.started", 1);
        List<Integer> pids = listed("processes");

        assertThat(box.stoker("pause", "./job").succeeds().err()).contains("it is paused, with 100M");
        box.stoker("exec", "--", "true").succeeds();
        assertThat(box.stoker("unpause", "./job").succeeds().err()).contains("it runs");
        assertThat(listed("processes")).isEqualTo(pids).noneMatch(Processes::isStopped);
        box.stoker("pause", "./job:0").succeeds();
        assertThat(listed("checkpointed")).isEqualTo(pids);
        run.signal(Processes.INT);
        assertThat(run.finish().err()).contains("is paused", "goes on");
        assertThat(pids).noneMatch(Sandbox::isAlive);
    }

    private void assertHeldBy(String... jobs) {
        String board = box.stoker("gpus").succeeds().out();
        assertThat(jobs).allSatisfy(job -> assertThat(board).containsPattern("held by \\S+ job " + job + "\\b"));
    }

    private String train(String... options) {
        String job = box.shell("stoker submit " + String.join(" ", options) + " -- ./occupy 100 50 train")
                .succeeds()
                .out()
                .strip();
        box.awaitLines("train.started", 1);
        return job;
    }
}

package dev.stoker.e2e.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.StandInGpus;
import dev.stoker.e2e.support.Started;
import dev.stoker.model.Shell;
import dev.stoker.os.Marks;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code --mps}, against the stand-in daemon. On its GPU 1, killing a client the wrong way ends all the others. */
class MpsIT {
    private static final String UUID = "GPU-00000001-0000-0000-0000-000000000000";
    private static final String SHARED = "--mps --gpus 1 --vram 2G ";

    private final Sandbox box = new Sandbox();
    private final StandInGpus gpus = new StandInGpus(box, StandInGpus.Driver.SMI, 3);

    /** {@code ./train MIB} notes its variables and pid, and computes until the gate go or go.TASK opens. */
    @BeforeEach
    void prepare() {
        gpus.set("1/mps-fragile", "");
        box.write("train", """
                #!/bin/bash
                id=$STOKER_JOB.$STOKER_TASK
                echo "$CUDA_VISIBLE_DEVICES ${CUDA_MPS_PIPE_DIRECTORY:+mps} $CUDA_MPS_PINNED_DEVICE_MEM_LIMIT" >>seen.$id
                ./gpu-task "$1" 5 600 &
                until compgen -G "gpus/*/processes/$!" >/dev/null; do kill -0 $! || exit 1; sleep 0.05; done
                echo $! >pid.$id
                echo $id >>started
                until [[ -e go || -e go.$STOKER_TASK ]]; do kill -0 $! || exit 1; sleep 0.1; done
                rm -f "${CUDA_MPS_PIPE_DIRECTORY-.}/clients/$!"
                kill -KILL $!; wait
                """);
        box.shell("chmod +x train").succeeds();
    }

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void tasksShareOneDaemonWhichLeavesWithTheJob() {
        Started run = start("run " + SHARED + "-j 2 --chunks 3 -c './train 1000'");
        box.awaitLines("started", 2);
        assertThat(Marks.of(daemon())).isEqualTo(Marks.NONE);
        assertThat(box.shell("ls -l /proc/" + daemon() + "/fd").out()).doesNotContain("hold-");

        box.open("go");

        assertThat(run.finish().succeeds().err()).doesNotContain("MPS failed", "without MPS");
        assertThat(box.lines("seen.1.2")).containsExactly(UUID + " mps 0=2048M");
        awaitNothingLeft();
        assertThat(events()).containsExactly("daemon", "client", "client", "client", "quit");
    }

    @Test
    void onlyADeclaredSizeIsACapAndATaskThatHitsItHasFailed() {
        box.open("go");
        start("run " + SHARED + "-c './train 3000'").finish().exits(1);
        assertThat(box.lines("seen.1.0")).hasSize(1);
        assertThat(box.stoker("logs", "1.0").out()).contains("out of memory");

        start("run --mps --gpus 1 --vram auto --chunks 2 -c './train 3000'")
                .finish()
                .succeeds();
        start("run --mps --gpus 1 -g 0.01 -c './train 3000'").finish().succeeds();
        start("run --mps --gpus 1 -c './train 3000'").finish().succeeds();

        assertThat(box.shell("cat seen.[234].*").lines())
                .containsExactly(UUID + " mps ", UUID + " mps ", UUID + " mps ", "1  ");
    }

    @Test
    void cancellingATaskOrTimingItOutLeavesItsNeighboursAlone() {
        box.shell("stoker submit " + SHARED + "--chunks 2 -c './train 1000'").succeeds();
        box.awaitLines("started", 2);
        box.stoker("cancel", "1.0").succeeds();
        box.awaitStates("1", "cancelled", "running");
        assertThat(log()).contains("terminated " + pid("1.0"));

        box.shell("stoker submit " + SHARED + "--timeout 4s -c './train 1000'").succeeds();
        box.awaitStates("2", "timed_out");
        box.open("go");

        box.awaitStates("1", "cancelled", "succeeded");
        assertThat(events()).doesNotContain("fault:");
        assertThat(box.lines("seen.1.1")).hasSize(1);
    }

    @Test
    void pruningATaskLeavesItsNeighbourAlone() {
        Started run = start("run " + SHARED + "--chunks 2 --minimize loss --prune -c '{ (({chunk})) || exit 0; "
                + Sandbox.gate("diverge") + "; echo loss=nan; } & ./train 1000'");
        box.awaitLines("started", 2);
        box.open("diverge");
        box.awaitStates("1", "running", "pruned");
        box.open("go");

        run.finish().succeeds();
        assertThat(log()).contains("terminated " + pid("1.1"));
        assertThat(events()).doesNotContain("fault:");
    }

    @Test
    void aTaskThatSurvivesTermKeepsItsGpuUntilItIsKilled() {
        box.write("stubborn", """
                trap '' TERM
                ./train 1000 &
                trap 'grep -c terminated gpus/1/mps.log >at-term' TERM
                until wait; do :; done
                """);
        Started run = start("run " + SHARED + "--grace 1h -c 'bash stubborn'");
        box.awaitLines("started", 1);

        run.signal(Processes.INT);
        assertThat(box.awaitLines("at-term", 1)).containsExactly("0");
        run.signal(Processes.INT);

        run.finish();
        assertThat(log()).contains("terminated " + pid("1.0"));
        assertThat(events()).doesNotContain("fault:");
    }

    @Test
    void victimsOfAFaultRerunAloneAndTheCulpritFailsAsItself() {
        String culprit =
                "if [ $STOKER_TASK.$STOKER_ATTEMPT = 0.2 ]; then echo CUDA error: misaligned address; exit 7; fi;"
                        + " [ $STOKER_ATTEMPT = 1 ] || touch go.$STOKER_TASK; ./train 1000";
        Started run = start("run " + SHARED + "--chunks 6 -c " + Shell.quote(culprit));
        box.awaitLines("started", 6);

        assertThat(Processes.signal(pid("1.5"), Processes.KILL)).isTrue();

        assertThat(run.finish().exits(1).err()).doesNotContain("set aside");
        assertThat(box.states("1")).startsWith("failed", "succeeded", "succeeded", "succeeded", "succeeded");
        assertThat(box.stoker("why", "1.0").out()).contains("after a fault on a shared GPU", "attempt 2: exit 7");
        assertThat(box.shell("tail -qn 1 seen.1.[1-4]").lines()).hasSize(4).containsOnly("1  ");
    }

    @Test
    void theDaemonOutlivesTheAgentAndLeavesWithoutOne() {
        box.shell("stoker submit " + SHARED + "--chunks 3 -c './train 1000'").succeeds();
        box.awaitLines("started", 3);
        killAgent();

        box.stoker("agent", "start").succeeds();
        box.stoker("cancel", "1.0").succeeds();
        box.awaitStates("1", "cancelled", "running", "running");
        killAgent();
        box.open("go");

        awaitNothingLeft();
        assertThat(events()).containsExactly("daemon", "client", "client", "client", "terminated", "quit");
        box.awaitStates("1", "cancelled", "succeeded", "succeeded");
    }

    @Test
    void aFaultWhileThereIsNoAgentSpendsNoRetry() {
        box.shell("stoker submit " + SHARED + "-c './train 1000'").succeeds();
        box.awaitLines("started", 1);
        killAgent();
        gpus.set("1/mps-fault", "");
        awaitNothingLeft();
        box.open("go");

        box.stoker("wait", "1").succeeds();

        assertThat(box.lines("seen.1.0")).containsExactly(UUID + " mps 0=2048M", "1  ");
    }

    @Test
    void aSharedDirectorysWatchdogEndsClientsBeforeItKillsThem() {
        Started neighbour = start("run " + SHARED + "-c './train 1000'");
        box.awaitLines("started", 1);
        Started runner = start("run --shared job " + SHARED + "-c './train 1000'");
        int pid = pid(box.awaitLines("started", 2).getLast());

        runner.signal(Processes.KILL);

        Sandbox.until(() -> assertThat(Sandbox.isAlive(pid)).isFalse());
        box.open("go");
        neighbour.finish().succeeds();
        awaitNothingLeft();
        assertThat(events()).containsExactly("daemon", "client", "client", "terminated", "quit");
    }

    @Test
    void aGpuForOneProcessIsFreeOfTheDaemonBeforeAPlainTaskStarts() {
        assumeTrue(box.shell("type gcc").code() == 0, "gcc is not installed");
        box.shell("gcc -shared -fPIC -o gpus/libnvidia-ml.so.1 " + Shell.quote(Sandbox.PROJECT + "/testing/nvml.c"))
                .succeeds();
        box.environment.put("LD_LIBRARY_PATH", box.work.resolve("gpus").toString());
        gpus.set("1/compute-mode", 3);
        box.shell("stoker submit " + SHARED + "-c './train 1000'").succeeds();
        box.awaitLines("started", 1);
        box.shell("stoker submit --gpus 1 -c './train 1000'").succeeds();

        box.open("go");

        box.stoker("wait", "2").succeeds();
        assertThat(box.lines("seen.2.0")).containsExactly("1  ");
        assertThat(events()).containsExactly("daemon", "client", "quit");
    }

    @Test
    void withoutADaemonTasksRunAsTheyWouldAndTheUserIsToldOnce() {
        box.open("go");
        gpus.set("1/mps-no-daemon", "");

        Result run = start("run " + SHARED + "-j 2 --chunks 4 -c './train 1000'")
                .finish()
                .succeeds();

        assertThat(run.err())
                .containsOnlyOnce("MPS failed on GPU 1: its daemon ended (the stand-in daemon does not start)");
        assertThat(box.shell("cat seen.*").lines()).hasSize(4).containsOnly("1  ");
        awaitNothingLeft();
    }

    @Test
    void aDaemonThatHangsHasNoServerOrStaysInFaultIsGivenUp() {
        gpus.set("0/mps-hang", "");
        gpus.set("1/mps-stuck", "");
        gpus.set("2/mps-no-server", "");
        Started hanging = start("run --mps --gpus 0 --vram 2G -c 'echo ${CUDA_MPS_PIPE_DIRECTORY-plain} >ran.0'");
        Started serverless = start("run --mps --gpus 2 --vram 2G -c 'echo ${CUDA_MPS_PIPE_DIRECTORY-plain} >ran.2'");
        Started stuck = start("run " + SHARED + "-j 1 --chunks 2 -c './train 1000'");
        box.awaitLines("started", 1);
        gpus.set("1/mps-fault", "");
        box.awaitLines("started", 2);
        Sandbox.until(
                () -> assertThat(box.shell("cat ../board/mps-*/state").out()).doesNotContain("READY"));
        box.open("go");

        assertThat(hanging.finish().succeeds().err()).containsOnlyOnce("its daemon does not answer");
        assertThat(serverless.finish().succeeds().err()).containsOnlyOnce("its server does not start");
        assertThat(stuck.finish().succeeds().err()).containsOnlyOnce("its server does not recover");
        assertThat(box.shell("cat ran.0 ran.2").lines()).containsExactly("plain", "plain");
        awaitNothingLeft();
    }

    @Test
    void whenTheDaemonDiesItsTasksGoOnAndTheNextInheritsNothing() {
        Started run = start("run " + SHARED + "-j 1 --chunks 2 -c './train 1000'");
        box.awaitLines("started", 1);

        Processes.signal(daemon(), Processes.KILL);

        Sandbox.until(() -> assertThat(run.err()).contains("its daemon ended"));
        box.open("go");
        assertThat(run.finish().succeeds().err()).containsOnlyOnce("MPS failed");
        assertThat(box.shell("cat seen.*").lines()).containsExactly(UUID + " mps 0=2048M", "1  ");
        awaitNothingLeft();
    }

    @Test
    void aKilledSupervisorIsReplacedAndItsDaemonStillLeaves() {
        Started run = start("run " + SHARED + "-c './train 1000'");
        box.awaitLines("started", 1);
        int supervisor = Processes.stat(daemon()).orElseThrow().parent();

        Processes.signal(supervisor, Processes.KILL);

        Sandbox.until(() -> assertThat(Sandbox.isAlive(supervisor)).isFalse());
        box.shell("touch killed").succeeds();
        Sandbox.until(() -> box.shell("[ ../board/mps-*/state -nt killed ]").succeeds());
        box.open("go");
        run.finish().succeeds();
        awaitNothingLeft();
        assertThat(events()).containsExactly("daemon", "client", "quit");
    }

    @Test
    void aTaskThatWaitsForTheDaemonCanBeCancelled() {
        gpus.set("1/mps-no-server", "");
        box.shell("stoker submit " + SHARED + "-c './train 1000'").succeeds();
        box.awaitLines("gpus/1/mps.log", 1);

        box.stoker("cancel", "1").succeeds();

        box.awaitStates("1", "cancelled");
        assertThat(box.lines("seen.1.0")).isEmpty();
    }

    @Test
    void aTaskThatSilentlyRunsWithoutTheDaemonIsNoticed() {
        gpus.set("1/mps-unreachable", "");
        Started run = start("run " + SHARED + "--chunks 2 -c './train 1000'");

        Sandbox.until(() -> assertThat(run.err()).contains("on GPU 1 without MPS, so --vram does not cap it"));

        box.open("go");
        assertThat(run.finish().succeeds().err()).containsOnlyOnce("without MPS");
    }

    @Test
    void anInheritedDaemonIsUsedAndLeftRunning() {
        box.open("go");
        box.environment.put("CUDA_MPS_PIPE_DIRECTORY", box.work.resolve("pipes").toString());
        box.shell("mkdir pipes; CUDA_VISIBLE_DEVICES=" + UUID.replace('1', '0') + " nvidia-cuda-mps-control -d")
                .succeeds();

        start("run --mps --gpus 0 --vram 2G -c './train 1000'").finish().succeeds();

        assertThat(box.shell("cut -d' ' -f1 gpus/0/mps.log").lines()).containsExactly("daemon", "client");
        assertThat(box.shell("echo get_server_list | nvidia-cuda-mps-control")
                        .succeeds()
                        .out())
                .matches("\\d+\n");
    }

    @Test
    void aUserWithoutRootGetsADaemonButNotInADirectoryOfSomeoneElses() {
        assumeTrue(Self.uid() == 0, "only root can act as another user");
        Path testing = Sandbox.PROJECT.resolve("testing");
        box.open("go");
        box.environment.put("STOKER_BOARD", box.work.resolve("board").toString());
        box.shell("set -e; cp -r " + Shell.quote(Sandbox.PACKAGE.toString()) + " ../package; cp -r "
                        + Shell.quote(testing.toString())
                        + " ../testing; ln -sf ../testing/gpu-task .; chmod -R a+rX ..; chmod -R a+rwX .")
                .succeeds();
        String run = "PATH=${PWD%/*}/testing:$PATH STOKER_HOME=$PWD/home exec setpriv --reuid 65534 --regid 65534"
                + " --clear-groups ../package/bin/stoker run " + SHARED + "-c './train 1000'";

        box.shell(run).succeeds();
        awaitNothingLeft();
        assertThat(events()).containsExactly("daemon", "client", "quit");

        box.shell("chown root board/mps-*; chmod 777 board/mps-*").succeeds();
        assertThat(box.shell(run).succeeds().err()).contains("is not a directory of yours alone");
        assertThat(box.lines("seen.2.0")).containsExactly("1  ");
    }

    private Started start(String arguments) {
        return box.startShell("exec stoker " + arguments);
    }

    private List<String> log() {
        return box.lines("gpus/1/mps.log");
    }

    /** The first word of each thing that the daemon of GPU 1 has noted. */
    private List<String> events() {
        return log().stream().map(line -> line.split(" ", -1)[0]).toList();
    }

    private int daemon() {
        return Integer.parseInt(log().getFirst().split(" ", -1)[1]);
    }

    private int pid(String task) {
        return Integer.parseInt(box.lines("pid." + task).getFirst());
    }

    private void killAgent() {
        int agent = box.stoker("agent", "status", "--json").json().integer("pid");
        Processes.signal(agent, Processes.KILL);
        Sandbox.until(() -> assertThat(Sandbox.isAlive(agent)).isFalse());
    }

    private void awaitNothingLeft() {
        Sandbox.until(() -> assertThat(box.processes()).isEmpty());
    }
}

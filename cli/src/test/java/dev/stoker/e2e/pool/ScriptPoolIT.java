package dev.stoker.e2e.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.PythonProject;
import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.os.Disk;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Pools of the user's own commands, and the options of every kind. */
class ScriptPoolIT extends ProviderContract {
    /** A machine is a file, which stays after its agent until the pool stops it. */
    private static final String MACHINES = """
            #!/bin/bash
            mkdir -p machines
            case $1 in
              start)
                [[ ! -e full ]] || { echo 'no capacity' >&2; exit 75; }
                HOSTNAME=machine STOKER_BOARD=$STOKER_BOARD-$STOKER_TAG CUDA_VISIBLE_DEVICES=0 \\
                  setsid bash -c "$STOKER_AGENT" >>agents.log 2>&1 &
                echo $! >"machines/$STOKER_TAG"
                env >>start-environment
                echo "$STOKER_TAG" >>started ;;
              list) [[ ! -e blind ]] && echo 'NAME STATUS' && ls machines ;;
              stop) kill -- "-$(<"machines/$STOKER_TAG")"; rm "machines/$STOKER_TAG" ;;
            esac
            """;

    private static final String POOL = "--shared ./job --pool script --script machines.sh ";

    @BeforeEach
    void writeScript() {
        writeMachines(box);
    }

    static void writeMachines(Sandbox box) {
        assertThat(box.write("machines.sh", MACHINES).toFile().setExecutable(true))
                .isTrue();
    }

    @Override
    String preparePool() {
        return "script --script machines.sh";
    }

    @Override
    List<String> liveAllocations() {
        return box.shell("ls machines").lines();
    }

    @Test
    void itWaitsForCapacityTakesAFailedListForUnknownAndStopsOnlyWhatIsIdle() {
        box.open("full");
        Started run = start("run " + POOL + "--linger 1s --chunks 2" + GATED);
        awaitMessage(run, "waiting to submit more: the start command failed: no capacity");
        box.shell("rm full").succeeds();
        box.awaitLines("ran", 2);

        box.open("blind");
        box.open("go-0");
        awaitMessage(run, "cannot be listed");
        box.shell("rm blind").succeeds();

        Sandbox.until(() -> assertThat(Disk.list(box.work.resolve("machines"))).hasSize(1));
        assertThat(box.states("./job")).containsExactly("succeeded", "running");
        box.open("go");
        run.end().succeeds();
        assertThat(box.lines("started")).hasSize(2);
        assertThat(box.work.resolve("machines")).isEmptyDirectory();
    }

    @Test
    void aMachineWhoseAgentHasCrashedIsStoppedAndReplaced() {
        Started run = start("run " + POOL + "--max-agents 1 --lease 4s --cut-off 4s" + GATED);
        box.awaitLines("ran", 1);

        box.shell("kill -9 $(cut -d ' ' -f 2 job/pool/0.agent)").succeeds();

        box.awaitLines("ran", 2);
        assertThat(Disk.list(box.work.resolve("machines"))).hasSize(1);
        box.open("go");
        run.end().succeeds();
    }

    @Test
    void aSubmittedJobKeepsItsOnePoolAndIsCancelledFromAnotherDirectory() {
        stoker("submit " + POOL + GATED).succeeds();
        box.awaitLines("ran", 1);

        assertThat(stoker("run --shared ./job --pool script --start true --list true --stop true")
                        .exits(2)
                        .err())
                .contains("still has allocations of another pool");
        box.shell("chmod g+w job").succeeds();
        assertThat(stoker("status ./job").err()).contains("the allocations are unknown", "another user");
        box.shell("chmod g-w job; cd / && stoker cancel " + box.work + "/job").succeeds();

        assertThat(box.work.resolve("machines")).isEmptyDirectory();
        Sandbox.until(() -> assertThat(box.processes()).isEmpty());
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "--pool k8s | the kinds are slurm, sge, pbs, lsf, ray, kubernetes, ssh, ec2, script",
                "--hosts a | --hosts goes with --pool ssh",
                "--pool ray --spot | --spot is for a pool of the kind ec2, not ray",
                "--pool ssh | needs --hosts",
                "--pool ssh --hosts 'a b' | 'a b' is not the name of a host",
                "--pool ec2 --launch-template gpu | needs --max-agents",
                "--pool ec2 --launch-template gpu --max-agents 1 --cut-off 0 | --cut-off must be longer than 0",
                "--pool ray --ray-address ray://127.0.0.1:10001 | that of its dashboard",
                "--pool ray --ray-address 127.0.0.1:8265 | no Ray dashboard answers at http://127.0.0.1:8265",
                "--pool ray --gpus-per-agent 1 -g 2 | -g 2 fits no allocation",
                "--pool ray -g 0 --cpus-per-agent 1 --cpus 2 | --cpus 2 fits no allocation",
                "--pool script --start true --list true | --stop is missing",
                "--pool script --start 'echo no such image; false' --list true --stop true | no such image"
            })
    void whatCannotWorkIsRefused(String flags, String cause) {
        assertThat(stoker("run " + flags + " -- true").exits(2).err()).contains(cause);
    }

    @Test
    void fastReachesTheAgentsOfAPool() {
        PythonProject python = new PythonProject(box);
        box.write("quick.py", "import heavy\n");

        Result run = stoker("run " + POOL + "--max-agents 1 --fast --chunks 6 -- python quick.py {chunk}");

        assertThat(run.succeeds().err())
                .contains("--fast: using --warm; each machine uses --mps and --vram auto if it can");
        assertThat(python.imports("heavy")).isLessThan(6);
    }
}

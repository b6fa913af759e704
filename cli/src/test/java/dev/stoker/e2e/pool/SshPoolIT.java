package dev.stoker.e2e.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Hosts;
import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.model.Shell;
import dev.stoker.os.Processes;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Pools on real sshds. */
class SshPoolIT extends ProviderContract.WithLogs {
    private static final String POOL = "--shared ./job --pool ssh " + Hosts.OPTIONS;

    private Hosts onlyHost;

    @Override
    String preparePool() {
        onlyHost = new Hosts(network, box, "root");
        onlyHost.start(1, "");
        return "ssh " + Hosts.OPTIONS + "--hosts gpu1";
    }

    @Override
    List<String> liveAllocations() {
        return onlyHost.processes(1)
                .lines()
                .filter(line -> line.contains("pool-agent"))
                .toList();
    }

    @Override
    int mostGpus() {
        return 2;
    }

    @Test
    void theLiveHostsWorkAndTheDeadAndTheUnknownAreSkipped() {
        Hosts hosts = new Hosts(network, box, "root");
        hosts.startStranger(2, "");
        hosts.start(3, "");
        hosts.start(4, "");
        hosts.start(5, "");

        Started run = start("run " + POOL + "--hosts gpu1,gpu2,gpu3,gpu4,gpu5 --gpus-per-agent 2 --linger 1s --chunks 3"
                + " --setup " + Shell.quote("echo \"it's é\" >>" + box.work + "/notes") + GATED);

        assertThat(awaitPlaces(3)).doesNotHaveDuplicates().allMatch(place -> place.matches("gpu[34] [01]"));
        assertThat(run.err())
                .containsPattern("skipping gpu1 for now: .*Connection refused")
                .contains("skipping gpu2 for now: Host key verification failed")
                .doesNotContain("copying");
        assertThat(box.lines("notes")).containsExactly("it's é", "it's é");
        assertThat(stoker("status ./job").out()).contains("gpu3 is running", "gpu4 is running");

        box.lines("ran").stream()
                .filter(line -> line.contains("gpu3"))
                .forEach(line -> box.open("go-" + line.charAt(0)));
        Sandbox.until(() -> assertThat(hosts.processes(3)).doesNotContain("pool"));
        assertThat(hosts.processes(4)).contains("pool-agent");
        box.open("go");
        run.end().succeeds();
        assertThat(box.lines("ran")).hasSize(3);
    }

    @Test
    void theWorkOfAHostThatDiesMovesOnAndCtrlCEndsTheAgents() {
        Hosts hosts = new Hosts(network, box, "root");
        Started first = hosts.start(1, "");
        hosts.start(2, "");
        Started run = start("run " + POOL + "--hosts gpu1,gpu2 --lease 4s" + GATED);
        assertThat(awaitPlaces(1)).containsExactly("gpu1 0");

        first.signal(Processes.KILL);

        assertThat(awaitPlaces(2)).containsExactly("gpu1 0", "gpu2 0");
        awaitMessage(run, "1 running, 1 unreachable");
        run.signal(Processes.INT);
        assertThat(run.end().exits(130).err()).contains("may remain");
        Sandbox.until(() -> assertThat(hosts.processes(2)).doesNotContain("pool-agent", "until"));
        assertThat(box.states("./job")).containsExactly("queued");
    }

    @Test
    void aHostThatCannotRunTheTasksIsPassedOver() {
        Hosts hosts = new Hosts(network, box, "root");
        hosts.start(1, "");
        hosts.start(2, "");

        Result run = stoker("run " + POOL + "--hosts gpu1,gpu2 -g 2"
                + " --setup '[ $HOSTNAME = gpu2 ] || export CUDA_VISIBLE_DEVICES=0' -c 'echo $HOSTNAME {gpu} >ran'");

        assertThat(run.succeeds().err())
                .contains("trying other machines: no task fits the allocation on gpu1: -g 2 needs");
        assertThat(box.lines("ran")).containsExactly("gpu2 0,1");
    }

    @Test
    void aPoolWithNoHostThatAnswersIsRefused() {
        new Hosts(network, box, "root");

        assertThat(stoker("run " + POOL + "--hosts gpu8,gpu9 -- true").exits(2).err())
                .contains("none of the hosts");
    }

    @Test
    void sshHostsGetThePackageWithoutRootAndAreAddedUntilLargeTasksAllRun() {
        openQueue();
        Hosts hosts = new Hosts(network, box, "nobody");
        box.shell("chmod 1777 .; install -m 666 /dev/null ran").succeeds();
        String bare = "install -o nobody -m 600 pgpass $(uname -n)/.pgpass; mount -t tmpfs none "
                + Shell.quote(Sandbox.PACKAGE.toString());
        hosts.start(1, bare);
        hosts.start(2, bare);
        Started pool = start("pool ssh " + Hosts.OPTIONS + "--hosts gpu1,gpu3,gpu2 --gpus-per-agent 2 --linger 1s");
        awaitMessage(pool, "skipping gpu3", "keeping up to 3 agents");

        stoker("submit -g 2 --chunks 2" + GATED).succeeds();

        assertThat(awaitPlaces(2)).map(place -> place.replaceFirst(".* ", "")).containsExactly("0,1", "0,1");
        assertThat(pool.err()).contains("copying Stoker to gpu1", "copying Stoker to gpu2");
        assertThat(hosts.processes(2)).contains(".cache/stoker/").doesNotContain("s3cret");

        // Another agent comes for the task of one that is killed.
        hosts.run(1, "kill -9 $(ps -eo pid,args | awk '/[j]ava.*pool-agent/ { print $1 }')");
        box.open("go");
        stoker("wait 1").succeeds();
        assertThat(box.lines("ran")).hasSize(2);
        awaitMessage(pool, "allocations: none");
        stoker("submit -- true").succeeds();
        stoker("wait 2").succeeds();
        assertThat(pool.err()).containsOnlyOnce("copying Stoker to gpu1");
    }

    @Test
    void aRebootIsProofOfDeathAndSilenceIsNot() {
        openQueue();
        Hosts hosts = new Hosts(network, box, "root");
        Started host = hosts.start(1, "");
        stoker("submit" + GATED).succeeds();
        Started pool = start("pool ssh " + Hosts.OPTIONS + "--hosts gpu1 " + withPassword());
        box.awaitLines("ran", 1);

        host.signal(Processes.KILL);
        awaitMessage(pool, "allocations: 1 unreachable");
        assertThat(statesInQueue()).containsExactly("running");

        box.open("go");
        hosts.start(1, "echo another >boot; mount --bind boot /proc/sys/kernel/random/boot_id");
        stoker("wait 1").succeeds();
        assertThat(box.lines("ran")).hasSize(2);
    }
}

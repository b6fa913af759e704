package dev.stoker.e2e.directory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Machines;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.json.Json;
import dev.stoker.model.Shell;
import dev.stoker.os.Processes;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A shared directory while its machines die, freeze and disagree about the time. */
class SharedFaultsIT {
    private static final String JOB = Machines.JOB;
    private static final int STOP = 19;
    private static final int RUNNERS = 8;

    /** The first attempt notes its pid and outlives any TERM; a later one notes whether the first still lives. */
    private static final String STUBBORN = "--lease 3s --grace 1h --ids a -c "
            + Shell.quote("if [ $STOKER_ATTEMPT = 1 ]; then trap '' TERM; setsid sleep 600 & echo $! > pid; wait; fi;"
                    + " grep -qs '^State:.[^Z]' /proc/$(cat pid)/status && echo both > ran || echo alone > ran");

    private final Sandbox box = new Sandbox();
    private final Machines machines = new Machines(box);

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void aKilledRunnersTaskEndsWithItAndIsTakenOver() {
        Started first = machines.join(STUBBORN);
        int pid = Integer.parseInt(box.awaitLines("pid", 1).getFirst());

        first.signal(Processes.KILL);

        Sandbox.until(() -> assertThat(Sandbox.isAlive(pid)).isFalse());
        Sandbox.until(() -> assertThat(box.stoker("status", JOB).out()).containsPattern("dead .* ago +0"));
        machines.join("--ids b").end().succeeds();
        assertThat(box.stoker("why", "job:0").out())
                .contains("attempt 1: lost: its machine fell silent", "attempt 2: exit 0");
    }

    @Test
    void aFrozenRunnersTaskIsDeadBeforeItsSuccessorStartsAndItRecordsNothingOnWaking() {
        Started first = machines.join(STUBBORN);
        box.awaitLines("pid", 1);
        Started second = machines.join("--ids b");

        first.signal(STOP);

        second.end().succeeds();
        assertThat(box.lines("ran")).containsExactly("alone");
        first.signal(Processes.CONT);
        Sandbox.until(() -> assertThat(first.err())
                .contains("runs again (lost: Stoker killed it, because its machine could not renew the lease"));
        first.end().succeeds();
        assertThat(box.tasks(JOB).getFirst().strings("gpus")).containsExactly("b");
    }

    @Test
    void aResultThatComesAfterItsLeaseIsSaidToBeLost() {
        Started first = machines.join("--lease 3s --ids a -c 'echo $$ >> pid; " + Sandbox.gate("go") + "'");
        box.awaitLines("pid", 1);
        first.signal(STOP);
        box.open("go");

        assertThat(machines.join("--ids b").end().succeeds().err()).contains("lost an attempt", "lease lapsed");

        first.signal(Processes.CONT);
        assertThat(first.end().succeeds().err()).contains("runs again (lost: ");
    }

    @Test
    void aRunnerThatFrozeAloneRunsItsTaskAgainAtNoCostInRetries() {
        Started runner = machines.join(STUBBORN);
        int pid = Integer.parseInt(box.awaitLines("pid", 1).getFirst());

        runner.signal(STOP);
        Sandbox.until(() -> assertThat(Sandbox.isAlive(pid)).isFalse());
        runner.signal(Processes.CONT);

        runner.end().succeeds();
        assertThat(box.lines("ran")).containsExactly("alone");
    }

    @Test
    void anErrorAtTheStartIsTriedAgain() {
        box.write("job/machines", "in the way");
        Started runner = machines.join("--ids a -c 'echo done > ran'");
        Sandbox.until(() -> assertThat(runner.err()).contains("trying again"));

        box.shell("rm job/machines").succeeds();

        runner.end().succeeds();
        assertThat(box.lines("ran")).containsExactly("done");
    }

    @Test
    void aPassingErrorOnlyPausesTheRun() {
        Started runner = machines.join("--ids a --chunks 2 -c 'echo {chunk} >> ran; " + Sandbox.gate("go") + "'");
        box.awaitLines("ran", 1);

        box.shell("mv job/tasks away && touch job/tasks go").succeeds();
        Sandbox.until(() -> assertThat(runner.err()).contains("paused"));
        box.shell("rm job/tasks && mv -T away job/tasks").succeeds();

        runner.end().succeeds();
        assertThat(box.lines("ran")).containsExactly("0", "1");
    }

    @Test
    void withoutFaultsEightMachinesRunEachTaskExactlyOnce() {
        List<Started> runners =
                start("--chunks 600 -c 'echo {chunk} >> ran; echo $MACHINE >> machines; " + Sandbox.gate("go") + "'");
        Sandbox.until(() -> assertThat(Set.copyOf(box.lines("machines"))).hasSize(RUNNERS));

        box.open("go");

        runners.forEach(runner -> runner.end().succeeds());
        assertThat(box.lines("ran")).hasSize(600).doesNotHaveDuplicates();
    }

    @Test
    void underKillsAndFreezesEachTaskHasExactlyOneResult() {
        // The lock shows two copies of a task that are alive at once.
        List<Started> runners = start("--lease 6s --chunks 200 -c "
                + Shell.quote(
                        "exec 9> lock-{chunk}; flock -n 9 || echo {chunk} >> doubled;" + " echo $MACHINE >> machines; "
                                + Sandbox.gate("go-$MACHINE") + "; echo {chunk} $STOKER_ATTEMPT >> ran"));
        Sandbox.until(() -> assertThat(Set.copyOf(box.lines("machines"))).hasSize(RUNNERS));
        List<Started> killed = runners.subList(0, 3);
        List<Started> frozen = runners.subList(3, 6);

        killed.forEach(runner -> runner.signal(Processes.KILL));
        frozen.forEach(runner -> runner.signal(STOP));
        box.open("go-7");
        box.open("go-8");
        runners.subList(6, RUNNERS).forEach(runner -> runner.end().succeeds());
        frozen.forEach(runner -> runner.signal(Processes.CONT));
        frozen.forEach(runner -> runner.end().succeeds());

        List<Json> tasks = box.tasks(JOB);
        assertThat(tasks).extracting(task -> task.string("state")).hasSize(200).containsOnly("succeeded");
        assertThat(tasks).filteredOn(task -> task.integer("attempts") > 1).hasSizeGreaterThanOrEqualTo(6);
        assertThat(box.lines("ran"))
                .containsAll(tasks.stream()
                        .map(task -> task.object("params").string("chunk") + " " + task.integer("attempts"))
                        .toList());
        assertThat(box.shell("grep -rl SUCCEEDED job/tasks").lines()).hasSize(200);
        assertThat(box.lines("doubled")).isEmpty();
    }

    private List<Started> start(String job) {
        return IntStream.range(0, RUNNERS)
                .mapToObj(machine -> machines.joinThroughMount("--ids a,b " + job))
                .toList();
    }
}

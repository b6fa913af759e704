package dev.stoker.e2e.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.StandInGpus;
import dev.stoker.e2e.support.Started;
import dev.stoker.os.Processes;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What {@code stoker pool} does whatever the kind, on a real PostgreSQL. */
class LabPoolIT extends PoolFixture {
    @BeforeEach
    void open() {
        openQueue();
        ScriptPoolIT.writeMachines(box);
    }

    @Test
    void aLaunchThatCanTakeNothingPausesThePoolUntilAnotherJobWaits() {
        stoker("submit -g 2 -- true").succeeds();
        Started pool = start("pool script --script machines.sh --linger 1s " + withPassword());

        awaitMessage(pool, "the pool is paused", "for job 1, -g 2 needs 2 devices");
        Sandbox.until(() -> assertThat(box.work.resolve("machines")).isEmptyDirectory());
        stoker("submit -- true").succeeds();

        stoker("wait 2").succeeds();
        Sandbox.until(() -> assertThat(box.work.resolve("machines")).isEmptyDirectory());
        assertThat(box.lines("started")).hasSize(2);
        assertThat(box.lines("start-environment")).isNotEmpty().noneMatch(line -> line.contains("s3cret"));
    }

    @Test
    void aMachineThatLacksTheImageFailsNoTaskAndIsGivenBack() {
        stoker("submit --image /absent.sif --chunks 2 -- train {chunk}").succeeds();

        Started pool = start("pool script --script machines.sh --linger 1s " + withPassword());

        awaitMessage(pool, "the pool is paused", "cannot run --image /absent.sif: there is no such file");
        Sandbox.until(() -> assertThat(box.work.resolve("machines")).isEmptyDirectory());
        assertThat(stoker("status 1 --json").json().objects("tasks", task -> task.integer("attempts")))
                .containsExactly(0, 0);
    }

    @Test
    void anAgentThatLeavesWaitsForTheNotifyCommandThatItStarted() {
        // The command takes longer than the agent needs to leave.
        stoker("submit --notify 'sleep 1; kill -0 $PPID; echo $? >told' -- true")
                .succeeds();
        start("pool script --script machines.sh --linger 0 " + withPassword());
        assertThat(box.awaitLines("told", 1)).containsExactly("0");
    }

    @Test
    void agentsOutliveTheirPoolAndALaterOneTakesThemOverWithoutAddingAny() {
        stoker("submit --chunks 2" + GATED).succeeds();
        String flags = "pool script --script machines.sh --max-agents 1 " + withPassword();
        Started first = start(flags);
        box.awaitLines("ran", 1);

        Started second = start(flags);
        assertThat(first.end().succeeds().err()).contains("taken over");
        awaitMessage(second, "allocations: 1 running; 1 task waiting");
        second.signal(Processes.INT);
        second.end().exits(130);

        box.open("go");
        stoker("wait 1").succeeds();
        assertThat(box.lines("started")).hasSize(1);
    }

    @Test
    void anAgentThatIsGivenNoneOfItsMachinesGpusRunsTheJobsThatNeedNone() {
        stoker("submit -- true").succeeds();
        new StandInGpus(box, StandInGpus.Driver.SMI, 1);
        Started pool = start(
                "pool script --script machines.sh --max-agents 1 --setup 'export CUDA_VISIBLE_DEVICES= PGPASSFILE=pgpass'");
        awaitMessage(pool, "for job 1, it has no GPU; use machines that have one, or give -g 0");

        stoker("submit -g 0 -- true").succeeds();

        stoker("wait 2").succeeds();
        assertThat(statesInQueue()).containsExactly("queued");
    }

    @Test
    void anIdleAgentSleeps() {
        stoker("submit -- true").succeeds();
        Started pool = start("pool script --script machines.sh --linger 3s " + withPassword());
        awaitMessage(pool, "allocations: none");

        // An agent that spins makes thousands in each second of its linger.
        String commits = "SELECT xact_commit FROM pg_stat_database WHERE datname = '%s'"
                .formatted(box.environment.get("STOKER_QUEUE").replaceFirst(".*/", ""));
        assertThat(Long.parseLong(server.sql("admin", "postgres", commits).out().strip()))
                .isBetween(10L, 1500L);
    }

    @Test
    void aPoolNeedsALabsQueue() {
        box.environment.remove("STOKER_QUEUE");

        assertThat(stoker("pool script --script machines.sh").exits(2).err()).contains("needs a queue on PostgreSQL");
    }
}

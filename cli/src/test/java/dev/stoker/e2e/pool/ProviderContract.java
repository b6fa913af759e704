package dev.stoker.e2e.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.os.Processes;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What every kind of pool must do. A provider's suite extends this, and adds the cases that are its own. */
abstract class ProviderContract extends PoolFixture {
    /** Makes room for two tasks of one GPU each, and returns the kind with the flags that reach it. */
    abstract String preparePool();

    /** The allocations that exist, as the service itself lists them. */
    abstract List<String> liveAllocations();

    /** Starts an allocation that is not the pool's, where the service can have such. */
    void addStranger() {}

    /** How many GPUs one allocation can have. */
    int mostGpus() {
        return 1;
    }

    /** For a stand-in that runs nothing by itself: starts the machines of this many allocations. */
    void bootMachines(int count) {}

    /** For such a stand-in: shuts down the machines whose allocation has ended. */
    void shutDownMachines() {}

    /** Checks of the provider's own while two tasks of a lab's queue run. */
    void checkQueueAgents() {}

    @Test
    void ctrlCEndsOnlyThisPoolsAllocationsAndTheirTasksGoBack() {
        String pool = preparePool();
        addStranger();
        List<String> strangers = liveAllocations();
        Started run = start("run --shared ./job --pool " + pool + " --max-agents 1 -g " + mostGpus() + GATED);
        bootMachines(1);
        assertThat(awaitPlaces(1).getFirst()).endsWith(mostGpus() == 1 ? " 0" : " 0,1");
        assertThat(stoker("status ./job").out()).contains(" is running");

        run.signal(Processes.INT);

        run.end().exits(130);
        shutDownMachines();
        Sandbox.until(() -> assertThat(liveAllocations()).isEqualTo(strangers));
        box.awaitStates("./job", "queued");
    }

    @Test
    void cancelEndsTheAllocationsOfAQueueAndTheirTasksGoBack() {
        openQueue();
        String flags = "pool " + preparePool() + " --max-agents 2 " + withPassword();
        stoker("submit --chunks 2" + GATED).succeeds();
        start(flags);
        bootMachines(2);
        awaitPlaces(2);
        checkQueueAgents();

        stoker(flags + " --cancel").succeeds();

        assertThat(liveAllocations()).isEmpty();
        shutDownMachines();
        Sandbox.until(() -> assertThat(statesInQueue()).containsOnly("queued"));
    }

    /** For a provider whose allocations end with their agent, and that can show what they printed. */
    abstract static class WithLogs extends ProviderContract {
        @Test
        void aSetupThatFailsEverywhereEndsTheRunWithItsWords() {
            Result run = stoker("run --shared ./job --pool " + preparePool() + " --max-agents 3 --chunks 3"
                    + " --setup 'echo no such module; false' -- true");

            assertThat(run.exits(3).err()).containsOnlyOnce("no such module").contains("| no such module");
        }
    }
}

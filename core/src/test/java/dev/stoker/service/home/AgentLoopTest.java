package dev.stoker.service.home;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.agent.Agent;
import dev.stoker.model.StopReason;
import dev.stoker.model.StorageException;
import dev.stoker.model.TaskState;
import dev.stoker.service.WorkspaceFixture;
import java.nio.file.Files;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What every user of the loop relies on. */
class AgentLoopTest extends WorkspaceFixture {
    private Workspace workspace;
    private AgentLoop loop;

    @BeforeEach
    void open() {
        workspace = workspace();
        loop = new AgentLoop(workspace);
    }

    @AfterEach
    void close() {
        workspace.close();
    }

    @Test
    void anIdleAgentPlansOnceAndThenOnlyWhenSomethingHappens() {
        long other = store(workspace);
        AtomicInteger steps = new AtomicInteger();
        AtomicInteger looks = new AtomicInteger();

        loop.beforeEachStep(_ -> loop.wake())
                .runUntil(
                        _ -> steps.incrementAndGet() == 200,
                        () -> workspace.source(_ -> looks.incrementAndGet() < 0),
                        workspace::note);

        assertThat(looks.get()).isBetween(1, 20);
        assertThat(workspace.jobs().counts(other).of(TaskState.QUEUED)).isOne();
    }

    @Test
    void anInterruptBeforeTheStartLetsNoTaskStart() {
        long job = store(workspace);
        loop.stoppingTasksAs(StopReason.HANDED_BACK).interrupt();

        assertThat(run(AgentLoop::isDrained)).isEqualTo(new AgentLoop.Exit(0, false));
        assertThat(workspace.jobs().counts(job).of(TaskState.QUEUED)).isOne();
    }

    @ParameterizedTest
    @CsvSource({"HANDED_BACK, QUEUED", "CANCELLED, CANCELLED"})
    void anInterruptEndsTheTasksWithTermAndTheGivenReason(StopReason reason, TaskState state) {
        long job = storeTask("trap 'touch warned; exit 1' TERM");

        loop.stoppingTasksAs(reason);
        run(agent -> interruptOnceStarted() && AgentLoop.isDrained(agent));

        assertThat(root.resolve("warned")).exists();
        assertThat(workspace.jobs().counts(job).of(state)).isOne();
    }

    @Test
    void aSecondInterruptKillsWhatIgnoresTerm() {
        storeTask("trap 'touch warned' TERM");

        loop.stoppingTasksAs(StopReason.CANCELLED);
        AtomicInteger stepsInGrace = new AtomicInteger();
        run(agent -> {
            if (Files.exists(root.resolve("warned"))) {
                stepsInGrace.incrementAndGet();
                if (!loop.isInterruptedTwice()) {
                    loop.interrupt();
                }
            }
            return interruptOnceStarted() && AgentLoop.isDrained(agent);
        });

        // The grace time is 30 s, with a step at least each second.
        assertThat(stepsInGrace.get()).isBetween(1, 25);
    }

    @Test
    void withoutAStopReasonTasksRunOnAndTheNextAgentAdoptsThem() {
        long job = storeTask("trap 'touch warned' TERM");

        AgentLoop.Exit exit = run(_ -> interruptOnceStarted());
        assertThat(exit.running()).isOne();
        assertThat(root.resolve("warned")).doesNotExist();

        assertThat(root.resolve("go").toFile().mkdir()).isTrue();
        loop = new AgentLoop(workspace);
        run(_ -> workspace.jobs().get(job).isFinished());
        assertThat(workspace.jobs().counts(job).allSucceeded()).isTrue();
    }

    @Test
    void aSourceThatCannotBeOpenedIsTheCallersError() {
        assertThatThrownBy(() -> loop.runUntil(
                        _ -> true,
                        () -> {
                            throw new StorageException("no queue");
                        },
                        workspace::note))
                .hasMessage("no queue");

        long job = store(workspace);
        run(_ -> workspace.jobs().get(job).isFinished());
        assertThat(workspace.jobs().counts(job).allSucceeded()).isTrue();
    }

    private AgentLoop.Exit run(Predicate<Agent> done) {
        return loop.runUntil(done, () -> workspace.source(_ -> true), workspace::note);
    }

    /** Says whether the interrupt has been sent. */
    private boolean interruptOnceStarted() {
        if (!loop.isInterrupted() && Files.exists(root.resolve("started"))) {
            loop.interrupt();
        }
        return loop.isInterrupted();
    }

    /** Stores a task that sets a trap, and then waits for the file go. */
    private long storeTask(String trap) {
        return store(workspace, "cd " + root + "; " + trap + "; touch started; until [ -e go ]; do sleep 0.05; done");
    }
}

package dev.stoker.service.daemon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stoker.os.ByteLocks;
import dev.stoker.service.WorkspaceFixture;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Home;
import dev.stoker.service.home.Workspace;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class BackgroundAgentTest extends WorkspaceFixture {
    private final List<Thread> agents = new ArrayList<>();

    @Test
    void anAgentThatLeavesTheMomentItIsIdleMissesNoSubmission() {
        try (Workspace workspace = workspace()) {
            for (int i = 0; i < 60; i++) {
                long job = store(workspace);
                startUnlessRunning(workspace);
                await().pollInSameThread()
                        .pollDelay(Duration.ZERO)
                        .pollInterval(Duration.ofMillis(1))
                        .atMost(Duration.ofMinutes(1))
                        .until(() -> workspace.jobs().get(job).isFinished());
                assertThat(workspace.jobs().counts(job).allSucceeded()).isTrue();
            }
            awaitAgents();
            assertThat(new AgentControl(workspace).isRunning()).isFalse();
        }
    }

    @Test
    void anAgentStartedByHandStaysThoughIdle() {
        try (Workspace workspace = workspace()) {
            setMode(workspace, AgentSettings.Mode.BY_HAND);
            startUnlessRunning(workspace);
            for (int i = 0; i < 3; i++) {
                long job = store(workspace);
                await().pollInSameThread()
                        .atMost(Duration.ofMinutes(1))
                        .until(() -> workspace.jobs().get(job).isFinished());
            }
            assertThat(notes).noneMatch(note -> note.contains("left"));

            setMode(workspace, AgentSettings.Mode.AUTOMATIC);
            awaitAgents();
            assertThat(notes).anyMatch(note -> note.contains("left"));
        }
    }

    private static void setMode(Workspace workspace, AgentSettings.Mode mode) {
        workspace.queue().request(() -> {
            AgentSettings.DEFAULT.in(mode).store(workspace.queue());
            return true;
        });
    }

    /** What a submitter does, with a thread for the process and no idle time. */
    private void startUnlessRunning(Workspace workspace) {
        ByteLocks lock = workspace.home().prepare().openLocks();
        if (!lock.tryLock(Home.AGENT_LOCK)) {
            lock.close();
            return;
        }
        agents.add(Thread.ofPlatform().daemon().start(() -> {
            try (Workspace own = workspace.sibling()) {
                new BackgroundAgent(own, lock, 0).serve();
            }
        }));
    }

    private void awaitAgents() {
        await().atMost(Duration.ofMinutes(1)).until(() -> agents.stream().noneMatch(Thread::isAlive));
    }
}

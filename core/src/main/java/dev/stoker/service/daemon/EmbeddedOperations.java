package dev.stoker.service.daemon;

import dev.stoker.agent.Recovery;
import dev.stoker.model.Attempt;
import dev.stoker.model.Job;
import dev.stoker.model.StorageException;
import dev.stoker.os.ByteLocks;
import dev.stoker.os.Disk;
import dev.stoker.os.FileBell;
import dev.stoker.os.Handover;
import dev.stoker.os.OsPaths;
import dev.stoker.service.home.AgentLoop;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Home;
import dev.stoker.service.home.Notifier;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.Source;
import dev.stoker.source.sqlite.EmbeddedSource;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The embedded queue: a job has one agent, on this machine, and a lock tells whether that lives. */
final class EmbeddedOperations implements QueueOperations {
    private final Workspace workspace;

    EmbeddedOperations(Workspace workspace) {
        this.workspace = workspace;
    }

    /** If the disk is full, a later command stores them. */
    @Override
    public void settle() {
        // The lock is taken only when there is a result to store, since whoever holds it looks like the job's agent.
        Set<Long> unserved = running()
                .filter(attempt -> !workspace.isServed(attempt.task().job()) && Recovery.hasEnded(attempt))
                .map(attempt -> attempt.task().job())
                .collect(Collectors.toSet());
        if (unserved.isEmpty()) {
            if (!workspace.jobs().toNotify().isEmpty() && !new AgentControl(workspace).isRunning()) {
                Notifier.runDue(workspace);
            }
            return;
        }
        Handover.decline();
        Home home = workspace.home();
        try (ByteLocks borrowed = home.openLocks()) {
            Recovery.settle(
                    new EmbeddedSource(workspace.queue(), job -> unserved.contains(job.id()), borrowed),
                    home.journals());
        } catch (StorageException e) {
            workspace.noteOnce("the results of ended tasks cannot be stored yet", String.valueOf(e.getMessage()));
        }
        FileBell.ring(home.queue().bell());
        Notifier.runDue(workspace);
    }

    @Override
    public Source backgroundSource(Supplier<AgentSettings> settings) {
        return workspace.source(job -> !job.foreground());
    }

    @Override
    public int backgroundTasks() {
        return (int) running()
                .filter(attempt -> !workspace.jobs().get(attempt.task().job()).foreground())
                .count();
    }

    @Override
    public boolean hasAgent(Job job) {
        return new AgentControl(workspace).isRunning();
    }

    @Override
    public void ensureAgent(Job job) {
        AgentControl agent = new AgentControl(workspace);
        agent.ensureAgent();
        agent.warnOfShortfalls(job);
    }

    @Override
    public Optional<String> revive() {
        return new AgentControl(workspace).revive()
                ? Optional.empty()
                : Optional.of("the agent was stopped; queued tasks wait for `stoker agent start`");
    }

    @Override
    public String whyUnattended(Job job) {
        return job.foreground()
                ? "its `stoker run` has gone; repeat that with --resume, or `stoker retry " + job.id() + "`"
                : "no agent is running; `stoker agent start` starts one";
    }

    @Override
    public Optional<String> standstill(Job job) {
        if (!job.foreground() && AgentSettings.stored(workspace.localQueue()).isHalted()) {
            return Optional.of("the agent is draining; `stoker agent start` takes that back");
        }
        Path home = workspace.home().directory();
        return Disk.freeBytes(home) < Source.LEAST_SPACE
                ? Optional.of("the disk that holds " + OsPaths.text(home) + " is full")
                : Optional.empty();
    }

    @Override
    public String reason(Job job) {
        return workspace.jobs().waiting(job.id());
    }

    @Override
    public boolean endUnattended(Job job) {
        long id = job.id();
        // A held lock does not prove that an agent runs: any verb holds it while it stores a result.
        BooleanSupplier done =
                () -> running().noneMatch(attempt -> attempt.task().job() == id && attempt.stop() != null)
                        || (workspace.isServed(id) && (job.foreground() || hasAgent(job)));
        if (done.getAsBoolean()) {
            return true;
        }
        try {
            return new AgentLoop(workspace).superviseWithoutStarting(workspace.source(other -> other.id() == id), done);
        } finally {
            workspace.locks().unlock(id);
        }
    }

    @Override
    public long pace() {
        return 50;
    }

    private Stream<Attempt> running() {
        return workspace.queue().tasks().running().stream();
    }
}

package dev.stoker.service;

import dev.stoker.agent.Agent;
import dev.stoker.agent.AgentListener;
import dev.stoker.agent.Allocator;
import dev.stoker.model.Job;
import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.ByteLocks;
import dev.stoker.os.Fd;
import dev.stoker.os.Machine;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.os.Signals;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;

/** The agent that serves every submitted job of a home, and the main class of its process. */
public final class BackgroundAgent implements AgentListener {
    static final long IDLE_TIME = 10 * Units.MINUTE;

    private static final long NOTIFY_INTERVAL = 10 * Units.SECOND;

    private final Workspace workspace;
    private final ByteLocks lock;
    private final long idleTime;
    private final Notifier notifier;
    private AgentSettings settings = AgentSettings.DEFAULT;
    private long busyAt = Machine.monotonicMillis();
    private Optional<Object> queueIdentity = Optional.empty();
    private long notifiedAt;
    private volatile boolean signalled;
    private volatile Runnable wake = () -> {};

    BackgroundAgent(Workspace workspace, ByteLocks lock, long idleTime) {
        this.workspace = workspace;
        this.lock = lock;
        this.idleTime = idleTime;
        notifier = new Notifier(workspace);
    }

    /** Its starter has taken the agent's lock, and hands it over as a descriptor. */
    public static void main(String[] arguments) {
        Consumer<String> log = BackgroundAgent::log;
        Home home =
                new Home(OsPaths.of(Objects.requireNonNull(Self.environment().get("STOKER_HOME"))));
        // The submitter's directory may be on a disk that someone wants to unmount.
        Self.leaveDirectory();
        try (Workspace workspace = new Workspace(home, Self.environment(), log)) {
            new BackgroundAgent(workspace, new ByteLocks(new Fd(Detached.HANDED_FD)), IDLE_TIME)
                    .leavingOnSignals()
                    .serve();
        } catch (StokerException e) {
            log.accept("the agent cannot go on: " + e.getMessage());
            System.exit(3);
        }
    }

    BackgroundAgent leavingOnSignals() {
        Signals.on(
                signal -> {
                    signalled = true;
                    wake.run();
                },
                "TERM",
                "INT",
                "HUP");
        return this;
    }

    static void log(String message) {
        System.err.println(Instant.now().toString().substring(0, 19) + "Z " + Text.printable(message));
    }

    void serve() {
        workspace.note("agent " + Self.pid() + " started");
        try (Allocator allocator = workspace.allocator();
                Agent agent = workspace.agent(workspace.kind().backgroundSource(() -> settings), allocator, this)) {
            wake = agent::wake;
            queueIdentity = workspace.home().queueIdentity();
            StrayJournals.discard(workspace);
            notifyDue();
            do {
                agent.runUntil(() -> obey(agent), () -> mustLeave(agent) || hasIdled(agent));
            } while (!signalled && staysForLateWork(agent));
            wake = () -> {};
            StrayJournals.discard(workspace);
            workspace.note(
                    "agent " + Self.pid() + " left, with " + Text.count(agent.running(), "task") + " running on");
        } finally {
            workspace.dismiss();
            lock.close();
        }
        notifier.finish(() -> signalled);
        if (hasLostQueue()) {
            handOver();
        }
    }

    @Override
    public void concluded(Job job) {
        notifyDue();
    }

    @Override
    public void notice(String message) {
        workspace.note(message);
    }

    private void notifyDue() {
        notifiedAt = Machine.monotonicMillis();
        notifier.startDue();
    }

    private void obey(Agent agent) {
        AgentSettings latest = AgentSettings.stored(workspace.localQueue());
        if (!latest.equals(settings)) {
            settings = latest;
            agent.useDevices(latest.devices(), latest.mostDevices());
        }
        agent.setStarting(!latest.isHalted() && !signalled);
        // A full disk, or the death of the process that ended a job, can leave its command unstarted.
        if (Machine.monotonicMillis() - notifiedAt > NOTIFY_INTERVAL) {
            notifyDue();
        }
    }

    /** No request could reach an agent that went on with a file that nobody else opens. */
    private boolean hasLostQueue() {
        return !queueIdentity.equals(workspace.home().queueIdentity());
    }

    /** Whoever made a new queue may have taken this agent for its own. */
    private void handOver() {
        workspace.note("the queue's file has been removed or replaced");
        if (workspace.home().queueIdentity().isPresent()) {
            try (Workspace fresh = workspace.sibling()) {
                fresh.kind().revive();
            }
        }
    }

    private boolean mustLeave(Agent agent) {
        return signalled
                || hasLostQueue()
                || settings.mode() == AgentSettings.Mode.STOPPED
                || (settings.mode() == AgentSettings.Mode.DRAINING && agent.running() == 0);
    }

    private boolean hasIdled(Agent agent) {
        long now = Machine.monotonicMillis();
        busyAt = agent.isIdle() && settings.mode() == AgentSettings.Mode.AUTOMATIC ? busyAt : now;
        return now - busyAt >= idleTime;
    }

    /** Whoever found the lock held has stored its job or its settings by now; a later one starts an agent itself. */
    private boolean staysForLateWork(Agent agent) {
        lock.unlock(Home.AGENT_LOCK);
        obey(agent);
        boolean stays = !mustLeave(agent)
                && (settings.mode() == AgentSettings.Mode.BY_HAND || agent.hasNews() || !agent.isIdle())
                && lock.tryLock(Home.AGENT_LOCK);
        if (stays) {
            AgentControl.record(lock, Self.pid());
            busyAt = Machine.monotonicMillis();
        }
        return stays;
    }
}

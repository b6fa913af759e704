package dev.stoker.service.daemon;

import dev.stoker.agent.Agent;
import dev.stoker.agent.AgentListener;
import dev.stoker.model.Job;
import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.ByteLocks;
import dev.stoker.os.Fd;
import dev.stoker.os.Moment;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.os.Signals;
import dev.stoker.service.home.AgentLoop;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Detached;
import dev.stoker.service.home.Home;
import dev.stoker.service.home.Notifier;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.Source;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/** The agent that serves every submitted job of a home, and the main class of its process. */
public final class BackgroundAgent implements AgentListener {
    static final long IDLE_TIME = 10 * Units.MINUTE;

    private static final long NOTIFY_INTERVAL = 10 * Units.SECOND;

    private static volatile Class<?> mainClass = BackgroundAgent.class;
    private static volatile Function<Workspace, Service> opener = _ -> () -> {};

    private final Workspace workspace;
    private final ByteLocks lock;
    private final long idleTime;
    private final Notifier notifier;
    private final AgentLoop loop;
    private AgentSettings settings = AgentSettings.DEFAULT;
    private Moment busyAt = Moment.now();
    private Optional<Object> queueIdentity = Optional.empty();
    private Moment notifiedAt = Moment.LONG_AGO;

    /** Something that runs beside the agent's loop, on threads of its own. */
    public interface Service extends AutoCloseable {
        @Override
        void close();
    }

    BackgroundAgent(Workspace workspace, ByteLocks lock, long idleTime) {
        this.workspace = workspace;
        this.lock = lock;
        this.idleTime = idleTime;
        notifier = new Notifier(workspace);
        loop = new AgentLoop(workspace).beforeEachStep(this::obey);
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

    /** Gives this process's agent a service. Agents that it starts run {@code main}, which must do the same. */
    public static void extend(Class<?> main, Function<Workspace, Service> service) {
        mainClass = main;
        opener = service;
    }

    static Class<?> mainClass() {
        return mainClass;
    }

    BackgroundAgent leavingOnSignals() {
        Signals.on(_ -> loop.interrupt(), "TERM", "INT", "HUP");
        return this;
    }

    static void log(String message) {
        System.err.println(Instant.now().toString().substring(0, 19) + "Z " + Text.printable(message));
    }

    void serve() {
        workspace.note("agent " + Self.pid() + " started");
        try (Service _ = opener.apply(workspace)) {
            int running = loop.runUntil(this::isDone, this::openQueue, this).running();
            StrayJournals.discard(workspace);
            workspace.note("agent " + Self.pid() + " left, with " + Text.count(running, "task") + " running on");
        } finally {
            lock.close();
        }
        notifier.finish(loop::isInterrupted);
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

    private Source openQueue() {
        Source source = QueueOperations.of(workspace).backgroundSource(() -> settings);
        queueIdentity = workspace.home().queueIdentity();
        StrayJournals.discard(workspace);
        notifyDue();
        return source;
    }

    private boolean isDone(Agent agent) {
        return (mustLeave(agent) || hasIdled(agent)) && (loop.isInterrupted() || !staysForLateWork(agent));
    }

    private void notifyDue() {
        notifiedAt = Moment.now();
        notifier.startDue();
    }

    private void obey(Agent agent) {
        AgentSettings latest = AgentSettings.stored(workspace.localQueue());
        if (!latest.equals(settings)) {
            settings = latest;
            agent.useDevices(latest.devices(), latest.mostDevices());
        }
        agent.setStarting(!latest.isHalted() && !loop.isInterrupted());
        notifier.collect();
        // A full disk, or the death of the process that ended a job, can leave its --notify command due.
        if (notifiedAt.age() > NOTIFY_INTERVAL) {
            notifyDue();
        }
    }

    /** Whether the queue's file was removed or replaced. Requests then go to a file that this agent does not read. */
    private boolean hasLostQueue() {
        return !queueIdentity.equals(workspace.home().queueIdentity());
    }

    /** The process that made the new queue may have seen this agent running and started none, so one is started now. */
    private void handOver() {
        workspace.note("the queue's file has been removed or replaced");
        if (workspace.home().queueIdentity().isPresent()) {
            try (Workspace fresh = workspace.sibling()) {
                QueueOperations.of(fresh).revive();
            }
        }
    }

    private boolean mustLeave(Agent agent) {
        return loop.isInterrupted()
                || hasLostQueue()
                || settings.mode() == AgentSettings.Mode.STOPPED
                || (settings.mode() == AgentSettings.Mode.DRAINING && agent.running() == 0);
    }

    private boolean hasIdled(Agent agent) {
        Moment now = Moment.now();
        busyAt = agent.isIdle() && settings.mode() == AgentSettings.Mode.AUTOMATIC ? busyAt : now;
        return now.since(busyAt) >= idleTime;
    }

    /**
     * Releases the lock, and then looks for work once more. A submitter that saw the lock held has stored its job by
     * then, and a later one starts an agent itself.
     */
    private boolean staysForLateWork(Agent agent) {
        lock.unlock(Home.AGENT_LOCK);
        obey(agent);
        boolean stays = !mustLeave(agent)
                && (settings.mode() == AgentSettings.Mode.BY_HAND || agent.hasNews() || !agent.isIdle())
                && lock.tryLock(Home.AGENT_LOCK);
        if (stays) {
            AgentControl.record(lock, Self.pid());
            busyAt = Moment.now();
        }
        return stays;
    }
}

package dev.stoker.service.pool;

import dev.stoker.agent.Agent;
import dev.stoker.agent.AgentListener;
import dev.stoker.json.Json;
import dev.stoker.model.Job;
import dev.stoker.model.StopReason;
import dev.stoker.model.StorageException;
import dev.stoker.model.Task;
import dev.stoker.model.Units;
import dev.stoker.os.Moment;
import dev.stoker.os.Poll;
import dev.stoker.os.Signals;
import dev.stoker.pool.AllocationDeadlines;
import dev.stoker.pool.AllocationLog;
import dev.stoker.pool.BatchSystem;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.pool.provider.Providers;
import dev.stoker.service.home.AgentLoop;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.site.PoolRequest;
import dev.stoker.source.Source;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The agent that a pool starts in an allocation. It keeps to the allocation's time limit, and hands tasks back on a signal. */
final class PoolAgent implements AgentListener {
    /** The pause before a batch system that did not answer is asked again. */
    static final long ASKING_INTERVAL = 10 * Units.SECOND;

    final Workspace workspace;
    final AllocationLog allocationLog;
    final int number;
    final Json order;
    final PoolRequest.AgentLifetime lifetime;
    final ProviderConfig config;
    final AgentLoop loop;
    private final Moment startedAt = Moment.now();
    private Moment busyAt = startedAt;
    private Consumer<Task> onEnding = _ -> {};
    private int started;
    private volatile @Nullable AllocationDeadlines deadlines;

    /** What differs between a directory and a queue. */
    interface Assignment {
        Source open();

        /** Called before each step. */
        default void steer(Agent agent) {}

        void ended(Task task);

        /** Asked after each step, unless the agent was told to leave. */
        boolean mayLeave(Agent agent, Moment now);
    }

    private PoolAgent(Workspace workspace, AllocationLog allocationLog, int number) {
        this.workspace = workspace;
        this.allocationLog = allocationLog;
        this.number = number;
        order = allocationLog.order(number);
        lifetime = PoolRequest.AgentLifetime.of(order.object("stay"));
        config = Providers.read(order.object("site"));
        loop = new AgentLoop(workspace).stoppingTasksAs(StopReason.HANDED_BACK);
    }

    /** Nothing if the pool has withdrawn the allocation. */
    static Optional<PoolAgent> arrive(Workspace workspace, AllocationLog allocationLog, int number) {
        return allocationLog.arrive(number)
                ? Optional.of(new PoolAgent(workspace, allocationLog, number))
                : Optional.empty();
    }

    /** Runs tasks until the assignment lets it leave, or one of the signals comes. */
    void work(Assignment assignment, String... signals) {
        Signals.on(_ -> loop.interrupt(), signals);
        onEnding = assignment::ended;
        loop.beforeEachStep(agent -> {
            assignment.steer(agent);
            enforceTimeLimit(agent);
        });
        loop.runUntil(agent -> isDone(agent, assignment), assignment::open, this);
    }

    void report(AllocationLog.Event event, String detail) {
        allocationLog.note(number, event, detail);
    }

    /** Asks the batch system, if there is one. If it does not answer now, it is asked again in the background. */
    void learnTimeLimit(long grace) {
        BatchSystem batch = config.batchSystem(workspace.environment()).orElse(null);
        if (batch != null && !ask(batch, grace)) {
            notice(batch.title() + " does not say when this allocation ends; going on, and asking again");
            Thread.ofPlatform().daemon().start(() -> {
                do {
                    Poll.pause(ASKING_INTERVAL);
                } while (!ask(batch, grace));
            });
        }
    }

    Optional<AllocationDeadlines> deadlines() {
        return Optional.ofNullable(deadlines);
    }

    long elapsed() {
        return startedAt.age();
    }

    /** Whether tasks must end now. */
    boolean isTimeUp() {
        return deadlines().filter(known -> elapsed() >= known.warnAt()).isPresent();
    }

    int tasksStarted() {
        return started;
    }

    void markBusy(Moment now) {
        busyAt = now;
    }

    boolean hasIdled(long millis, Moment now) {
        return now.isAfter(busyAt) && now.since(busyAt) >= millis;
    }

    @Override
    public void started(Job job, Task task) {
        started++;
    }

    @Override
    public void ended(Job job, Task task) {
        onEnding.accept(task);
    }

    @Override
    public void notice(String message) {
        workspace.note(message);
    }

    private boolean isDone(Agent agent, Assignment assignment) {
        Moment now = Moment.now();
        busyAt = agent.running() > 0 ? now : busyAt;
        return loop.isInterrupted() ? AgentLoop.isDrained(agent) : assignment.mayLeave(agent, now);
    }

    private void enforceTimeLimit(Agent agent) {
        if (isTimeUp()) {
            agent.stopAll(StopReason.OUT_OF_TIME);
        }
        if (deadlines().filter(known -> elapsed() >= known.killAt()).isPresent()) {
            agent.killAll();
        }
    }

    private boolean ask(BatchSystem batch, long grace) {
        try {
            batch.timeLeft().ifPresent(left -> deadlines = new AllocationDeadlines(left + elapsed(), grace));
            return true;
        } catch (StorageException e) {
            return false;
        }
    }
}

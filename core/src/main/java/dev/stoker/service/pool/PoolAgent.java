package dev.stoker.service.pool;

import dev.stoker.agent.Agent;
import dev.stoker.agent.AgentListener;
import dev.stoker.json.Json;
import dev.stoker.model.Job;
import dev.stoker.model.Limits;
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
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The agent that a pool starts in an allocation. It keeps to the allocation's time limit, and hands tasks back on a signal. */
final class PoolAgent implements AgentListener {
    /** The pause before a batch system that did not answer is asked again. */
    private static final long ASKING_INTERVAL = 10 * Units.SECOND;

    /** How often an idle agent checks whether the other nodes of its allocation still work. */
    private static final long NODES_INTERVAL = 5 * Units.SECOND;

    final Workspace workspace;
    final AllocationLog allocationLog;
    final int number;
    final Json order;
    final PoolRequest.AgentLifetime lifetime;
    final ProviderConfig config;
    final AgentLoop loop;

    /** How many nodes the allocation has, each with an agent. */
    final int nodes;

    private final Moment startedAt = Moment.now();
    private Moment busyAt = startedAt;
    private Moment nodesCheckedAt = startedAt;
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
        nodes = config.batchSystem(workspace.environment())
                .map(BatchSystem::nodes)
                .orElse(1);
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
        // One TERM may arrive by several ways, and a second interrupt would kill the tasks before their grace is over.
        AtomicBoolean signalled = new AtomicBoolean();
        Signals.on(
                _ -> {
                    if (!signalled.getAndSet(true)) {
                        loop.interrupt();
                    }
                },
                signals);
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

    /** Tells the pool how many tasks this agent can run at once. False if it came too late, and must leave. */
    boolean reportUp(int slots) {
        boolean inTime = allocationLog.reportUp(number, Math.clamp((long) slots * nodes, 1, Limits.TASKS));
        if (!inTime) {
            notice("leaving, as the pool has given up waiting for this agent");
        }
        return inTime;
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

    boolean wasGrantedNoGpu() {
        return "".equals(workspace.environment().get("CUDA_VISIBLE_DEVICES"));
    }

    /** Why it runs no task that needs a GPU, with the way out. */
    String noGpu() {
        return "it has no GPU; " + config.adviceWithoutGpu() + ", or give -g 0";
    }

    int tasksStarted() {
        return started;
    }

    void markBusy(Moment now) {
        busyAt = now;
    }

    /** An allocation keeps all its nodes until its last agent exits, so an agent stays for new work while another is busy. */
    boolean hasIdled(long millis, Moment now, BooleanSupplier otherNodeIsBusy) {
        if (!now.isAfter(busyAt)) {
            return false;
        }
        boolean idle = now.since(busyAt) >= millis;
        if (nodes > 1 && (idle || now.since(nodesCheckedAt) >= NODES_INTERVAL)) {
            nodesCheckedAt = now;
            if (otherNodeIsBusy.getAsBoolean()) {
                busyAt = now.plus(NODES_INTERVAL);
                return false;
            }
        }
        return idle;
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

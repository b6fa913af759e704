package dev.stoker.service;

import dev.stoker.agent.Agent;
import dev.stoker.agent.AgentListener;
import dev.stoker.agent.Allocator;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Job;
import dev.stoker.model.StopReason;
import dev.stoker.source.Source;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Opens an agent, runs its loop and closes it. Other threads may wake or interrupt it, even before it runs. */
final class AgentLoop {
    private final Workspace workspace;
    private final AtomicInteger interrupts = new AtomicInteger();
    private volatile Runnable wake = () -> {};
    private Consumer<Agent> steer = _ -> {};
    private @Nullable Job job;
    private @Nullable DeviceChoice devices;
    private @Nullable StopReason stopReason;

    /** How the agent left: with how many tasks still running, and whether it had results that it could not store. */
    record Exit(int running, boolean stuck) {}

    AgentLoop(Workspace workspace) {
        this.workspace = workspace;
    }

    /** Takes devices as the policy of this job says. */
    AgentLoop forJob(Job only) {
        job = only;
        return this;
    }

    AgentLoop onDevices(DeviceChoice choice) {
        devices = choice;
        return this;
    }

    /** Makes the first interrupt end the tasks with their grace time, and the second kill them. Otherwise they run on. */
    AgentLoop stoppingTasksAs(StopReason reason) {
        stopReason = reason;
        return this;
    }

    AgentLoop beforeEachStep(Consumer<Agent> action) {
        steer = action;
        return this;
    }

    /** Asks {@code done} after each step. The agent sleeps between events, for a second at most. */
    Exit runUntil(Predicate<Agent> done, Supplier<Source> source, AgentListener listener) {
        try (Allocator allocator = job == null ? workspace.allocator() : workspace.allocator(job);
                Agent agent = workspace.agent(source.get(), allocator, listener)) {
            wake = agent::wake;
            if (devices != null) {
                agent.useDevices(devices, AgentSettings.NO_CAP);
            }
            agent.runUntil(() -> prepare(agent), () -> done.test(agent));
            return new Exit(agent.running(), agent.isStuck());
        } finally {
            wake = () -> {};
            workspace.dismiss();
        }
    }

    void wake() {
        wake.run();
    }

    void interrupt() {
        interrupts.incrementAndGet();
        wake();
    }

    boolean isInterrupted() {
        return interrupts.get() > 0;
    }

    boolean isInterruptedTwice() {
        return interrupts.get() > 1;
    }

    /** Whether every task has ended, even if some results cannot be stored. */
    static boolean isDrained(Agent agent) {
        return agent.running() == 0 || agent.isStuck();
    }

    private void prepare(Agent agent) {
        if (stopReason != null && isInterrupted()) {
            agent.stopAll(stopReason);
            if (isInterruptedTwice()) {
                agent.killAll();
            }
        }
        steer.accept(agent);
    }
}

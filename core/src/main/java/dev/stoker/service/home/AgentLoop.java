package dev.stoker.service.home;

import dev.stoker.agent.Agent;
import dev.stoker.agent.AgentListener;
import dev.stoker.agent.Allocator;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Job;
import dev.stoker.model.StopReason;
import dev.stoker.source.Source;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Opens an agent, runs its loop and closes it. Other threads may wake or interrupt it, even before it runs. */
public final class AgentLoop {
    private final Workspace workspace;
    private final AtomicInteger interrupts = new AtomicInteger();
    private volatile Runnable wake = () -> {};
    private Consumer<Agent> steer = _ -> {};
    private @Nullable Job job;
    private @Nullable DeviceChoice devices;
    private @Nullable StopReason stopReason;

    /** How the agent left: with how many tasks still running, and whether it had results that it could not store. */
    public record Exit(int running, boolean stuck) {}

    public AgentLoop(Workspace workspace) {
        this.workspace = workspace;
    }

    /** Takes devices as the policy of this job says. */
    public AgentLoop forJob(Job only) {
        job = only;
        return this;
    }

    public AgentLoop onDevices(DeviceChoice choice) {
        devices = choice;
        return this;
    }

    /** Makes the first interrupt end the tasks with their grace time, and the second kill them. Otherwise they run on. */
    public AgentLoop stoppingTasksAs(StopReason reason) {
        stopReason = reason;
        return this;
    }

    public AgentLoop beforeEachStep(Consumer<Agent> action) {
        steer = action;
        return this;
    }

    /** Asks {@code done} after each step. The agent sleeps between events, for a second at most. */
    public Exit runUntil(Predicate<Agent> done, Supplier<Source> source, AgentListener listener) {
        try (Allocator allocator = job == null ? workspace.allocator() : workspace.allocator(job);
                Agent agent = new Agent(
                        source.get(),
                        allocator,
                        workspace.home().journals(),
                        workspace.home().queue().bell(),
                        listener)) {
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

    /** Follows the tasks that run and starts none, until {@code done}. False if their results cannot be stored. */
    public boolean superviseWithoutStarting(Source source, BooleanSupplier done) {
        return !beforeEachStep(agent -> agent.setStarting(false))
                .runUntil(agent -> agent.isStuck() || done.getAsBoolean(), () -> source, workspace::note)
                .stuck();
    }

    public void wake() {
        wake.run();
    }

    public void interrupt() {
        interrupts.incrementAndGet();
        wake();
    }

    public boolean isInterrupted() {
        return interrupts.get() > 0;
    }

    public boolean isInterruptedTwice() {
        return interrupts.get() > 1;
    }

    /** Whether every task has ended, even if some results cannot be stored. */
    public static boolean isDrained(Agent agent) {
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

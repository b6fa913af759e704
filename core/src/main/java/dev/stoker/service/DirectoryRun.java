package dev.stoker.service;

import dev.stoker.agent.Agent;
import dev.stoker.agent.AgentListener;
import dev.stoker.agent.Allocator;
import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.StopReason;
import dev.stoker.source.directory.DirectorySource;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** This machine's part in a job that lives in a directory. It stays until the whole job is settled. */
public final class DirectoryRun implements Foreground {
    private final Workspace workspace;
    private final Job job;
    private final Admission admission;
    private final DirectorySource source;
    private final Consumer<Counts> whenSettled;
    private final Interrupts interrupts = new Interrupts();

    DirectoryRun(
            Workspace workspace, Job job, Admission admission, DirectorySource source, Consumer<Counts> whenSettled) {
        this.workspace = workspace;
        this.job = job;
        this.admission = admission;
        this.source = source;
        this.whenSettled = whenSettled;
    }

    @Override
    public Job job() {
        return job;
    }

    @Override
    public Admission admission() {
        return admission;
    }

    @Override
    public void execute(AgentListener listener) {
        execute(listener, own -> {}, own -> false);
    }

    boolean isInterrupted() {
        return interrupts.any();
    }

    /** {@code steer} is called before each step of the agent, and {@code mayLeave} after it. */
    void execute(AgentListener listener, Consumer<Agent> steer, Predicate<Agent> mayLeave) {
        try (Allocator allocator = workspace.allocator(job);
                Agent own = new Agent(
                        source,
                        allocator,
                        workspace.home().journals(),
                        workspace.home().queue().bell(),
                        listener)) {
            interrupts.direct(own);
            own.runUntil(
                    () -> {
                        interrupts.obey(own, StopReason.HANDED_BACK);
                        steer.accept(own);
                    },
                    () -> source.isOver()
                            || mayLeave.test(own)
                            || (interrupts.any() && (own.running() == 0 || own.isStuck())));
        }
        if (source.isOver()) {
            whenSettled.accept(source.counts());
        }
    }

    /** Only this machine leaves, and its tasks go back to the others. */
    @Override
    public void interrupt() {
        interrupts.add();
    }

    @Override
    public Counts counts(Workspace reader) {
        return source.counts();
    }

    @Override
    public void close() {
        source.close();
    }
}

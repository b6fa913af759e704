package dev.stoker.service.run;

import dev.stoker.agent.AgentListener;
import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.StopReason;
import dev.stoker.service.admission.Admission;
import dev.stoker.service.home.AgentLoop;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.directory.DirectorySource;
import java.util.function.Consumer;

/** This machine's part in a job that lives in a directory. It stays until the whole job is settled. */
public final class DirectoryRun implements Foreground {

    private final Job job;
    private final Admission admission;
    private final DirectorySource source;
    private final Consumer<Counts> whenSettled;
    private final AgentLoop loop;

    public DirectoryRun(
            Workspace workspace, Job job, Admission admission, DirectorySource source, Consumer<Counts> whenSettled) {
        loop = new AgentLoop(workspace).forJob(job).stoppingTasksAs(StopReason.HANDED_BACK);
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
        loop.runUntil(
                own -> source.isOver() || (loop.isInterrupted() && AgentLoop.isDrained(own)), () -> source, listener);
        concludeIfSettled();
    }

    public DirectorySource source() {
        return source;
    }

    public void concludeIfSettled() {
        if (source.isOver()) {
            whenSettled.accept(source.counts());
        }
    }

    /** Only this machine leaves, and its tasks go back to the others. */
    @Override
    public void interrupt() {
        loop.interrupt();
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

package dev.stoker.service.run;

import dev.stoker.agent.AgentListener;
import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.StopReason;
import dev.stoker.model.StorageException;
import dev.stoker.service.home.AgentLoop;
import dev.stoker.service.home.Notifier;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.submit.JobRequest;
import dev.stoker.service.submit.StreamFeeder;
import dev.stoker.service.submit.Submission;
import org.jspecify.annotations.Nullable;

/** {@code stoker run} on a queue: a submission, and an agent in the same process that serves that job alone. */
public abstract sealed class Run implements Foreground permits EmbeddedRun, LabRun {
    final Workspace workspace;
    final Submission submission;
    final Job job;
    final AgentLoop loop;
    private @Nullable StreamFeeder feeder;
    private boolean cancelled;

    Run(Workspace workspace, Submission submission) {
        this.workspace = workspace;
        this.submission = submission;
        job = submission.job();
        loop = new AgentLoop(workspace).stoppingTasksAs(StopReason.CANCELLED);
    }

    /**
     * Checks and stores the job. Nothing runs yet.
     *
     * @param everyLog whether listeners will read the log of each task, and not only of those that failed
     */
    public static Run of(Workspace workspace, JobRequest request, boolean everyLog) {
        return workspace.isLab() ? LabRun.store(workspace, request, everyLog) : new EmbeddedRun(workspace, request);
    }

    @Override
    public final Job job() {
        return job;
    }

    @Override
    public final void execute(AgentListener listener) {
        feeder = StreamFeeder.start(workspace, submission);
        serve(listener);
        Notifier.runDue(workspace);
    }

    @Override
    public final void interrupt() {
        loop.interrupt();
    }

    @Override
    public final Counts counts(Workspace reader) {
        return reader.jobs().counts(job.id());
    }

    @Override
    public final boolean isIncomplete() {
        return feeder != null && feeder.isBroken();
    }

    @Override
    public final void close() {
        submission.close();
    }

    /** Runs the agent, which must call {@link #cancelIfInterrupted} before each step. */
    abstract void serve(AgentListener listener);

    final boolean isCancelled() {
        return cancelled;
    }

    /** Returns false while the queue cannot store the cancellation. */
    final boolean cancelIfInterrupted() {
        if (loop.isInterrupted() && !cancelled) {
            try {
                workspace.queue().cancel(job.id());
                cancelled = true;
            } catch (StorageException e) {
                return false;
            }
        }
        return true;
    }
}

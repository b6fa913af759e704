package dev.stoker.service.run;

import dev.stoker.agent.Agent;
import dev.stoker.agent.AgentListener;
import dev.stoker.model.Job;
import dev.stoker.model.StorageException;
import dev.stoker.model.TaskState;
import dev.stoker.os.FileBell;
import dev.stoker.os.Moment;
import dev.stoker.service.admission.Admission;
import dev.stoker.service.daemon.AgentControl;
import dev.stoker.service.daemon.QueueOperations;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.submit.JobRequest;
import dev.stoker.service.submit.Submission;
import java.util.List;

/** A run on the embedded queue, whose agent is the job's only one. */
public final class EmbeddedRun extends Run {
    private Moment reviveAt = Moment.LONG_AGO;
    private boolean givenUp;

    public EmbeddedRun(Workspace workspace, JobRequest request) {
        super(workspace, Submission.store(workspace, request, Submission.Mode.FOREGROUND));
    }

    @Override
    public Admission admission() {
        return submission.admission();
    }

    @Override
    void serve(AgentListener listener) {
        loop.forJob(job).beforeEachStep(own -> {
            givenUp = !cancelIfInterrupted() && own.isStuck();
            reviveAgentOfAwaitedJobs();
        });
        loop.runUntil(this::isOver, () -> workspace.source(other -> other.id() == job.id()), listener);
        // Wakes whoever waits for this job.
        FileBell.ring(workspace.home().queue().bell());
    }

    /** The jobs that this one comes after may have lost their agent. */
    private void reviveAgentOfAwaitedJobs() {
        if (!reviveAt.hasCome()) {
            return;
        }
        List<Long> awaited = workspace.jobs().upstream(job.id());
        reviveAt = awaited.isEmpty() ? Moment.NEVER : Moment.in(QueueOperations.REVIVAL_INTERVAL);
        try {
            if (awaited.stream()
                    .anyMatch(parent -> !workspace.jobs().get(parent).foreground())) {
                new AgentControl(workspace).revive();
            }
        } catch (StorageException e) {
            // It is tried again shortly.
        }
    }

    private boolean isOver(Agent own) {
        if (givenUp || (loop.isInterrupted() && own.isStuck())) {
            return true;
        }
        // Tasks that were added or retried after the interrupt keep the job from ending, and this agent starts none.
        return own.running() == 0
                && (workspace.jobs().find(job.id()).map(Job::isFinished).orElse(true)
                        || (isCancelled() && counts(workspace).of(TaskState.RUNNING) == 0));
    }
}

package dev.stoker.service;

import dev.stoker.agent.Agent;
import dev.stoker.agent.AgentListener;
import dev.stoker.agent.Allocator;
import dev.stoker.model.Job;
import dev.stoker.model.StorageException;
import dev.stoker.os.FileBell;
import dev.stoker.os.Machine;
import java.util.List;

/** A run on the embedded queue, whose agent is the job's only one. */
final class EmbeddedRun extends Run {
    private long attendAt = Long.MIN_VALUE;
    private boolean givenUp;

    EmbeddedRun(Workspace workspace, JobRequest request) {
        super(workspace, Submission.store(workspace, request, true));
    }

    @Override
    public Admission admission() {
        return submission.admission();
    }

    @Override
    void serve(AgentListener listener) {
        try (Allocator allocator = workspace.allocator(job);
                Agent own = workspace.agent(candidate -> candidate.id() == job.id(), allocator, listener)) {
            interrupts.direct(own);
            own.runUntil(
                    () -> {
                        givenUp = !obey(own) && own.isStuck();
                        attendToAwaitedJobs();
                    },
                    () -> isOver(own));
        }
        // Wakes whoever waits for this job.
        FileBell.ring(workspace.home().queue().bell());
    }

    /** The jobs that this one comes after may have lost their agent. */
    private void attendToAwaitedJobs() {
        if (Machine.monotonicMillis() < attendAt) {
            return;
        }
        List<Long> awaited = workspace.jobs().awaited(job.id());
        attendAt = awaited.isEmpty() ? Long.MAX_VALUE : Machine.monotonicMillis() + QueueKind.REVIVAL_INTERVAL;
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
        if (givenUp || (interrupts.any() && own.isStuck())) {
            return true;
        }
        return own.running() == 0
                && workspace.jobs().find(job.id()).map(Job::isFinished).orElse(true);
    }
}

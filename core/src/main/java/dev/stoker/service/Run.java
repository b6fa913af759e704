package dev.stoker.service;

import dev.stoker.agent.Agent;
import dev.stoker.agent.AgentListener;
import dev.stoker.agent.Allocator;
import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.StopReason;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.os.FileBell;
import dev.stoker.os.Machine;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code stoker run}: a submission plus an agent in the same process that serves that job alone. */
public final class Run implements Foreground {
    private final Workspace workspace;
    private final Submission submission;
    private final Job job;
    private final Interrupts interrupts = new Interrupts();
    private @Nullable StreamFeeder feeder;
    private long attendAt = Long.MIN_VALUE;
    private boolean cancelled;
    private boolean over;

    /** Checks and stores the job. Nothing runs yet. */
    public Run(Workspace workspace, JobRequest request) {
        this.workspace = workspace;
        submission = Submission.store(workspace, request, true);
        job = submission.job();
    }

    @Override
    public Job job() {
        return job;
    }

    @Override
    public Admission admission() {
        return submission.admission();
    }

    @Override
    public boolean isIncomplete() {
        return feeder != null && feeder.isBroken();
    }

    @Override
    public void interrupt() {
        interrupts.add();
    }

    @Override
    public void execute(AgentListener listener) {
        feeder = StreamFeeder.start(workspace, submission);
        try (Allocator allocator = workspace.allocator(job);
                Agent own = workspace.agent(candidate -> candidate.id() == job.id(), allocator, listener)) {
            interrupts.direct(own);
            own.runUntil(
                    () -> {
                        obey(own);
                        attendToAwaitedJobs();
                    },
                    () -> isOver(own));
        }
        // Wakes whoever waits for this job.
        FileBell.ring(workspace.home().queue().bell());
        Notifier.runDue(workspace);
    }

    @Override
    public void close() {
        submission.close();
    }

    @Override
    public Counts counts(Workspace reader) {
        return reader.jobs().counts(job.id());
    }

    private void obey(Agent own) {
        interrupts.obey(own, StopReason.CANCELLED);
        if (interrupts.any() && !cancelled) {
            try {
                workspace.queue().cancel(job.id());
                cancelled = true;
            } catch (StorageException e) {
                over = own.isStuck();
            }
        }
    }

    /** The jobs that this one comes after may have lost their agent. */
    private void attendToAwaitedJobs() {
        if (Machine.monotonicMillis() < attendAt) {
            return;
        }
        List<Long> awaited = workspace.jobs().awaited(job.id());
        attendAt = awaited.isEmpty() ? Long.MAX_VALUE : Machine.monotonicMillis() + 2 * Units.SECOND;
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
        if (over || (interrupts.any() && own.isStuck())) {
            return true;
        }
        return own.running() == 0
                && workspace.jobs().find(job.id()).map(Job::isFinished).orElse(true);
    }
}

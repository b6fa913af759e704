package dev.stoker.service.embed;

import dev.stoker.agent.AgentListener;
import dev.stoker.model.Job;
import dev.stoker.model.Policy;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.plan.WaitReason;
import dev.stoker.service.home.AgentLoop;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.submit.JobRequest;
import dev.stoker.service.submit.Submission;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs the jobs that it stores with an agent on its own thread, as {@code stoker run} does. */
final class InProcessTracker extends JobTracker implements AgentListener {
    private static final long NOTABLE_WAIT = 2 * Units.SECOND;

    private final Map<Long, WaitReason> waits = new HashMap<>();
    private final Set<Long> told = new HashSet<>();
    private final AgentLoop loop;

    InProcessTracker(Workspace workspace, EmbeddedLog log) {
        super(workspace, log);
        loop = new AgentLoop(workspace).beforeEachStep(_ -> runErrands());
    }

    @Override
    void serve() {
        loop.runUntil(
                _ -> {
                    List.copyOf(tickets.values()).forEach(this::serve);
                    return mayLeave();
                },
                () -> workspace.source(job -> job.foreground() && tickets.containsKey(job.id())),
                this);
    }

    @Override
    void wake() {
        loop.wake();
    }

    @Override
    Job store(JobRequest request) {
        try (Submission submission = Submission.store(workspace, request, Submission.Mode.FOREGROUND)) {
            if (submission.admission().terms().policy().has(Policy.Trait.CPU_STANDS_IN)) {
                workspace.note("no GPU driver was found, so the tasks run on the CPU, one at a time");
            }
            return submission.job();
        }
    }

    @Override
    void cancel(Job job) {
        workspace.queue().cancel(job.id());
    }

    @Override
    public void waiting(Job job, @Nullable WaitReason reason) {
        waits.compute(job.id(), (_, _) -> reason != null && reason.isExternal() ? reason : null);
    }

    @Override
    public void notice(String message) {
        log.warn(message);
    }

    private void serve(Ticket ticket) {
        // A call that slipped in while the Stoker was closing would be left without an agent.
        if (isClosing()) {
            ticket.cancel();
        }
        WaitReason reason = waits.get(ticket.job);
        if (reason != null && ticket.since.age() > NOTABLE_WAIT && told.add(ticket.job)) {
            log.info("job " + ticket.job + " is waiting: " + reason.describe());
        }
        try {
            if (review(ticket)) {
                workspace.locks().unlock(ticket.job);
                waits.remove(ticket.job);
                told.remove(ticket.job);
            }
        } catch (StorageException e) {
            // The agent reports a full disk, and the next step tries again.
        }
    }
}

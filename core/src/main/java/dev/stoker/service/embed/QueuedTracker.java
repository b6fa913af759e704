package dev.stoker.service.embed;

import dev.stoker.model.Job;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.os.Moment;
import dev.stoker.service.daemon.QueueOperations;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.submit.JobRequest;
import dev.stoker.service.submit.Submission;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Stores jobs for agents in other processes, as {@code stoker submit} does, and looks at the queue until they end. */
final class QueuedTracker extends JobTracker {
    private static final long SHORTEST_PAUSE = 10;
    private static final long LONGEST_PAUSE = Units.SECOND;

    private final Semaphore bell = new Semaphore(0);
    private Moment revivedAt = Moment.now();
    private boolean troubled;
    private boolean halted;

    QueuedTracker(Workspace workspace, EmbeddedLog log) {
        super(workspace, log);
    }

    @Override
    void serve() {
        Moment activeAt = Moment.now();
        Moment lookAt = activeAt;
        while (!mayLeave()) {
            long pause = tickets.isEmpty() ? Units.HOUR : lookAt.remaining();
            boolean rung = await(pause);
            // A burst of submissions must not cost a look at every job each.
            boolean submitted = runErrands();
            Moment now = Moment.now();
            if (submitted) {
                activeAt = now;
                lookAt = lookAt.orEarlier(now.plus(LONGEST_PAUSE / 10));
            }
            if (!lookAt.isAfter(now) || (rung && !submitted)) {
                activeAt = look() ? now : activeAt;
                // It looks less often when a look is slow, or when nothing has happened for a while.
                lookAt = Moment.in(
                        Math.max(4 * now.age(), Math.clamp(activeAt.age() / 10, SHORTEST_PAUSE, LONGEST_PAUSE)));
            }
        }
    }

    @Override
    void wake() {
        bell.release();
    }

    @Override
    Job store(JobRequest request) {
        return Submission.submit(workspace, request);
    }

    @Override
    void cancel(Job job) {
        new Inspector(workspace).settled().handle(job).whole().cancel();
    }

    private boolean await(long millis) {
        try {
            return bell.tryAcquire(Math.max(1, bell.availablePermits()), millis, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            return false;
        }
    }

    /** Says whether a job has ended. */
    private boolean look() {
        boolean any = false;
        try {
            for (Ticket ticket : List.copyOf(tickets.values())) {
                any |= review(ticket);
            }
            if (!workspace.isLab() && revivedAt.age() > QueueOperations.REVIVAL_INTERVAL) {
                revivedAt = Moment.now();
                reviveAgent();
            }
            troubled = false;
        } catch (StorageException e) {
            if (!troubled) {
                log.warn(e.getMessage() + "; the jobs go on, and Stoker keeps trying");
            }
            troubled = true;
        }
        return any;
    }

    private void reviveAgent() {
        Inspector inspector = new Inspector(workspace);
        if (tickets.keySet().stream()
                .flatMap(id -> workspace.jobs().find(id).stream())
                .anyMatch(job -> inspector.handle(job).status().unattended())) {
            QueueOperations.of(workspace).settle();
            Optional<String> obstacle = QueueOperations.of(workspace).revive();
            if (!halted) {
                obstacle.ifPresent(log::warn);
            }
            halted = obstacle.isPresent();
        }
    }
}

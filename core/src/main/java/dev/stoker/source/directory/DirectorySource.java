package dev.stoker.source.directory;

import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.Curve;
import dev.stoker.model.Ending;
import dev.stoker.model.Inputs;
import dev.stoker.model.Job;
import dev.stoker.model.Outcome;
import dev.stoker.model.PauseRequests;
import dev.stoker.model.RetryState;
import dev.stoker.model.Score;
import dev.stoker.model.StopReason;
import dev.stoker.model.StorageException;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.Units;
import dev.stoker.model.Work;
import dev.stoker.os.Moment;
import dev.stoker.source.Source;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A job in a directory that several machines work on, in either layout. Its tasks end with their agent. */
public final class DirectorySource implements Source, AutoCloseable {
    private final Job job;
    private final Inputs inputs;
    private final Map<String, String> environment;
    private final Claims claims;
    private final LeaseRenewer lease;
    private final long pollInterval;
    private final Map<Long, Attempt> own = new HashMap<>();
    private final List<Attempt> claimedNow = new ArrayList<>();
    private final List<Attempt> finishedNow = new ArrayList<>();
    private Moment pollAt = Moment.LONG_AGO;
    private boolean changed = true;
    private boolean over;
    private int claimsLeft = Integer.MAX_VALUE;
    private volatile Counts counts;

    public DirectorySource(Job job, Inputs inputs, Map<String, String> environment, Claims claims) {
        this.job = job;
        this.inputs = inputs;
        this.environment = environment;
        this.claims = claims;
        pollInterval = Math.min(Units.SECOND, claims.lease() / 10);
        counts = claims.counts();
        lease = new LeaseRenewer(claims.lease(), claims::renew);
        lease.start();
    }

    /** As far as this agent has seen. Any thread may ask. */
    public Counts counts() {
        return counts;
    }

    /** This agent starts no more than so many tasks. */
    public void limitClaims(int most) {
        claimsLeft = most;
    }

    public boolean isOver() {
        return over;
    }

    /** Files cannot be rolled back. A claim of a failed turn is disowned, and the next poll hands it back. */
    @Override
    public <T> T atomically(Supplier<T> steps) {
        List<Attempt> ended = claimedNow;
        int left = claimsLeft;
        try {
            T result = steps.get();
            ended = finishedNow;
            left = claimsLeft;
            return result;
        } finally {
            ended.forEach(attempt -> own.remove(attempt.id()));
            for (Attempt attempt : ended) {
                long mark = attempt.location().keeper().mark();
                if (own.values().stream()
                        .noneMatch(other -> other.location().keeper().mark() == mark)) {
                    lease.uncover(mark);
                }
            }
            claimsLeft = left;
            claimedNow.clear();
            finishedNow.clear();
            counts = claims.counts();
        }
    }

    @Override
    public boolean hasChanged() {
        if (pollAt.hasCome()) {
            pollAt = Moment.in(pollInterval);
            changed |= claims.poll(own.keySet());
        }
        return changed;
    }

    @Override
    public List<Job> jobs() {
        hasChanged();
        changed = false;
        return over ? List.of() : List.of(job);
    }

    @Override
    public List<Attempt> running() {
        return own.values().stream()
                .filter(attempt -> !finishedNow.contains(attempt))
                .map(attempt -> attempt.stopping(claims.stopRequest(attempt)))
                .toList();
    }

    @Override
    public PauseRequests pauses() {
        return claims.pauses();
    }

    @Override
    public Backlog backlog(Job ignored, int most, long now) {
        List<Candidate> free = claims.free(most);
        boolean settled = free.isEmpty() && claims.isSettled();
        // Nothing announces what other machines do, so an agent that is short of work looks again.
        return new Backlog(
                claimsLeft > 0 ? free : List.of(), free.size() < most && !settled ? now + pollInterval : 0, !settled);
    }

    @Override
    public Work.Point point(Job ignored, int index) {
        return job.spec().work().point(index, inputs);
    }

    @Override
    public Map<String, String> environment(Job ignored) {
        return environment;
    }

    @Override
    public String log(TaskId task, int number) {
        return claims.log(task.index(), number);
    }

    /** A claim is a new file, so a full disk stops it by itself. */
    @Override
    public boolean hasSpace() {
        return true;
    }

    @Override
    public boolean claim(Attempt attempt) {
        long mark = attempt.location().keeper().mark();
        lease.cover(mark);
        boolean claimed = false;
        try {
            claimed = claimsLeft > 0 && claims.claim(attempt);
        } finally {
            if (claimed) {
                own.put(attempt.id(), attempt);
                claimedNow.add(attempt);
                claimsLeft--;
            } else {
                lease.uncover(mark);
            }
        }
        return claimed;
    }

    /** Nothing is stored: no other agent adopts these attempts, and this one remembers the reason. */
    @Override
    public void noteStop(Attempt attempt, StopReason reason) {}

    @Override
    public void annotate(Attempt attempt) {
        claims.annotate(attempt);
    }

    @Override
    public @Nullable RetryState finish(Job ignored, Attempt attempt, Ending ending) {
        finishedNow.add(attempt);
        // A task that never started, as when a colleague got its device first, does not count towards the limit.
        claimsLeft += ending.outcome() instanceof Outcome.NotStarted ? 1 : 0;
        return claims.finish(attempt, ending, job.spec().policy().retries());
    }

    @Override
    public void saveMetrics(Attempt attempt, TaskMetrics metrics, Map<String, Curve> curves) {
        claims.saveMetrics(attempt, metrics, curves);
    }

    @Override
    public List<Score> scores(Job ignored) {
        return claims.scores();
    }

    @Override
    public Optional<Outcome.Lost> revocation(Attempt attempt) {
        return lease.hasLapsedFor(attempt.location().keeper().mark())
                ? Optional.of(new Outcome.Lost("Stoker killed it, because its machine could not renew the lease for "
                        + Units.duration(lease.trusted())))
                : Optional.empty();
    }

    @Override
    public String outlookInTrouble() {
        return "Stoker kills running tasks after " + Units.duration(lease.trusted()) + " without a renewed lease";
    }

    @Override
    public void excuse(Job ignored, int index) {
        claims.excuse(index);
    }

    /** Each machine learns for its own GPUs, and its agent remembers. */
    @Override
    public void learnVram(Job ignored, long bytes) {}

    /** Each machine has its own reasons, and shows them itself. */
    @Override
    public void explain(Job ignored, String reason) {}

    @Override
    public boolean conclude(Job ignored, long now) {
        over = claims.isSettled();
        return over;
    }

    /** Closing a file has sent it to the server. */
    @Override
    public void flush() {}

    @Override
    public void close() {
        lease.close();
        try {
            claims.leave();
        } catch (StorageException e) {
            // The other agents will treat this one as dead, and take its tasks over.
        }
    }
}

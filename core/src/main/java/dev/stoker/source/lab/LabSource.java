package dev.stoker.source.lab;

import dev.stoker.json.Json;
import dev.stoker.model.Attempt;
import dev.stoker.model.Ending;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Outcome;
import dev.stoker.model.Policy;
import dev.stoker.model.RetryState;
import dev.stoker.model.StopReason;
import dev.stoker.model.StorageException;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Usage;
import dev.stoker.os.ByteLocks;
import dev.stoker.os.Moment;
import dev.stoker.source.queue.AttemptStore;
import dev.stoker.source.queue.QueueSource;
import dev.stoker.source.queue.Transitions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One agent's view of a lab's queue. Agents' turns run in parallel, and each changes only the rows of its own tasks.
 * A change to a whole job is stored after the turn, as a request. The agent holds a file lock at its id, from which
 * other processes of the same home can tell that it is alive.
 */
public final class LabSource extends QueueSource implements AutoCloseable {
    private static final long FIRST_ID = 1L << 40;

    private final Postgres database;
    private final Lab lab;
    private final Duty duty;
    private final ByteLocks locks;
    private final long id = ThreadLocalRandom.current().nextLong(FIRST_ID, Long.MAX_VALUE / 2);
    private final AgentLease presence;
    private final LabBacklog backlog;
    private final LabLogs logs;
    private final Map<Long, Attempt> own = new HashMap<>();
    private final List<Attempt> doubtful = new ArrayList<>();
    private final Set<Long> served = new HashSet<>();
    private final Set<Long> declined = new HashSet<>();
    private final Set<Long> toHalt = new HashSet<>();
    private final Set<Long> toConclude = new HashSet<>();
    private final Set<Long> toReview = new HashSet<>();
    private final Set<TaskId> excused = new HashSet<>();
    private final Map<Long, Long> learned = new HashMap<>();
    private List<Attempt> stored = List.of();
    private Moment heardAt = Moment.now();
    private @Nullable HandBackLimit handBackLimit;
    private boolean toAnnounce;
    private boolean stale;

    /** Which jobs an agent serves, and where it runs. */
    public interface Duty {
        /** The same for agents that can see each other's keepers and journals, and for no others. */
        String home();

        /** The pool's allocation that it runs in, or empty. */
        String tag();

        /** The one job that it serves, or 0 for all. */
        long scope();

        /** False if it starts no tasks, and only supervises those that run. */
        boolean isServing();

        /** Why this machine takes none of the job's tasks, or empty. */
        String refusal(Job job);

        /** What the lab is to see of this machine, if anything. */
        @Nullable
        Json sheet();
    }

    /** It closes {@code locks}. */
    LabSource(Lab lab, Postgres database, Duty duty, ByteLocks locks) {
        super(lab.queue());
        this.database = database;
        this.duty = duty;
        this.locks = locks;
        this.lab = lab;
        presence = new AgentLease(database, duty, id);
        backlog = new LabBacklog(queue, database);
        logs = new LabLogs(database);
        locks.tryLock(id);
        database.beImpatient();
    }

    public void limitHandBacks(HandBackLimit limit) {
        handBackLimit = limit;
    }

    /** The milliseconds since this agent last renewed its lease. */
    public long cutOffFor() {
        return heardAt.age();
    }

    @Override
    public <T> T atomically(Supplier<T> steps) {
        takeBackDoubtful();
        // No claim is made without a lease, or others would take it for a silent agent's.
        renew();
        T result;
        try {
            result = database.turn(id, steps);
        } catch (RuntimeException e) {
            logs.doubt();
            throw e;
        }
        doubtful.clear();
        try {
            followUp();
        } catch (StorageException e) {
            // The turn is stored, so it must not seem to have failed. The next flush goes on from here.
        }
        return result;
    }

    @Override
    public boolean hasChanged() {
        return stale || super.hasChanged();
    }

    @Override
    public List<Job> jobs() {
        List<Job> wanted = unfinishedJobs().stream()
                .filter(job -> duty.scope() == 0 || duty.scope() == job.id())
                .toList();

        stored = lab.running("agent = ?", id).stream().map(Lab.Custody::attempt).toList();
        Set<Long> busy = stored.stream().map(attempt -> attempt.task().job()).collect(Collectors.toSet());
        Set<Long> before = Set.copyOf(served);
        served.clear();
        for (Job job : wanted) {
            String refusal = duty.refusal(job);
            if (!refusal.isEmpty() || declined.contains(job.id())) {
                presence.explain(job.id(), refusal);
            }
            if (refusal.isEmpty()) {
                declined.remove(job.id());
            } else {
                declined.add(job.id());
            }
            if (refusal.isEmpty() || busy.contains(job.id())) {
                served.add(job.id());
            }
        }
        Set<Long> ids = wanted.stream().map(Job::id).collect(Collectors.toSet());
        declined.retainAll(ids);
        presence.keepReasonsOf(ids);
        before.stream().filter(job -> !served.contains(job)).forEach(this::forget);
        stale = false;
        return wanted.stream()
                .filter(job -> served.contains(job.id()))
                .map(job -> duty.tag().isEmpty() ? job : job.with(Policy.Trait.IN_ALLOCATION))
                .toList();
    }

    /** An attempt that has been taken from this agent comes back with a reason to stop. */
    @Override
    public List<Attempt> running() {
        Map<Long, Attempt> all = new LinkedHashMap<>();
        stored.forEach(attempt -> all.put(attempt.id(), attempt));
        own.putAll(all);
        own.forEach((key, attempt) -> all.putIfAbsent(key, attempt.stopping(StopReason.HANDED_BACK)));
        return List.copyOf(all.values());
    }

    @Override
    public Backlog backlog(Job job, int most, long now) {
        return declined.contains(job.id()) ? new Backlog(List.of(), 0, false) : backlog.of(job, most, now);
    }

    @Override
    public @Nullable Candidate choose(Job job, Candidate inHand, long now) {
        return toHalt.contains(job.id()) ? null : backlog.choose(job, inHand.alone(), now);
    }

    @Override
    public boolean claim(Attempt attempt) {
        boolean claimed = queue.attempts().takeQueued(attempt);
        if (claimed) {
            doubtful.add(attempt);
            toConclude.remove(attempt.task().job());
            own.put(attempt.id(), attempt);
            logs.begin(attempt);
            database.update(
                    "INSERT INTO attempts (job, idx, number, id, started_at, seat, log, agent, home, tag) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    Stream.concat(Stream.of(queue.attempts().columns(attempt)), Stream.of(id, duty.home(), duty.tag()))
                            .toArray());
        }
        return claimed;
    }

    @Override
    public boolean mayPreempt(Attempt attempt, long now) {
        return queue.jobs()
                .find(attempt.task().job())
                .map(job -> backlog.mayPreempt(job, id))
                .orElse(true);
    }

    @Override
    public @Nullable RetryState finish(Job job, Attempt attempt, Ending ending) {
        own.remove(attempt.id());
        RetryState next = queue.attempts().finish(job, attempt, ending);
        if (next != null
                && !next.state().isSettled()
                && handBackLimit != null
                && ending.outcome().equals(HandBackLimit.OUT_OF_TIME)
                && handBackLimit.isExceeded(queue.tasks().attempts(attempt.task()))) {
            next = next.in(TaskState.TIMED_OUT);
            database.update(
                    "UPDATE tasks SET state = ? WHERE job = ? AND idx = ?",
                    next.state(),
                    job.id(),
                    attempt.task().index());
        }
        logs.end(attempt);
        if (AttemptStore.haltsJob(job, next)) {
            toHalt.add(job.id());
        }
        if (next != null && queue.transitions().passOn(attempt.task(), next.state())) {
            toReview.add(job.id());
            toAnnounce = true;
        }
        toAnnounce |= next != null && next.state() == TaskState.QUEUED;
        stale |= job.spec().policy().parallel() > 0;
        if (own.values().stream().noneMatch(other -> other.task().job() == job.id())) {
            toConclude.add(job.id());
        }
        return next;
    }

    @Override
    public void excuse(Job job, int index) {
        // Another agent may be claiming it.
        database.number("SELECT 1 FROM tasks WHERE job = ? AND idx = ? FOR UPDATE", job.id(), index);
        super.excuse(job, index);
        excused.add(job.task(index));
        toAnnounce = true;
    }

    @Override
    public void learnVram(Job job, long bytes) {
        learned.put(job.id(), bytes);
    }

    @Override
    public void explain(Job job, String reason) {
        if (!declined.contains(job.id())) {
            presence.explain(job.id(), Text.printable(reason));
        }
    }

    /** Always false: the job is ended after this turn, when the results of other agents can be seen. */
    @Override
    public boolean conclude(Job job, long now) {
        toConclude.add(job.id());
        return false;
    }

    @Override
    public void flush() {
        takeBackDoubtful();
        renew();
        followUp();
        own.values().forEach(logs::send);
    }

    @Override
    public void close() {
        try (locks) {
            // An agent that exits during an outage does not wait for the database.
            if (database.connectedFor() > 0) {
                flush();
                presence.leave();
            }
        } catch (StorageException e) {
            // Its lease runs out instead.
        }
    }

    @Override
    public void forget(long job) {
        super.forget(job);
        backlog.forget(job);
    }

    private void renew() {
        if (!presence.renew()) {
            return;
        }
        heardAt = Moment.now();

        // A directory may have appeared.
        stale |= !declined.isEmpty();
        lab.markDeadAgents(duty.home(), agent -> agent == id || locks.isHeldElsewhere(agent)).stream()
                .filter(each -> duty.scope() == 0
                        || duty.scope() == each.attempt().task().job())
                .forEach(this::adopt);
        if (presence.isFirst()) {
            sweep();
        }
    }

    /** Ends settled jobs, and gives up on silent agents' attempts where that is safe. One agent per role does this. */
    private void sweep() {
        lab.concludeSettled();
        // After an outage every agent looks silent, until it has had the time to come back.
        List<Attempt> silent = database.steadyFor() > Lab.LEASE ? lab.silent() : List.of();
        Set<Long> repeatable = silent.stream()
                .map(attempt -> attempt.task().job())
                .distinct()
                .filter(job -> queue.jobs()
                        .find(job)
                        .filter(found -> found.spec().policy().has(JobSettings.REPEATABLE))
                        .isPresent())
                .collect(Collectors.toSet());
        Predicate<Attempt> expendable = attempt -> attempt.stop() == StopReason.CANCELLED
                || attempt.stop() == StopReason.PRUNED
                || repeatable.contains(attempt.task().job());
        if (silent.stream().anyMatch(expendable)) {
            queue.request(() -> lab.abandonSilent(expendable));
        }
    }

    private void adopt(Lab.Custody orphan) {
        Attempt attempt = orphan.attempt();
        stale = true;

        database.update(
                "UPDATE attempts SET agent = ? WHERE job = ? AND idx = ? AND number = ? AND agent = ?",
                id,
                attempt.task().job(),
                attempt.task().index(),
                attempt.number(),
                orphan.agent());
    }

    /** A turn whose commit got no reply may have been stored, though none of its tasks was started. */
    private void takeBackDoubtful() {
        if (doubtful.isEmpty()) {
            return;
        }
        // A request starts only once that turn has been committed or rolled back.
        queue.store(() -> {
            Ending never = new Ending(new Outcome.NotStarted(), System.currentTimeMillis(), Usage.UNKNOWN);
            doubtful.forEach(attempt -> queue.jobs()
                    .find(attempt.task().job())
                    .ifPresent(job -> queue.attempts().finish(job, attempt, never)));
        });
        doubtful.forEach(attempt -> own.remove(attempt.id()));
        doubtful.clear();
    }

    private void followUp() {
        toConclude.removeIf(job -> queue.jobs().counts(job).unsettled() > 0
                || queue.jobs().find(job).map(Job::streaming).orElse(true));
        if (!toAnnounce && toHalt.isEmpty() && toConclude.isEmpty() && learned.isEmpty()) {
            return;
        }
        queue.store(() -> {
            learned.forEach((job, bytes) -> database.update(
                    "UPDATE jobs SET learned_vram = greatest(learned_vram, ?) WHERE id = ?", bytes, job));
            toHalt.forEach(job -> queue.transitions().cancel(Transitions.Scope.of(job)));
            excused.forEach(queue.transitions()::reprieve);
            Stream.of(toHalt, toConclude, toReview)
                    .flatMap(Set::stream)
                    .forEach(job -> queue.transitions().conclude(job, System.currentTimeMillis()));
        });
        Stream.of(toHalt, toConclude, toReview, excused, learned.keySet()).forEach(Set::clear);
        toAnnounce = false;
    }
}

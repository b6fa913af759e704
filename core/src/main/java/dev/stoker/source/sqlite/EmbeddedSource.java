package dev.stoker.source.sqlite;

import dev.stoker.model.Attempt;
import dev.stoker.model.Ending;
import dev.stoker.model.Job;
import dev.stoker.model.RetryState;
import dev.stoker.model.StopReason;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.os.ByteLocks;
import dev.stoker.os.Machine;
import dev.stoker.os.WallClock;
import dev.stoker.source.queue.AttemptStore;
import dev.stoker.source.queue.Database;
import dev.stoker.source.queue.Queue;
import dev.stoker.source.queue.QueueSource;
import dev.stoker.source.queue.Transitions;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An agent's view of the embedded queue. The lock numbered by a job's id decides which agent serves it. */
public final class EmbeddedSource extends QueueSource {
    private static final int GAP_SEARCH = 256;
    private static final String CLOCK = "booted at, for boot ";

    private final Database database;
    private final Predicate<Job> serves;
    private final ByteLocks locks;
    private final Set<Long> locked = new HashSet<>();
    private boolean awaitsLock;
    private boolean impatient;

    /** The agent serves the jobs that {@code serves} accepts and {@code locks} can lock. */
    public EmbeddedSource(Queue queue, Predicate<Job> serves, ByteLocks locks) {
        super(queue);
        database = queue.database();
        this.serves = serves;
        this.locks = locks;
    }

    @Override
    public <T> T atomically(Supplier<T> steps) {
        return write(() -> database.transaction(steps));
    }

    /** A counter, named after the boot, says by which clock the delays were stored. */
    @Override
    public void followClock(long bootedAt) {
        String name = CLOCK + Machine.boot();
        Optional<Long> step = database.one("SELECT value FROM counters WHERE name = ?", row -> row.getLong(1), name)
                .map(stored -> WallClock.step(stored, bootedAt));
        if (step.isEmpty() || step.get() != 0) {
            database.update(
                    "UPDATE tasks SET not_before = max(1, not_before + ?) WHERE state = 'queued' AND not_before > 0",
                    step.orElse(0L));
            database.update("DELETE FROM counters WHERE name LIKE ?", CLOCK + "%");
            database.update("INSERT INTO counters VALUES (?, ?)", name, bootedAt);
        }
    }

    @Override
    public void beImpatient() {
        impatient = true;
    }

    @Override
    public void noteStop(Attempt attempt, StopReason reason) {
        write(() -> {
            super.noteStop(attempt, reason);
            return true;
        });
    }

    @Override
    public boolean hasChanged() {
        return awaitsLock || super.hasChanged();
    }

    @Override
    public List<Job> jobs() {

        List<Job> wanted = unfinishedJobs().stream().filter(serves).toList();
        Set<Long> ids = wanted.stream().map(Job::id).collect(Collectors.toSet());
        List.copyOf(locked).stream().filter(id -> !ids.contains(id)).forEach(this::release);
        ids.stream().filter(id -> !locked.contains(id) && locks.tryLock(id)).forEach(locked::add);
        awaitsLock = locked.size() < ids.size();
        return wanted.stream().filter(job -> locked.contains(job.id())).toList();
    }

    @Override
    public List<Attempt> running() {
        return queue.tasks().running().stream()
                .filter(attempt -> locked.contains(attempt.task().job()))
                .toList();
    }

    @Override
    public Backlog backlog(Job job, int most, long now) {
        if (!queue.jobs().awaited(job.id()).isEmpty()) {
            return new Backlog(List.of(), 0, true);
        }
        List<Candidate> ready = database.list(
                "SELECT idx, attempts + 1, alone FROM tasks WHERE state = 'queued' AND job = ? AND not_before <= ?"
                        + " ORDER BY not_before, idx LIMIT ?",
                QueueSource::candidate,
                job.id(),
                now,
                most);
        boolean follows = job.spec().work().leader() != null;
        if (!follows && queue.tasks().rest(job.id()) == TaskState.QUEUED) {
            untouched(job, most - ready.size()).forEach(index -> ready.add(new Candidate(index, 1, false)));
        }
        long nextAt = queue.tasks().nextRetry(job.id(), now);
        return new Backlog(
                ready,
                nextAt,
                nextAt != 0
                        || job.streaming()
                        || (follows && !queue.jobs().upstream(job.id()).isEmpty()));
    }

    @Override
    public boolean claim(Attempt attempt) {
        boolean claimed = database.update(
                                "INSERT INTO tasks (job, idx, state, attempts) SELECT id, ?2, 'running', 1 FROM jobs"
                                        + " WHERE id = ?1 AND rest = 'queued' AND ?3 = 1 ON CONFLICT DO NOTHING",
                                attempt.task().job(),
                                attempt.task().index(),
                                attempt.number())
                        > 0
                || queue.attempts().takeQueued(attempt);
        if (claimed) {
            database.update(
                    "INSERT INTO attempts (job, idx, number, id, started_at, seat, log) VALUES (?, ?, ?, ?, ?, ?, ?)",
                    queue.attempts().columns(attempt));
        }
        return claimed;
    }

    @Override
    public @Nullable RetryState finish(Job job, Attempt attempt, Ending ending) {
        RetryState next = queue.attempts().finish(job, attempt, ending);
        if (AttemptStore.haltsJob(job, next)) {
            queue.transitions().cancel(Transitions.Scope.of(job.id()));
            queue.transitions().announce();
        }
        if (next != null && queue.transitions().passOn(attempt.task(), next.state())) {
            queue.transitions().review(job.id(), System.currentTimeMillis());
            queue.transitions().announce();
        }
        return next;
    }

    @Override
    public void excuse(Job job, int index) {
        super.excuse(job, index);
        queue.transitions().reprieve(job.task(index));
        queue.transitions().announce();
    }

    @Override
    public void learnVram(Job job, long bytes) {
        write(() -> database.update("UPDATE jobs SET learned_vram = ? WHERE id = ?", bytes, job.id()));
    }

    @Override
    public void explain(Job job, String reason) {
        database.update("UPDATE jobs SET waiting = ? WHERE id = ?", Text.printable(reason), job.id());
    }

    @Override
    public boolean conclude(Job job, long now) {
        boolean over = queue.transitions().conclude(job.id(), now);
        if (over) {
            release(job.id());
        }
        return over;
    }

    @Override
    public void flush() {
        database.flush();
    }

    private <T> T write(Supplier<T> steps) {
        return impatient ? database.impatiently(steps) : steps.get();
    }

    private void release(long job) {
        locks.unlock(job);
        locked.remove(job);
        forget(job);
    }

    /** The first indices that have no row. */
    private List<Integer> untouched(Job job, int most) {
        int start = (int) database.number("SELECT first_untouched FROM jobs WHERE id = ?", job.id());
        List<Integer> found = new ArrayList<>();
        int next = start;
        while (found.size() < most && next < job.tasks()) {
            int end = Math.min(job.tasks(), next + Math.max(most, GAP_SEARCH));
            Set<Integer> stored = Set.copyOf(database.list(
                    "SELECT idx FROM tasks WHERE job = ? AND idx >= ? AND idx < ?",
                    row -> row.getInt(1),
                    job.id(),
                    next,
                    end));
            IntStream.range(next, end)
                    .filter(index -> !stored.contains(index))
                    .limit(most - found.size())
                    .forEach(found::add);
            next = end;
        }
        int first = found.isEmpty() ? next : found.getFirst();
        if (first != start) {
            database.update("UPDATE jobs SET first_untouched = ? WHERE id = ?", first, job.id());
        }
        return found;
    }
}

package dev.stoker.source.lab;

import dev.stoker.model.Job;
import dev.stoker.model.Units;
import dev.stoker.os.Moment;
import dev.stoker.source.Source;
import dev.stoker.source.queue.Queue;
import dev.stoker.source.queue.QueueSource;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Hands a job's tasks to many agents at once. A task is chosen as it is claimed, skipping those that others are claiming. */
final class LabBacklog {
    /** Rows to lock must exist, so untouched tasks get theirs this many at a time. */
    private static final int ROWS_AHEAD = 1024;

    private static final int MOST_EXTENSIONS = 32;
    private static final long AFTER_A_MISS = 25;

    /** The backlog is read again this often, since agents do not announce the tasks that they take. */
    private static final long STALE_AFTER = 2 * Units.SECOND;

    /** Leaves an agent with a free device the time to take the task. */
    private static final long PREEMPTION_PATIENCE = 2 * Units.SECOND;

    private static final String READY =
            "SELECT idx, attempts + 1, alone FROM tasks WHERE state = 'queued' AND job = ? AND not_before <= ?";
    private static final String IN_ORDER = " ORDER BY not_before DESC, idx LIMIT ";

    private final Queue queue;
    private final Postgres database;
    private final Map<Long, Moment> missedAt = new HashMap<>();
    private final Map<Long, Integer> offered = new HashMap<>();
    private Moment preemptingSince = Moment.LONG_AGO;
    private Moment preemptingAt = Moment.LONG_AGO;

    LabBacklog(Queue queue, Postgres database) {
        this.queue = queue;
        this.database = database;
    }

    /** The candidates tell only how many tasks there are and what they need. */
    Source.Backlog of(Job job, int most, long now) {
        Moment missed = missedAt.remove(job.id());
        if (missed != null && missed.age() < AFTER_A_MISS) {
            return new Source.Backlog(List.of(), now + AFTER_A_MISS, true);
        }
        if (!queue.jobs().awaited(job.id()).isEmpty()) {
            return new Source.Backlog(List.of(), 0, true);
        }
        offered.remove(job.id());
        int wanted = Math.min(most, room(job));
        long lead = database.clockLead();
        List<Source.Candidate> ready =
                database.list(READY + IN_ORDER + "?", QueueSource::candidate, job.id(), now + lead, wanted);
        boolean follows = job.spec().work().leader() != null;
        long untouched = follows
                ? 0
                : database.number(
                        "SELECT tasks - first_untouched FROM jobs WHERE id = ? AND rest = 'queued'", job.id());
        ready.addAll(Collections.nCopies(
                (int) Math.min(untouched, wanted - ready.size()), new Source.Candidate(0, 1, false)));
        if (!ready.isEmpty()) {
            offered.put(job.id(), job.priority());
        }
        long retryAt = queue.tasks().nextRetry(job.id(), now + lead);
        long nextAt = retryAt == 0 ? 0 : retryAt - lead;
        if (wanted == 0 || !ready.isEmpty()) {
            nextAt = nextAt == 0 ? now + STALE_AFTER : Math.min(nextAt, now + STALE_AFTER);
        }
        return new Source.Backlog(
                ready,
                nextAt,
                nextAt != 0
                        || job.streaming()
                        || (follows && !queue.jobs().upstream(job.id()).isEmpty()));
    }

    /** Locks the task until the turn ends. */
    Source.@Nullable Candidate choose(Job job, boolean alone, long now) {
        boolean mayStart = job.spec().policy().parallel() == 0 || (lock(job) && room(job) > 0);
        for (int extensions = 0; mayStart && extensions < MOST_EXTENSIONS; extensions++) {
            Optional<Source.Candidate> found = database.one(
                    READY + " AND alone = ?" + IN_ORDER + "1 FOR UPDATE SKIP LOCKED",
                    QueueSource::candidate,
                    job.id(),
                    now + database.clockLead(),
                    alone);
            if (found.isPresent()) {
                return found.get();
            }
            mayStart = !alone && job.spec().work().leader() == null && extend(job);
        }
        missedAt.put(job.id(), Moment.now());
        return null;
    }

    /** Lets at most one agent preempt for each waiting task of higher priority. */
    boolean mayPreempt(Job victim, long agent) {
        Moment now = Moment.now();
        preemptingSince = now.since(preemptingAt) > 2 * PREEMPTION_PATIENCE ? now : preemptingSince;
        preemptingAt = now;
        if (now.since(preemptingSince) < PREEMPTION_PATIENCE || !database.tryLock(1)) {
            return false;
        }
        // Read first: an agent whose task has given way claims the waiting one in the same turn.
        long makingRoom = database.number(
                "SELECT count(DISTINCT agent) FROM attempts WHERE ending IS NULL AND stop = 'PREEMPTED' AND agent <> ?",
                agent);
        long waiting = queue.jobs().unfinished().stream()
                .filter(job -> job.priority() > victim.priority()
                        && queue.jobs().awaited(job.id()).isEmpty())
                .mapToLong(queue.tasks()::free)
                .sum();
        // With nothing of higher priority in hand, the demand comes from this machine's board.
        return makingRoom < waiting || offered.values().stream().noneMatch(priority -> priority > victim.priority());
    }

    void forget(long job) {
        offered.remove(job);
        missedAt.remove(job);
    }

    /** How many more tasks {@code -j} allows, on all machines together. */
    private int room(Job job) {
        int most = job.spec().policy().parallel();
        return most == 0
                ? Integer.MAX_VALUE
                : (int) Math.max(
                        0,
                        most
                                - database.number(
                                        "SELECT count(*) FROM tasks WHERE state = 'running' AND job = ?", job.id()));
    }

    private boolean lock(Job job) {
        return database.number("SELECT 1 FROM jobs WHERE id = ? FOR UPDATE SKIP LOCKED", job.id()) == 1;
    }

    private boolean extend(Job job) {
        long first = database.one(
                        "SELECT first_untouched FROM jobs WHERE id = ? AND rest = 'queued' AND first_untouched < tasks FOR UPDATE SKIP LOCKED",
                        row -> row.getLong(1),
                        job.id())
                .orElse(-1L);
        if (first < 0) {
            return false;
        }
        long end = database.number(
                "UPDATE jobs SET first_untouched = least(tasks, first_untouched + ?) WHERE id = ? RETURNING first_untouched",
                ROWS_AHEAD,
                job.id());
        // Without the test, the insert would wait for any agent that is changing one of those rows.
        database.update(
                "INSERT INTO tasks (job, idx, state) SELECT ?1, n, 'queued' FROM generate_series(?2, ?3) n"
                        + " WHERE NOT EXISTS (SELECT 1 FROM tasks WHERE job = ?1 AND idx = n)",
                job.id(),
                (int) first,
                (int) end - 1);
        return true;
    }
}

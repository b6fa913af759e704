package dev.stoker.source.queue;

import dev.stoker.json.AttemptJson;
import dev.stoker.json.Json;
import dev.stoker.model.Attempt;
import dev.stoker.model.Ending;
import dev.stoker.model.Inputs;
import dev.stoker.model.Job;
import dev.stoker.model.RetryState;
import dev.stoker.model.StopReason;
import dev.stoker.model.Task;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskState;
import dev.stoker.os.OsPaths;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads tasks and attempts. */
public final class TaskStore {
    static final String STANDING = "t.state, t.failures, t.mishaps, t.alone, t.not_before";

    public static final String ATTEMPT = "a.job, a.idx, a.number, a.id, a.started_at, a.seat, a.log, a.stop, a.ending";
    /** {@link Attempt#isNoteworthy} in SQL. A partial index has the same condition, so it must not change. */
    public static final String NOTEWORTHY = "(seat LIKE '%\"incidents\":%' OR ending LIKE '%\"lost\":%')";

    private static final String LATEST = " attempts a ON a.job = t.job AND a.idx = t.idx AND a.number = t.attempts ";
    private static final String SELECT =
            "SELECT " + ATTEMPT + ", t.idx, " + STANDING + " FROM tasks t LEFT JOIN" + LATEST;
    /** A later {@code not_before} is no delay: the task waits for its leader's. Those are twice this, so a clock step leaves them beyond it. */
    static final long NEVER = 1L << 60;

    private static final int PAGE = 512;

    private final Database database;
    private final JobStore jobs;
    private final String logs;

    private record Stored(
            int index, RetryState retryState, @Nullable Attempt latest) {}

    TaskStore(Database database, JobStore jobs, Path logs) {
        this.database = database;
        this.jobs = jobs;
        this.logs = OsPaths.text(logs) + "/";
    }

    public Task get(Job job, int index) {
        List<Task> found = new ArrayList<>();
        visitRange(job, jobs.inputs(job.id()), index, index + 1, EnumSet.allOf(TaskState.class), found::add);
        return found.getFirst();
    }

    /** Visits the tasks in these states, in order, until the visitor returns false. No lock is kept meanwhile. */
    public void visit(Job job, Set<TaskState> states, Predicate<Task> visitor) {
        visit(job, states, 0, visitor);
    }

    public void visit(Job job, Set<TaskState> states, int first, Predicate<Task> visitor) {
        Inputs inputs = jobs.inputs(job.id());
        boolean includesUntouched = states.contains(rest(job.id()));
        long from = first;
        while (true) {
            if (!includesUntouched) {
                from = firstStored(job, states, from);
            }
            int end = (int) Math.min(job.tasks(), from + PAGE);
            if (from >= end || !visitRange(job, inputs, (int) from, end, states, visitor)) {
                return;
            }
            from = end;
        }
    }

    /** Oldest first. */
    public List<Attempt> attempts(TaskId task) {
        return database.list(
                "SELECT " + ATTEMPT + " FROM attempts a WHERE job = ? AND idx = ? ORDER BY number",
                this::attempt,
                task.job(),
                task.index());
    }

    /** The job's first attempts that had an incident or were lost. */
    public List<Attempt> noteworthy(long job, int most) {
        return database.list(
                "SELECT " + ATTEMPT + " FROM attempts a" + database.usingIndex("noteworthy_attempts")
                        + " WHERE job = ? AND " + NOTEWORTHY + " ORDER BY idx, number LIMIT ?",
                this::attempt,
                job,
                most);
    }

    /** The running attempts of all jobs. */
    public List<Attempt> running() {
        return database.list(
                "SELECT " + ATTEMPT + " FROM tasks t JOIN" + LATEST + "WHERE t.state = 'running'", this::attempt);
    }

    /** Visits the attempts of all jobs that ran at or after a time, until the visitor returns false. No lock is kept meanwhile. */
    public void visitAttempts(long since, Predicate<Attempt> visitor) {
        // A job that resumed another has copies of its attempts.
        Set<Long> related = Set.copyOf(database.list(
                "SELECT job FROM borrowed_logs UNION SELECT lender FROM borrowed_logs", row -> row.getLong(1)));
        Set<Long> seen = new HashSet<>();
        for (long job : database.list(
                "SELECT id FROM jobs WHERE finished_at = 0 OR finished_at >= ? ORDER BY id",
                row -> row.getLong(1),
                since)) {
            for (List<Attempt> page = attemptsAfter(job, -1, 0);
                    !page.isEmpty();
                    page = attemptsAfter(
                            job, page.getLast().task().index(), page.getLast().number())) {
                for (Attempt attempt : page) {
                    if (ranSince(attempt, since)
                            && (!related.contains(job) || seen.add(attempt.id()))
                            && !visitor.test(attempt)) {
                        return;
                    }
                }
            }
        }
    }

    /** The last {@code most} attempts to end at or after a time, and all that still run, newest first. */
    public List<Attempt> recentAttempts(long since, int most) {
        Map<Long, Attempt> found = new HashMap<>();
        database.list(
                        "SELECT " + ATTEMPT + " FROM attempts a WHERE ended_at >= ? ORDER BY ended_at DESC LIMIT ?",
                        this::attempt,
                        since + database.clockLead(),
                        most)
                .forEach(attempt -> found.put(attempt.id(), attempt));
        running().forEach(attempt -> found.put(attempt.id(), attempt));
        return found.values().stream()
                .sorted(Comparator.comparingLong(Attempt::startedAt).reversed())
                .toList();
    }

    /** How many of a job's queued tasks are in their retry delay. */
    public long delayed(long job, long now) {
        return database.number(
                "SELECT count(*) FROM tasks WHERE state = 'queued' AND job = ? AND not_before > ? AND not_before < ?",
                job,
                now + database.clockLead(),
                NEVER);
    }

    /** How many of a job's queued tasks wait for no task of its leader. */
    public int free(Job job) {
        return job.spec().work().leader() == null
                ? jobs.counts(job.id()).of(TaskState.QUEUED)
                : (int) database.number(
                        "SELECT count(*) FROM tasks WHERE state = 'queued' AND job = ? AND not_before < ?",
                        job.id(),
                        NEVER);
    }

    /** When the next of a job's retry delays ends, or 0. Both times are by the queue's clock. */
    public long nextRetry(long job, long now) {
        return database.number(
                "SELECT min(not_before) FROM tasks WHERE state = 'queued' AND job = ? AND not_before > ? AND not_before < ?",
                job,
                now,
                NEVER);
    }

    String storedLog(String log) {
        return database.storedLog(logs, log);
    }

    public TaskState rest(long job) {
        return database.one("SELECT rest FROM jobs WHERE id = ?", row -> TaskState.of(row.getString(1)), job)
                .orElse(TaskState.CANCELLED);
    }

    static RetryState retryState(ResultSet row, int first) throws SQLException {
        return new RetryState(
                TaskState.of(row.getString(first)),
                row.getInt(first + 1),
                row.getInt(first + 2),
                row.getBoolean(first + 3),
                row.getLong(first + 4));
    }

    private List<Attempt> attemptsAfter(long job, int index, int number) {
        return database.list(
                "SELECT " + ATTEMPT
                        + " FROM attempts a WHERE job = ? AND (idx, number) > (?, ?) ORDER BY idx, number LIMIT ?",
                this::attempt,
                job,
                index,
                number,
                PAGE);
    }

    private static boolean ranSince(Attempt attempt, long since) {
        Ending ending = attempt.ending();
        return ending == null || ending.at() >= since;
    }

    private long firstStored(Job job, Set<TaskState> states, long from) {
        long first = job.tasks();
        for (TaskState state : states) {
            // Only a queued task has a delay; naming the others' 0 lets the index give the answer at once.
            String delay = state == TaskState.QUEUED ? "" : " AND not_before = 0";
            first = Math.min(
                    first,
                    database.number(
                            "SELECT coalesce(min(idx), ?) FROM tasks"
                                    + database.usingIndex("tasks_by_state")
                                    + " WHERE state = ? AND job = ? AND idx >= ?" + delay,
                            job.tasks(),
                            state,
                            job.id(),
                            from));
        }
        return first;
    }

    private boolean visitRange(
            Job job, Inputs inputs, int from, int end, Set<TaskState> states, Predicate<Task> visitor) {
        Map<Integer, Stored> stored = new HashMap<>();
        RetryState untouched = database.reading(() -> {
            database.list(SELECT + "WHERE t.job = ? AND t.idx >= ? AND t.idx < ?", this::stored, job.id(), from, end)
                    .forEach(row -> stored.put(row.index, row));
            return RetryState.FRESH.in(rest(job.id()));
        });
        for (int index = from; index < end; index++) {
            Stored row = stored.getOrDefault(index, new Stored(index, untouched, null));
            if (states.contains(row.retryState.state())
                    && !visitor.test(new Task(
                            job.task(index), job.spec().work().point(index, inputs), row.retryState, row.latest))) {
                return false;
            }
        }
        return true;
    }

    private Stored stored(ResultSet row) throws SQLException {
        RetryState stored = retryState(row, 11);
        return new Stored(
                row.getInt(10),
                stored.notBefore() == 0 || stored.notBefore() > NEVER
                        ? stored.until(0)
                        : stored.until(stored.notBefore() - database.clockLead()),
                row.getInt(3) == 0 ? null : attempt(row));
    }

    public Attempt attempt(ResultSet row) throws SQLException {
        String stop = row.getString(8);
        String ending = row.getString(9);
        long lead = database.clockLead();
        return new Attempt(
                row.getLong(4),
                new TaskId(row.getLong(1), row.getInt(2)),
                row.getInt(3),
                row.getLong(5) - lead,
                AttemptJson.location(Json.parse(row.getString(6))),
                database.logPath(logs, row.getString(7)),
                stop == null ? null : Json.constant(StopReason.class, stop),
                ending == null ? null : AttemptJson.ending(Json.parse(ending)).shifted(-lead));
    }
}

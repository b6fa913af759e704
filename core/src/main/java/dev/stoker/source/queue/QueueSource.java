package dev.stoker.source.queue;

import dev.stoker.json.AttemptJson;
import dev.stoker.model.Attempt;
import dev.stoker.model.Ending;
import dev.stoker.model.Inputs;
import dev.stoker.model.Job;
import dev.stoker.model.Outcome;
import dev.stoker.model.Policy;
import dev.stoker.model.Standing;
import dev.stoker.model.StopReason;
import dev.stoker.model.Task;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Work;
import dev.stoker.os.ByteLocks;
import dev.stoker.os.Disk;
import dev.stoker.source.Source;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An agent's view of the embedded queue. The lock numbered by a job's id decides which agent serves it. */
final class QueueSource implements Source {
    private static final int GAP_SEARCH = 256;
    private static final int LOGS_PER_FOLDER = 1000;
    private static final String OWNED = " WHERE job = ? AND idx = ? AND number = ? AND id = ? AND ending IS NULL";

    private final Queue queue;
    private final Database database;
    private final Predicate<Job> serves;
    private final ByteLocks locks;
    private final Set<Long> locked = new HashSet<>();
    private final Map<Long, Inputs> inputs = new HashMap<>();
    private long revision = -1;
    private boolean awaitsLock;

    QueueSource(Queue queue, Database database, Predicate<Job> serves, ByteLocks locks) {
        this.queue = queue;
        this.database = database;
        this.serves = serves;
        this.locks = locks;
    }

    @Override
    public <T> T atomically(Supplier<T> steps) {
        return database.transaction(steps);
    }

    @Override
    public boolean hasChanged() {
        return awaitsLock || revision != storedRevision();
    }

    @Override
    public List<Job> jobs() {
        revision = storedRevision();
        List<Job> wanted = queue.jobs().unfinished().stream().filter(serves).toList();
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
                row -> new Candidate(row.getInt(1), row.getInt(2), row.getBoolean(3)),
                job.id(),
                now,
                most);
        if (queue.tasks().rest(job.id()) == TaskState.QUEUED) {
            untouched(job, most - ready.size()).forEach(index -> ready.add(new Candidate(index, 1, false)));
        }
        long nextAt = database.number(
                "SELECT min(not_before) FROM tasks WHERE state = 'queued' AND job = ? AND not_before > ?",
                job.id(),
                now);
        return new Backlog(ready, nextAt, nextAt != 0 || job.streaming());
    }

    @Override
    public Work.Point point(Job job, int index) {
        return job.spec().work().point(index, inputs.computeIfAbsent(job.id(), queue.jobs()::inputs));
    }

    @Override
    public Map<String, String> environment(Job job) {
        return queue.jobs().environment(job.id());
    }

    @Override
    public String log(TaskId task, int number) {
        String folder = task.job() + "/" + task.index() / LOGS_PER_FOLDER;
        Disk.privateDirectory(queue.layout().logs().resolve(folder));
        return queue.tasks().log(folder + "/" + task.index() + "." + number + ".log");
    }

    @Override
    public boolean hasSpace() {
        return Disk.freeBytes(queue.layout().file()) >= LEAST_SPACE;
    }

    @Override
    public boolean claim(Attempt attempt) {
        long job = attempt.task().job();
        int index = attempt.task().index();
        int claimed = database.update(
                "INSERT INTO tasks (job, idx, state, attempts) SELECT id, ?2, 'running', 1 FROM jobs"
                        + " WHERE id = ?1 AND rest = 'queued' AND ?3 = 1 ON CONFLICT DO NOTHING",
                job,
                index,
                attempt.number());
        if (claimed == 0) {
            claimed = database.update(
                    "UPDATE tasks SET state = 'running', attempts = ?3, not_before = 0"
                            + " WHERE job = ?1 AND idx = ?2 AND state = 'queued' AND attempts = ?3 - 1",
                    job,
                    index,
                    attempt.number());
        }
        if (claimed > 0) {
            database.update(
                    "INSERT INTO attempts (job, idx, number, id, started_at, seat, log) VALUES (?, ?, ?, ?, ?, ?, ?)",
                    job,
                    index,
                    attempt.number(),
                    attempt.id(),
                    attempt.startedAt(),
                    AttemptJson.of(attempt.seat()).toString(),
                    queue.tasks().storedLog(attempt.log()));
        }
        return claimed > 0;
    }

    @Override
    public void noteStop(Attempt attempt, StopReason reason) {
        TaskId task = attempt.task();
        database.update(
                "UPDATE attempts SET stop = coalesce(stop, ?)" + OWNED,
                reason.name(),
                task.job(),
                task.index(),
                attempt.number(),
                attempt.id());
    }

    @Override
    public @Nullable Standing finish(Job job, Attempt attempt, Ending ending) {
        int index = attempt.task().index();
        boolean counts = !(ending.outcome() instanceof Outcome.NotStarted);
        String cancelled = " RETURNING stop IS 'CANCELLED'";
        Optional<Boolean> owned = counts
                ? database.one(
                        "UPDATE attempts SET ending = ?" + OWNED + cancelled,
                        row -> row.getBoolean(1),
                        AttemptJson.of(ending).toString(),
                        job.id(),
                        index,
                        attempt.number(),
                        attempt.id())
                : database.one(
                        "DELETE FROM attempts" + OWNED + cancelled,
                        row -> row.getBoolean(1),
                        job.id(),
                        index,
                        attempt.number(),
                        attempt.id());
        if (owned.isEmpty()) {
            return null;
        }
        Standing next = standing(job, index).after(ending, job.spec().policy().retries());
        if (next.state() == TaskState.QUEUED && owned.get()) {
            next = next.in(TaskState.CANCELLED);
        } else if (next.state() == TaskState.QUEUED && queue.tasks().rest(job.id()) == TaskState.HELD) {
            next = next.in(TaskState.HELD);
        }
        store(job, index, next, counts ? attempt.number() : attempt.number() - 1);
        if (next.state().isFailure() && job.spec().policy().has(Policy.Trait.FAIL_FAST)) {
            queue.transitions().cancel(Transitions.Scope.of(job.id()));
            queue.transitions().announce();
        }
        return next;
    }

    @Override
    public void excuse(Job job, int index) {
        Task task = queue.tasks().get(job, index);
        Standing standing = task.standing();
        Attempt latest = task.latest();
        Ending ending = latest == null ? null : latest.ending();
        TaskState rest = queue.tasks().rest(job.id());
        boolean open = standing.state() == TaskState.FAILED || standing.state() == TaskState.QUEUED;
        if (open
                && !rest.isSettled()
                && standing.mishaps() < Standing.MOST_MISHAPS
                && ending != null
                && ending.outcome() instanceof Outcome.Exited exited) {
            Outcome displaced = new Outcome.Displaced(exited.code(), Outcome.Displaced.Cause.FAULTY_DEVICE);
            database.update(
                    "UPDATE attempts SET ending = ? WHERE job = ? AND idx = ? AND number = ?",
                    AttemptJson.of(new Ending(displaced, ending.at(), ending.usage()))
                            .toString(),
                    job.id(),
                    index,
                    task.attempts());
            store(
                    job,
                    index,
                    new Standing(
                            rest, Math.max(0, standing.failures() - 1), standing.mishaps() + 1, standing.alone(), 0),
                    task.attempts());
        }
    }

    @Override
    public void learnVram(Job job, long bytes) {
        database.update("UPDATE jobs SET learned_vram = ? WHERE id = ?", bytes, job.id());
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

    private void release(long job) {
        locks.unlock(job);
        locked.remove(job);
        inputs.remove(job);
        queue.jobs().forget(job);
    }

    private long storedRevision() {
        return database.number("SELECT value FROM settings WHERE name = 'revision'");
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

    private Standing standing(Job job, int index) {
        return database.one(
                        "SELECT " + TaskStore.STANDING + " FROM tasks t WHERE job = ? AND idx = ?",
                        row -> TaskStore.standing(row, 1),
                        job.id(),
                        index)
                .orElseThrow();
    }

    private void store(Job job, int index, Standing standing, int attempts) {
        database.update(
                "UPDATE tasks SET state = ?, failures = ?, mishaps = ?, alone = ?, not_before = ?, attempts = ?"
                        + " WHERE job = ? AND idx = ?",
                standing.state(),
                standing.failures(),
                standing.mishaps(),
                standing.alone(),
                standing.notBefore(),
                attempts,
                job.id(),
                index);
    }
}

package dev.stoker.source.queue;

import dev.stoker.json.Json;
import dev.stoker.json.SpecJson;
import dev.stoker.model.Counts;
import dev.stoker.model.Inputs;
import dev.stoker.model.Job;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Span;
import dev.stoker.model.StokerException;
import dev.stoker.model.StorageException;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.os.Self;
import dev.stoker.source.InputBlock;
import dev.stoker.source.InputSpool;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Jobs: storing, finding and ending them. */
public final class JobStore {
    private static final String SELECT = "SELECT id, edition, priority, tasks, streaming, foreground, created_at,"
            + " finished_at, learned_vram FROM jobs ";
    private static final int CACHED_SPECS = 50_000;

    private final Database database;
    private final DependencyStore dependencies;
    private final Map<Long, Edition> specs = new HashMap<>();

    private record Edition(long number, JobSpec spec) {}

    /** A job that another waits for, or only some of its {@code tasks}. */
    public record Dependency(
            long parent, boolean needsSuccess, @Nullable Span tasks) {
        public Dependency(long parent, boolean needsSuccess) {
            this(parent, needsSuccess, null);
        }

        /** The same tasks of another job. */
        public Dependency on(long job) {
            return new Dependency(job, needsSuccess, tasks);
        }

        /** As {@code --after} takes it. */
        public String reference() {
            return parent + (tasks == null ? "" : "." + tasks);
        }

        public String describe() {
            return (tasks == null ? "job " : tasks.size() == 1 ? "task " : "tasks ") + reference();
        }
    }

    /**
     * A job to store.
     *
     * @param digest the same for the same tasks in the same order; empty for a stream
     */
    public record Draft(
            JobSpec spec,
            Map<String, String> environment,
            String digest,
            int tasks,
            int priority,
            boolean foreground,
            List<Dependency> after) {
        public boolean isStream() {
            return digest.isEmpty();
        }
    }

    JobStore(Database database) {
        this.database = database;
        dependencies = new DependencyStore(database);
    }

    public long create(Draft draft, InputSpool inputs, long now) {
        long id = database.increment("job", 1);
        database.update(
                "INSERT INTO jobs (id, name, directory, digest, priority, tasks, streaming, foreground, created_at)"
                        + " VALUES (?, ?, ?, ?, 0, ?, ?, 0, ?)",
                id,
                new byte[0],
                Text.encode(draft.spec().origin().directory()),
                draft.digest(),
                draft.tasks(),
                draft.isStream(),
                now);
        inputs.forEachBlock((kind, first, bytes) -> insertBlock(id, kind, first, bytes));
        redraft(id, draft);
        return id;
    }

    /** Gives a job the terms and environment of a new submission of the same tasks. */
    public void redraft(long job, Draft draft) {
        database.update("DELETE FROM specs WHERE job = ?", job);
        database.update("INSERT INTO specs VALUES (?, '', ?)", job, Self.environmentBlock(draft.environment()));
        amend(job, draft.spec(), draft.foreground());
        setPriority(job, draft.priority());
        dependencies.replace(job, draft.after(), draft.spec().work().leader());
    }

    public void amend(long job, JobSpec spec, boolean foreground) {
        database.update(
                "UPDATE specs SET spec = ? WHERE job = ?", SpecJson.of(spec).toString(), job);
        database.update(
                "UPDATE jobs SET name = ?, foreground = ?, edition = ? WHERE id = ?",
                Text.encode(spec.name()),
                foreground,
                ThreadLocalRandom.current().nextLong(),
                job);
    }

    /** Adds lines to a stream, unless it has been ended. */
    public boolean append(long job, InputBlock lines, int tasks) {
        if (database.update("UPDATE jobs SET tasks = ? WHERE id = ? AND streaming = 1", tasks, job) == 0) {
            return false;
        }
        insertBlock(job, lines.kind(), lines.first(), lines.encode());
        return true;
    }

    /** Stores the records of more tasks. Follow it with {@link Transitions#welcome}. */
    public void add(Job job, InputSpool records, List<String> words) {
        int offset = job.tasks() - Objects.requireNonNullElse(job.spec().work().addedFrom(), job.tasks());
        records.forEachBlock((kind, first, bytes) -> insertBlock(job.id(), kind, offset + first, bytes));
        insertBlock(
                job.id(), Inputs.Kind.ADDITIONS, offset, new InputBlock(Inputs.Kind.ADDITIONS, offset, words).encode());
        grow(job, job.tasks() + records.count(Inputs.Kind.ADDED));
    }

    /** The arguments of each {@code stoker add}, oldest first. */
    public List<List<String>> additions(long job) {
        return database.list(
                "SELECT block FROM inputs WHERE job = ? AND kind = ? ORDER BY first",
                row -> InputBlock.decode(Inputs.Kind.ADDITIONS, 0, row.getBytes(1))
                        .records(),
                job,
                Inputs.Kind.ADDITIONS.name());
    }

    /** It loses its digest, or {@code --resume} of its first command would take it for the same tasks. */
    void grow(Job job, int tasks) {
        amend(job.id(), job.spec().withWork(job.spec().work().growingFrom(job.tasks())), job.foreground());
        database.update("UPDATE jobs SET tasks = ?, digest = 'grown' WHERE id = ?", tasks, job.id());
    }

    public void endStream(long job) {
        database.update("UPDATE jobs SET streaming = 0 WHERE id = ?", job);
    }

    public void setPriority(long job, int priority) {
        database.update("UPDATE jobs SET priority = ? WHERE id = ?", priority, job);
    }

    public Optional<Job> find(long id) {
        return database.one(SELECT + "WHERE id = ?", this::job, id);
    }

    public Job get(long id) {
        return find(id).orElseThrow(
                        () -> new UsageException("there is no job " + id + "; `stoker status` lists the jobs"));
    }

    public Optional<Job> latestNamed(String name) {
        return database.one(SELECT + "WHERE name = ? ORDER BY id DESC LIMIT 1", this::job, (Object) Text.encode(name));
    }

    /** Oldest first. */
    public List<Job> latest(int most) {
        return database.list(SELECT + "ORDER BY id DESC LIMIT ?", this::job, most)
                .reversed();
    }

    /** The latest jobs with an id below this one, oldest first. */
    public List<Job> before(long id, int most) {
        return database.list(SELECT + "WHERE id < ? ORDER BY id DESC LIMIT ?", this::job, id, most)
                .reversed();
    }

    /** The tasks of all jobs that have failed, timed out or been lost. */
    public long failures() {
        return database.number(
                "SELECT coalesce(sum(tasks), 0) FROM counts WHERE state IN (?, ?, ?)",
                TaskState.FAILED,
                TaskState.TIMED_OUT,
                TaskState.LOST);
    }

    public long count() {
        return database.number("SELECT count(*) FROM jobs");
    }

    public List<Job> unfinished() {
        return database.list(SELECT + "WHERE finished_at = 0 ORDER BY id", this::job);
    }

    /** Newest first. */
    public List<Job> submittedIn(String directory) {
        return database.list(
                SELECT + "WHERE directory = ? ORDER BY id DESC", this::job, (Object) Text.encode(directory));
    }

    public Optional<Job> latestWithDigest(String directory, String digest) {
        return database.one(
                SELECT + "WHERE directory = ? AND digest = ? ORDER BY id DESC LIMIT 1",
                this::job,
                Text.encode(directory),
                digest);
    }

    public Map<String, String> environment(long job) {
        return Self.parseEnvironment(
                database.one("SELECT environment FROM specs WHERE job = ?", row -> row.getBytes(1), job)
                        .orElse(new byte[0]));
    }

    public Inputs inputs(long job) {
        return InputBlock.reader((kind, position) -> database.one(
                        "SELECT first, block FROM inputs WHERE job = ? AND kind = ? AND first <= ? ORDER BY first DESC LIMIT 1",
                        row -> InputBlock.decode(kind, row.getInt(1), row.getBytes(2)),
                        job,
                        kind.name(),
                        position)
                .orElseThrow(() -> new StokerException("job " + job + " has been removed")));
    }

    public Counts counts(long job) {
        return database.reading(() -> {
            Map<TaskState, Integer> counts = new EnumMap<>(TaskState.class);
            database.list(
                            "SELECT state, tasks FROM counts WHERE job = ?1 UNION ALL SELECT rest,"
                                    + " tasks - (SELECT coalesce(sum(tasks), 0) FROM counts WHERE job = ?1) FROM jobs WHERE id = ?1",
                            row -> Map.entry(TaskState.of(row.getString(1)), row.getInt(2)),
                            job)
                    .forEach(count -> counts.merge(count.getKey(), count.getValue(), Integer::sum));
            return new Counts(counts);
        });
    }

    /** Those of {@code --after} and {@code --after-any}. */
    public List<Dependency> dependencies(long job) {
        return dependencies.of(job);
    }

    /** The jobs that come after this one or follow it. */
    public List<Long> dependents(long job) {
        return dependencies.dependents(job);
    }

    /** The jobs that have this one as their {@code --after-each}. */
    public List<Long> followers(long job) {
        return dependencies.dependentsOnTasks(job).stream()
                .filter(dependent -> find(dependent)
                        .filter(found ->
                                Long.valueOf(job).equals(found.spec().work().leader()))
                        .isPresent())
                .toList();
    }

    /** What still keeps the whole job from starting. */
    public List<Dependency> unmet(long job) {
        return dependencies.of(job).stream().filter(dependencies::isUnmet).toList();
    }

    /** The jobs that keep this whole one from starting. */
    public List<Long> awaited(long job) {
        return unmet(job).stream().map(Dependency::parent).distinct().toList();
    }

    /** The unfinished jobs that any of its tasks may be waiting for. */
    public List<Long> upstream(long job) {
        return Stream.concat(
                        awaited(job).stream(),
                        find(job)
                                .map(found -> found.spec().work().leader())
                                .flatMap(this::find)
                                .filter(leader -> !leader.isFinished())
                                .map(Job::id)
                                .stream())
                .toList();
    }

    /** Why the agent last left the job's next task waiting, or empty. */
    public String waiting(long job) {
        return database.one("SELECT waiting FROM jobs WHERE id = ?", row -> row.getString(1), job)
                .orElse("");
    }

    /** The ended jobs whose {@code --notify} command has not run to its end. */
    public List<Job> toNotify() {
        return database.list(SELECT + "WHERE notify_due = 1 AND finished_at <> 0", this::job);
    }

    /** Counts a start of the command, and returns the count, or 0 if none is due for this ending. The caller has a lock. */
    public long startNotification(Job job) {
        return database.number(
                                "SELECT notify_due FROM jobs WHERE id = ? AND finished_at = ?",
                                job.id(),
                                job.finishedAt())
                        == 0
                ? 0
                : database.increment("notify-" + job.id(), 1);
    }

    /** A job that has ended again meanwhile stays due. */
    public void endNotification(Job job) {
        database.update("UPDATE jobs SET notify_due = 0 WHERE id = ? AND finished_at = ?", job.id(), job.finishedAt());
        database.update("DELETE FROM counters WHERE name = ?", "notify-" + job.id());
        database.flush();
    }

    /** The jobs that still need this one: they wait for it, show its logs as their own, or follow it and could be retried. */
    public List<Long> neededBy(long job) {
        List<Long> needing = database.list(
                "SELECT job FROM borrowed_logs WHERE lender = ?1 UNION"
                        + " SELECT job FROM dependencies JOIN jobs ON id = job WHERE parent = ?1 AND finished_at = 0",
                row -> row.getLong(1),
                job);
        Stream<Long> unrun = followers(job).stream().filter(follower -> {
            Counts counts = counts(follower);
            return counts.of(TaskState.CANCELLED) + counts.of(TaskState.SKIPPED) > 0;
        });
        return Stream.concat(needing.stream(), unrun).distinct().toList();
    }

    /** Removes a finished job, and says whether it did. */
    public boolean remove(long job) {
        if (database.update("DELETE FROM jobs WHERE id = ? AND finished_at <> 0", job) == 0) {
            return false;
        }
        for (String table : database.jobTables()) {
            database.update("DELETE FROM " + table + " WHERE job = ?", job);
        }

        return true;
    }

    private void insertBlock(long job, Inputs.Kind kind, int first, byte[] bytes) {
        database.update(
                "INSERT INTO inputs VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", job, kind.name(), first, bytes);
    }

    private Job job(ResultSet row) throws SQLException {
        long id = row.getLong(1);
        return new Job(
                id,
                spec(id, row.getLong(2)),
                row.getInt(3),
                row.getInt(4),
                row.getBoolean(5),
                row.getBoolean(6),
                row.getLong(7),
                row.getLong(8),
                row.getLong(9),
                "");
    }

    private JobSpec spec(long job, long edition) {
        Edition cached = specs.get(job);
        if (cached == null || cached.number != edition) {
            if (specs.size() >= CACHED_SPECS) {
                specs.clear();
            }
            String text = database.one("SELECT spec FROM specs WHERE job = ?", row -> row.getString(1), job)
                    .orElseThrow(() -> new StorageException("job " + job + " has just been removed"));
            cached = new Edition(edition, SpecJson.spec(Json.parse(text)));
            specs.put(job, cached);
        }
        return cached.spec;
    }

    void forget(long job) {
        specs.remove(job);
    }
}

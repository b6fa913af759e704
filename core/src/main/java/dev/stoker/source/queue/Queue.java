package dev.stoker.source.queue;

import dev.stoker.json.Json;
import dev.stoker.os.FileBell;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;

/** A queue, in one SQLite file or on PostgreSQL, which the command line and agents open directly. For one thread at a time. */
public final class Queue implements AutoCloseable {
    private final Database database;
    private final Layout layout;
    private final JobStore jobs;
    private final TaskStore tasks;
    private final AttemptStore attempts;
    private final MetricStore metrics;
    private final Transitions transitions;

    /** Where the queue keeps its parts. Touching {@code bell} wakes the agents. */
    public record Layout(Path file, Path logs, Path bell) {}

    /** The queue closes {@code database}. */
    public Queue(Layout layout, Database database) {
        this.layout = layout;
        this.database = database;
        jobs = new JobStore(database);
        tasks = new TaskStore(database, jobs, layout.logs);
        attempts = new AttemptStore(database, tasks);
        metrics = new MetricStore(database);
        transitions = new Transitions(database, jobs, tasks, metrics);
    }

    public Database database() {
        return database;
    }

    public AttemptStore attempts() {
        return attempts;
    }

    public MetricStore metrics() {
        return metrics;
    }

    public JobStore jobs() {
        return jobs;
    }

    public TaskStore tasks() {
        return tasks;
    }

    public Transitions transitions() {
        return transitions;
    }

    /** Stores a request whole, so that it survives a power cut, and wakes the agents. */
    public <T> T request(Supplier<T> steps) {
        T result = requestUnsynced(steps);
        sync();
        return result;
    }

    /** A {@link #request} without a result. */
    public void store(Runnable steps) {
        request(() -> {
            steps.run();
            return true;
        });
    }

    public void sync() {
        database.flush();
    }

    /** It survives a power cut only after {@link #sync}, which an agent calls each second. */
    public <T> T requestUnsynced(Supplier<T> steps) {
        T result = database.transaction(() -> {
            transitions.announce();
            return steps.get();
        });
        FileBell.ring(layout.bell);
        return result;
    }

    /** Cancels a whole job, as a request. */
    public void cancel(long job) {
        request(() -> {
            transitions.cancel(Transitions.Scope.of(job));
            return transitions.conclude(job, System.currentTimeMillis());
        });
    }

    /** Reads one consistent state. */
    public <T> T reading(Supplier<T> steps) {
        return database.reading(steps);
    }

    public Optional<Json> setting(String name) {
        return database.one("SELECT value FROM settings WHERE name = ?", row -> Json.parse(row.getString(1)), name);
    }

    public void set(String name, Json value) {
        database.update("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value.toString());
    }

    /** The first problem that SQLite finds in the file, if any. */
    public Optional<String> damage() {
        return database.damage();
    }

    /** Gives the space of removed jobs back, if enough is unused to be worth rewriting the file. */
    public void compact() {
        database.compact();
    }

    public Layout layout() {
        return layout;
    }

    @Override
    public void close() {
        database.close();
    }
}

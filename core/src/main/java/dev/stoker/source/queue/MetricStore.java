package dev.stoker.source.queue;

import dev.stoker.model.Attempt;
import dev.stoker.model.Curve;
import dev.stoker.model.Score;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.TaskState;
import dev.stoker.source.StoredMetrics;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The metrics and curves of each task's latest attempt. They are two more kinds of block in the table of inputs, because
 * only an administrator could add a table to a lab's queue, and because every release removes those with their job.
 */
public final class MetricStore {
    private static final String METRICS = "METRICS";
    private static final String CURVES = "CURVES";

    private final Database database;

    MetricStore(Database database) {
        this.database = database;
    }

    /** Of the tasks that have reported something, in order. */
    public List<Score> scores(long job) {
        return database.list(
                "SELECT i.first, t.state, i.block FROM inputs i CROSS JOIN tasks t"
                        + " WHERE i.job = ?1 AND i.kind = ?2 AND t.job = ?1 AND t.idx = i.first ORDER BY i.first",
                row -> new Score(row.getInt(1), TaskState.of(row.getString(2)), StoredMetrics.metrics(row.getBytes(3))),
                job,
                METRICS);
    }

    public TaskMetrics metrics(TaskId task) {
        return block(task, METRICS).map(StoredMetrics::metrics).orElse(TaskMetrics.NONE);
    }

    public Map<String, Curve> curves(TaskId task) {
        return block(task, CURVES).map(StoredMetrics::curves).orElse(Map.of());
    }

    /** Does nothing unless the attempt still owns its task. Call it inside a transaction. */
    void save(Attempt attempt, TaskMetrics metrics, Map<String, Curve> curves) {
        TaskId task = attempt.task();
        if (database.number(
                        "SELECT 1 FROM attempts" + AttemptStore.OWNED,
                        task.job(),
                        task.index(),
                        attempt.number(),
                        attempt.id())
                == 0) {
            return;
        }
        if (metrics.equals(TaskMetrics.NONE)) {
            database.update(
                    "DELETE FROM inputs WHERE job = ? AND kind IN (?, ?) AND first = ?",
                    task.job(),
                    METRICS,
                    CURVES,
                    task.index());
        } else {
            put(task, METRICS, StoredMetrics.of(metrics));
            put(task, CURVES, StoredMetrics.of(curves));
        }
    }

    /** For a task that takes over the result of another. */
    void copy(TaskId from, TaskId to) {
        List.of(METRICS, CURVES).forEach(kind -> block(from, kind).ifPresent(bytes -> put(to, kind, bytes)));
    }

    private Optional<byte[]> block(TaskId task, String kind) {
        return database.one(
                "SELECT block FROM inputs WHERE job = ? AND kind = ? AND first = ?",
                row -> row.getBytes(1),
                task.job(),
                kind,
                task.index());
    }

    private void put(TaskId task, String kind, byte[] bytes) {
        if (database.update(
                        "UPDATE inputs SET block = ? WHERE job = ? AND kind = ? AND first = ?",
                        bytes,
                        task.job(),
                        kind,
                        task.index())
                == 0) {
            database.update("INSERT INTO inputs VALUES (?, ?, ?, ?)", task.job(), kind, task.index(), bytes);
        }
    }
}

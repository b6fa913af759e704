package dev.stoker.source.queue;

import dev.stoker.json.Json;
import dev.stoker.model.Span;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.source.queue.JobStore.Dependency;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Which job waits for which. The table has a row for each pair of jobs. A job that depends on single tasks, or follows a
 * leader, also has its whole list in a block of the inputs, since only an administrator could add a column in a lab.
 */
final class DependencyStore {
    /** For a row of the table. */
    static final String IS_ON_TASKS =
            "EXISTS (SELECT 1 FROM inputs i WHERE i.job = dependencies.job AND i.kind = 'AFTER')";

    private final Database database;

    DependencyStore(Database database) {
        this.database = database;
    }

    void replace(long job, List<Dependency> after, @Nullable Long leader) {
        database.update("DELETE FROM dependencies WHERE job = ?", job);
        database.update("DELETE FROM inputs WHERE job = ? AND kind = 'AFTER'", job);
        Map<Long, Boolean> parents = new HashMap<>();
        after.forEach(dependency -> parents.merge(dependency.parent(), dependency.needsSuccess(), Boolean::logicalOr));
        if (leader != null) {
            parents.putIfAbsent(leader, false);
        }
        parents.forEach((parent, needsSuccess) ->
                database.update("INSERT INTO dependencies VALUES (?, ?, ?)", job, parent, needsSuccess));
        if (leader != null || after.stream().anyMatch(dependency -> dependency.tasks() != null)) {
            if (Collections.max(parents.keySet()) >= job) {
                // So that changes can be passed along these links without going round in a circle.
                throw new UsageException(
                        "job " + job
                                + ", which this resumes, can depend on tasks only if all that it waits for is older; change --after");
            }
            Json list = new Json()
                    .put(
                            "after",
                            after.stream().distinct().map(DependencyStore::json).toList());
            database.update("INSERT INTO inputs VALUES (?, 'AFTER', 0, ?)", job, Text.encode(list.toString()));
        }
    }

    List<Dependency> of(long job) {
        List<Dependency> rows = database.list(
                "SELECT parent, needs_success FROM dependencies WHERE job = ?",
                row -> new Dependency(row.getLong(1), row.getBoolean(2)),
                job);
        return rows.isEmpty()
                ? rows
                : database.one(
                                "SELECT block FROM inputs WHERE job = ? AND kind = 'AFTER'",
                                row -> Json.parse(Text.decode(row.getBytes(1)))
                                        .objects("after", DependencyStore::dependency),
                                job)
                        .orElse(rows);
    }

    List<Long> dependents(long job) {
        return database.list("SELECT job FROM dependencies WHERE parent = ? ORDER BY job", row -> row.getLong(1), job);
    }

    /** Those dependents to which a single task may matter. */
    List<Long> dependentsOnTasks(long job) {
        return database.list(
                "SELECT job FROM dependencies WHERE parent = ? AND " + IS_ON_TASKS + " ORDER BY job",
                row -> row.getLong(1),
                job);
    }

    /** A task that has failed stays unmet, so that nothing starts before the job is skipped. */
    boolean isUnmet(Dependency dependency) {
        Span span = dependency.tasks();
        return span == null
                ? database.number("SELECT count(*) FROM jobs WHERE id = ? AND finished_at = 0", dependency.parent()) > 0
                : states(dependency.parent(), span).stream()
                        .anyMatch(
                                state -> dependency.needsSuccess() ? state != TaskState.SUCCEEDED : !state.isSettled());
    }

    /** Those that the tasks are in; none if their job has been removed. */
    List<TaskState> states(long job, Span span) {
        return database.list(
                "SELECT state FROM tasks WHERE job = ?1 AND idx BETWEEN ?2 AND ?3 UNION SELECT rest FROM jobs WHERE id = ?1"
                        + " AND (SELECT count(*) FROM tasks WHERE job = ?1 AND idx BETWEEN ?2 AND ?3) < ?4",
                row -> TaskState.of(row.getString(1)),
                job,
                span.first(),
                span.last(),
                span.size());
    }

    private static Json json(Dependency dependency) {
        Json json = new Json().put("job", dependency.parent()).put("needs_success", dependency.needsSuccess());
        Span span = dependency.tasks();
        return span == null ? json : json.put("first", span.first()).put("last", span.last());
    }

    private static Dependency dependency(Json json) {
        return new Dependency(
                json.number("job"),
                json.flag("needs_success"),
                json.has("first") ? new Span(json.integer("first"), json.integer("last")) : null);
    }
}

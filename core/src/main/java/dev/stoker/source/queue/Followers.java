package dev.stoker.source.queue;

import dev.stoker.model.Inputs;
import dev.stoker.model.Job;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskState;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * Keeps the tasks of an {@code --after-each} job, the follower, in step with those of its leader. A follower's task can
 * start only if it has a row, and it gets one when the leader's task of the same index ends. A row that is made earlier
 * has a retry delay that never ends, so agents need no other query to pass it over.
 */
final class Followers {
    private static final String LEADERS_STATE =
            "coalesce((SELECT p.state FROM tasks p WHERE p.job = ?2 AND p.idx = tasks.idx), ?3)";
    /** A task that has run needs its leader no longer, which may have been removed since. */
    private static final String NEVER_RUN = " WHERE job = ?1 AND state = ?4 AND attempts = 0 AND ";

    private static final String UNSUCCESSFUL = "('failed', 'timed_out', 'cancelled', 'skipped', 'lost')";

    private final Database database;
    private final JobStore jobs;
    private final TaskStore tasks;

    Followers(Database database, JobStore jobs, TaskStore tasks) {
        this.database = database;
        this.jobs = jobs;
        this.tasks = tasks;
    }

    /** What becomes of a task whose leader has ended without success. Pruning is no failure for either of them. */
    static TaskState fate(TaskState leader) {
        return leader == TaskState.PRUNED ? leader : TaskState.SKIPPED;
    }

    /** Writes only this task's row, so agents may do it side by side. Says whether that has ended the task. */
    boolean passOn(TaskId follower, TaskState leader) {
        database.update(
                "INSERT INTO tasks (job, idx, state) SELECT id, ?2, rest FROM jobs WHERE id = ?1 ON CONFLICT DO NOTHING",
                follower.job(),
                follower.index());
        if (leader == TaskState.SUCCEEDED) {
            database.update(
                    "UPDATE tasks SET not_before = 0 WHERE job = ? AND idx = ? AND attempts = 0",
                    follower.job(),
                    follower.index());
            return false;
        }
        return database.update(
                        "UPDATE tasks SET state = ?, not_before = 0 WHERE job = ? AND idx = ? AND attempts = 0 AND state IN ('queued', 'held')",
                        fate(leader),
                        follower.job(),
                        follower.index())
                > 0;
    }

    /** Gives a follower its leader's parameters, with the tasks that have been added since. */
    void copyPoints(Job follower, long leader) {
        for (Inputs.Kind kind : List.of(Inputs.Kind.ROWS, Inputs.Kind.ADDED)) {
            database.update(
                    "INSERT INTO inputs SELECT ?1, kind, first, block FROM inputs WHERE job = ?2 AND kind = ?3 ON CONFLICT DO NOTHING",
                    follower.id(),
                    leader,
                    kind.name());
        }
        jobs.find(leader)
                .filter(found -> found.tasks() > follower.tasks())
                .ifPresent(found -> jobs.grow(follower, found.tasks()));
    }

    /** Gives rows to the tasks whose leaders are in these states. */
    void mirror(long follower, long leader, Set<TaskState> states) {
        for (TaskState state : states) {
            database.update(
                    "INSERT INTO tasks (job, idx, state) SELECT ?1, idx, ?3 FROM tasks"
                            + database.usingIndex("tasks_by_state")
                            + " WHERE state = ?4 AND job = ?2 ON CONFLICT DO NOTHING",
                    follower,
                    leader,
                    tasks.rest(follower),
                    state);
        }
    }

    /**
     * After any change to either job. Tasks that are done, or that nothing has happened to, cost nothing.
     *
     * @param mayGoOn whether skipped tasks may wait again
     */
    void align(long follower, long leader, boolean mayGoOn) {
        mirror(follower, leader, EnumSet.complementOf(EnumSet.of(TaskState.SUCCEEDED, TaskState.PRUNED)));
        TaskState theirs = tasks.rest(leader);
        TaskState own = tasks.rest(follower);
        boolean frees = mayGoOn && own != TaskState.CANCELLED;
        if (theirs.isSettled() ? !own.isSettled() : frees && own == TaskState.SKIPPED) {
            database.update(
                    "UPDATE jobs SET rest = ? WHERE id = ?",
                    theirs.isSettled() ? TaskState.SKIPPED : TaskState.QUEUED,
                    follower);
        }
        String move = "UPDATE tasks SET state = ?5, not_before = 0" + NEVER_RUN + LEADERS_STATE;
        if (frees) {
            database.update(
                    move + " NOT IN " + UNSUCCESSFUL,
                    follower,
                    leader,
                    theirs,
                    TaskState.SKIPPED,
                    own == TaskState.HELD ? own : TaskState.QUEUED);
        }
        for (TaskState waiting : List.of(TaskState.QUEUED, TaskState.HELD)) {
            database.update(move + " IN " + UNSUCCESSFUL, follower, leader, theirs, waiting, TaskState.SKIPPED);
            database.update(move + " = 'pruned'", follower, leader, theirs, waiting, TaskState.PRUNED);
        }
        database.update(
                "UPDATE tasks SET not_before = ?5" + NEVER_RUN + "not_before = 0 AND " + LEADERS_STATE
                        + " <> 'succeeded'",
                follower,
                leader,
                theirs,
                TaskState.QUEUED,
                2 * TaskStore.NEVER);
    }
}

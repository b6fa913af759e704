package dev.stoker.source.queue;

import dev.stoker.json.AttemptJson;
import dev.stoker.model.Attempt;
import dev.stoker.model.Ending;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Outcome;
import dev.stoker.model.RetryState;
import dev.stoker.model.StopReason;
import dev.stoker.model.Task;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskState;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Writes attempts, and what they mean for their tasks. Each write counts only if the attempt still owns its task. */
public final class AttemptStore {
    static final String OWNED = " WHERE job = ? AND idx = ? AND number = ? AND id = ? AND ending IS NULL";

    private final Database database;
    private final TaskStore tasks;

    AttemptStore(Database database, TaskStore tasks) {
        this.database = database;
        this.tasks = tasks;
    }

    public static boolean haltsJob(Job job, @Nullable RetryState next) {
        return next != null && next.state().isFailure() && job.spec().policy().has(JobSettings.FAIL_FAST);
    }

    /** Marks a queued task that has a row as running, if this is its next attempt. */
    public boolean takeQueued(Attempt attempt) {
        return database.update(
                        "UPDATE tasks SET state = 'running', attempts = ?3, not_before = 0"
                                + " WHERE job = ?1 AND idx = ?2 AND state = 'queued' AND attempts = ?3 - 1",
                        attempt.task().job(),
                        attempt.task().index(),
                        attempt.number())
                > 0;
    }

    /** The values of job, idx, number, id, started_at, seat and log. */
    public Object[] columns(Attempt attempt) {
        return new Object[] {
            attempt.task().job(),
            attempt.task().index(),
            attempt.number(),
            attempt.id(),
            attempt.startedAt() + database.clockLead(),
            AttemptJson.of(attempt.location()).toString(),
            tasks.storedLog(attempt.log())
        };
    }

    void annotate(Attempt attempt) {
        TaskId task = attempt.task();
        database.update(
                "UPDATE attempts SET started_at = ?, seat = ?" + OWNED,
                attempt.startedAt() + database.clockLead(),
                AttemptJson.of(attempt.location()).toString(),
                task.job(),
                task.index(),
                attempt.number(),
                attempt.id());
    }

    void noteStop(Attempt attempt, StopReason reason) {
        TaskId task = attempt.task();
        database.update(
                "UPDATE attempts SET stop = coalesce(stop, ?)" + OWNED,
                reason.name(),
                task.job(),
                task.index(),
                attempt.number(),
                attempt.id());
    }

    /** Null if the attempt no longer owns its task. */
    public @Nullable RetryState finish(Job job, Attempt attempt, Ending ending) {
        int index = attempt.task().index();
        boolean counts = !(ending.outcome() instanceof Outcome.NotStarted);
        long lead = database.clockLead();
        String cancelled = " RETURNING coalesce(stop, '') = 'CANCELLED'";
        Optional<Boolean> owned = counts
                ? database.one(
                        "UPDATE attempts SET started_at = ?, seat = ?, ending = ?, ended_at = ?" + OWNED + cancelled,
                        row -> row.getBoolean(1),
                        attempt.startedAt() + lead,
                        AttemptJson.of(attempt.location()).toString(),
                        AttemptJson.of(ending.shifted(lead)).toString(),
                        ending.at() + lead,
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
        RetryState next =
                retryState(job, index).after(ending, job.spec().policy().retries());
        if (next.state() == TaskState.QUEUED && owned.get()) {
            next = next.in(TaskState.CANCELLED);
        } else if (next.state() == TaskState.QUEUED && tasks.rest(job.id()) == TaskState.HELD) {
            next = next.in(TaskState.HELD);
        }
        store(job, index, next, counts ? attempt.number() : attempt.number() - 1);
        return next;
    }

    void excuse(Job job, int index) {
        Task task = tasks.get(job, index);
        RetryState retryState = task.retryState();
        Attempt latest = task.latest();
        Ending ending = latest == null ? null : latest.ending();
        TaskState rest = tasks.rest(job.id());
        boolean open = retryState.state() == TaskState.FAILED || retryState.state() == TaskState.QUEUED;
        if (open
                && !rest.isSettled()
                && retryState.mishaps() < RetryState.MOST_MISHAPS
                && ending != null
                && ending.outcome() instanceof Outcome.Exited exited) {
            Outcome displaced = new Outcome.Displaced(exited.code(), Outcome.Displaced.Cause.FAULTY_DEVICE);
            database.update(
                    "UPDATE attempts SET ending = ? WHERE job = ? AND idx = ? AND number = ?",
                    AttemptJson.of(new Ending(displaced, ending.at() + database.clockLead(), ending.usage()))
                            .toString(),
                    job.id(),
                    index,
                    task.attempts());
            store(
                    job,
                    index,
                    new RetryState(
                            rest,
                            Math.max(0, retryState.failures() - 1),
                            retryState.mishaps() + 1,
                            retryState.alone(),
                            0),
                    task.attempts());
        }
    }

    private RetryState retryState(Job job, int index) {
        return database.one(
                        "SELECT " + TaskStore.STANDING + " FROM tasks t WHERE job = ? AND idx = ?",
                        row -> TaskStore.retryState(row, 1),
                        job.id(),
                        index)
                .orElseThrow();
    }

    private void store(Job job, int index, RetryState retryState, int attempts) {
        database.update(
                "UPDATE tasks SET state = ?, failures = ?, mishaps = ?, alone = ?, not_before = ?, attempts = ?"
                        + " WHERE job = ? AND idx = ?",
                retryState.state(),
                retryState.failures(),
                retryState.mishaps(),
                retryState.alone(),
                retryState.notBefore() == 0 ? 0 : retryState.notBefore() + database.clockLead(),
                attempts,
                job.id(),
                index);
    }
}

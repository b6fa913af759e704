package dev.stoker.source.queue;

import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.Limits;
import dev.stoker.model.Span;
import dev.stoker.model.StopReason;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskState;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Changes of state that users ask for, and the end of a job. Each is called inside a transaction. */
public final class Transitions {
    private static final int LARGE_RANGE = 100_000;
    private static final Set<TaskState> WAITING = EnumSet.of(TaskState.QUEUED, TaskState.HELD);
    private static final Set<TaskState> UNSUCCESSFUL =
            EnumSet.of(TaskState.FAILED, TaskState.TIMED_OUT, TaskState.CANCELLED, TaskState.SKIPPED, TaskState.LOST);

    private final Database database;
    private final JobStore jobs;
    private final TaskStore tasks;
    private final MetricStore metrics;
    private final DependencyStore dependencies;
    private final Followers followers;

    /** The tasks of a job that are in one of {@code states}, and in one of {@code spans} unless that is null. */
    public record Scope(long job, @Nullable List<Span> spans, Set<TaskState> states) {
        public static Scope of(long job) {
            return new Scope(job, null, EnumSet.allOf(TaskState.class));
        }

        List<Span> bounds() {
            return spans == null ? List.of(new Span(0, Limits.TASKS)) : spans;
        }

        List<TaskState> among(Set<TaskState> wanted) {
            return wanted.stream().filter(states::contains).toList();
        }
    }

    Transitions(Database database, JobStore jobs, TaskStore tasks, MetricStore metrics) {
        this.metrics = metrics;
        this.database = database;
        this.jobs = jobs;
        this.tasks = tasks;
        dependencies = new DependencyStore(database);
        followers = new Followers(database, jobs, tasks);
    }

    /** Cancels what waits and asks what runs to stop. Returns how many tasks that is. */
    public int cancel(Scope scope) {
        if (scope.equals(Scope.of(scope.job))) {
            jobs.endStream(scope.job);
            // Or a retry of its leader would bring it back.
            if (jobs.find(scope.job)
                    .filter(job -> job.spec().work().leader() != null)
                    .isPresent()) {
                database.update("UPDATE jobs SET rest = 'cancelled' WHERE id = ? AND rest = 'skipped'", scope.job);
            }
        }
        return move(scope, WAITING, TaskState.CANCELLED) + stop(scope, StopReason.CANCELLED);
    }

    /** Asks what runs to stop, so that it runs again. */
    public int requeue(Scope scope) {
        return stop(scope, StopReason.REQUEUED);
    }

    public int hold(Scope scope) {
        return move(scope, EnumSet.of(TaskState.QUEUED), TaskState.HELD);
    }

    public int unhold(Scope scope) {
        return move(scope, EnumSet.of(TaskState.HELD), TaskState.QUEUED);
    }

    /** Queues what did not succeed, with all its retries. */
    public int retry(Scope scope) {
        for (TaskState state : scope.among(UNSUCCESSFUL)) {
            for (Span span : scope.bounds()) {
                database.update(
                        "UPDATE tasks SET failures = 0, mishaps = 0 WHERE state = ? AND job = ? AND idx BETWEEN ? AND ?",
                        state,
                        scope.job,
                        span.first(),
                        span.last());
            }
        }
        int queued = move(scope, UNSUCCESSFUL, TaskState.QUEUED);
        if (queued > 0) {
            database.update("UPDATE jobs SET finished_at = 0 WHERE id = ?", scope.job);
        }
        return queued;
    }

    /** Queues the tasks that have just been added to a job, whatever became of its others. In a held job they are held. */
    public void welcome(long job, Span added) {
        if (tasks.rest(job).isSettled()) {
            touch(job, added);
            move(new Scope(job, List.of(added), EnumSet.allOf(TaskState.class)), UNSUCCESSFUL, TaskState.QUEUED);
        }
        database.update("UPDATE jobs SET finished_at = 0 WHERE id = ?", job);
        spread(job);
    }

    /** For a new job: skips it if something that it needs has ended without success, and starts it following its leader. */
    public void applyDependencies(long job) {
        Job found = jobs.get(job);
        Long leader = found.spec().work().leader();
        if (leader != null) {
            followers.copyPoints(found, leader);
            followers.mirror(job, leader, EnumSet.of(TaskState.SUCCEEDED, TaskState.PRUNED));
            align(job, true);
        }
        if (failedParent(job).isPresent()) {
            skip(job);
        }
    }

    public Optional<Long> failedParent(long job) {
        return failedDependency(job).map(JobStore.Dependency::parent);
    }

    public Optional<JobStore.Dependency> failedDependency(long job) {
        return jobs.dependencies(job).stream().filter(this::hasFailed).findFirst();
    }

    /**
     * Tells the followers of a task that it has ended. It writes only their own rows, so agents may do it side by side.
     * If it returns true, other jobs depend on the task, and a request has to {@link #review} them.
     */
    public boolean passOn(TaskId task, TaskState state) {
        boolean matters = false;
        for (long dependent : state.isSettled() ? dependencies.dependentsOnTasks(task.job()) : List.<Long>of()) {
            TaskId follower = new TaskId(dependent, task.index());
            boolean follows = follows(dependent, task.job());
            if (follows && followers.passOn(follower, state)) {
                passOn(follower, Followers.fate(state));
            }
            matters |= follows
                    || jobs.dependencies(dependent).stream()
                            .anyMatch(each -> each.parent() == task.job()
                                    && each.tasks() != null
                                    && each.tasks().contains(task.index()));
        }
        return matters;
    }

    /** Skips or ends the jobs that depend on single tasks of this one, where that is due. */
    public void review(long job, long now) {
        for (long dependent : dependencies.dependentsOnTasks(job)) {
            skipIfFailed(dependent, job);
            end(dependent, now);
            if (follows(dependent, job)) {
                review(dependent, now);
            }
        }
    }

    /** Brings the job's followers in step, after any change to its tasks. */
    private void spread(long job) {
        for (long dependent : jobs.followers(job)) {
            Job follower = jobs.get(dependent);
            if (follower.tasks() < jobs.get(job).tasks()) {
                followers.copyPoints(follower, job);
            }
            align(dependent, true);
            if (jobs.counts(dependent).unsettled() > 0) { // Its `run`, if it had one, has left.
                database.update(
                        "UPDATE jobs SET finished_at = 0, foreground = 0 WHERE id = ? AND finished_at <> 0", dependent);
            }
            spread(dependent);
        }
    }

    /** After a task's failure has been put down to its GPU: takes back all that the failure has skipped. */
    public void reprieve(TaskId task) {
        spread(task.job());
        tasks.attempts(task).reversed().stream()
                .flatMap(attempt -> Stream.ofNullable(attempt.ending()))
                .findFirst()
                .ifPresent(failure -> bringBack(task.job(), failure.at()));
    }

    /** Makes the jobs that waited for one job wait for the job that resumes it. */
    public void passDependents(long from, long to) {
        database.update(
                "UPDATE dependencies SET parent = ?2 WHERE parent = ?1 AND job <> ?2 AND job NOT IN (SELECT job FROM dependencies WHERE parent = ?2)"
                        // The new job numbers its tasks in its own way.
                        + " AND NOT " + DependencyStore.IS_ON_TASKS,
                from,
                to);
    }

    /** Ends a job whose tasks are all settled, then the jobs that this skips. Says whether the job is over. */
    public boolean conclude(long job, long now) {
        review(job, now);
        end(job, now);
        return jobs.find(job).map(Job::isFinished).orElse(true);
    }

    private void end(long job, long now) {
        Deque<Long> pending = new ArrayDeque<>(List.of(job));
        while (!pending.isEmpty()) {
            long id = pending.removeFirst();
            Job found = jobs.find(id).orElse(null);
            if (found == null || found.isFinished() || found.streaming()) {
                continue;
            }
            Counts counts = jobs.counts(id);
            if (counts.unsettled() > 0) {
                continue;
            }
            boolean notifies = !found.spec().policy().notifyCommand().isEmpty();
            database.update(
                    "UPDATE jobs SET finished_at = ?, waiting = '', notify_due = ? WHERE id = ?", now, notifies, id);
            // A job that is retried is no longer paused.
            database.update("DELETE FROM counters WHERE name LIKE ?", "pause " + id + " %");
            for (long dependent : dependencies.dependents(id)) {
                announce();
                if (!counts.allSucceeded()) {
                    skipIfFailed(dependent, id);
                    pending.add(dependent);
                }
            }
        }
    }

    /**
     * Gives a waiting task the attempt of an equal task in an earlier job. A success is copied; an attempt that still
     * runs is moved, so that it has one owner.
     */
    public boolean inherit(TaskId heir, TaskId earlier) {
        touch(heir.job(), Span.of(heir.index()));
        int changed = database.update(
                "UPDATE tasks SET state = earlier.state, not_before = 0, attempts = CASE WHEN earlier.attempts > tasks.attempts"
                        + " THEN earlier.attempts ELSE tasks.attempts + 1 END FROM (SELECT state, attempts FROM tasks WHERE job = ? AND idx = ?) earlier"
                        + " WHERE job = ? AND idx = ? AND tasks.state IN ('queued', 'held')",
                earlier.job(),
                earlier.index(),
                heir.job(),
                heir.index());
        if (changed == 0) {
            return false;
        }
        database.update(
                "INSERT INTO attempts SELECT ?1, ?2, (SELECT attempts FROM tasks WHERE job = ?1 AND idx = ?2),"
                        + " id, started_at, seat, log, stop, ending, ended_at FROM attempts WHERE job = ?3 AND idx = ?4"
                        + " ORDER BY number DESC LIMIT 1",
                heir.job(),
                heir.index(),
                earlier.job(),
                earlier.index());
        metrics.copy(earlier, heir);
        passOn(heir, dependencies.states(heir.job(), Span.of(heir.index())).getFirst());
        database.update("INSERT INTO borrowed_logs VALUES (?, ?) ON CONFLICT DO NOTHING", heir.job(), earlier.job());
        if (database.update(
                        "DELETE FROM attempts WHERE job = ? AND idx = ? AND ending IS NULL",
                        earlier.job(),
                        earlier.index())
                > 0) {
            database.update(
                    "UPDATE tasks SET state = 'cancelled', attempts = attempts - 1 WHERE job = ? AND idx = ?",
                    earlier.job(),
                    earlier.index());
            passOn(earlier, TaskState.CANCELLED);
        }
        return true;
    }

    /** Tells agents to read their jobs again. */
    public void announce() {
        // From a random start, so that an agent cannot take a new database for the one that it has read.
        database.increment("revision", ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE / 2));
    }

    /** Queues the jobs downstream that were skipped at or after a time, and no longer have to be. */
    private void bringBack(long job, long since) {
        for (long dependent : dependencies.dependents(job)) {
            Job found = jobs.get(dependent);
            boolean returns = found.finishedAt() >= since
                    && !found.foreground()
                    && tasks.rest(dependent) == TaskState.SKIPPED
                    && failedParent(dependent).isEmpty()
                    && retry(new Scope(dependent, null, EnumSet.of(TaskState.SKIPPED))) > 0;
            if (returns || follows(dependent, job)) {
                bringBack(dependent, since);
            }
        }
    }

    private boolean follows(long job, long leader) {
        return Long.valueOf(leader).equals(jobs.get(job).spec().work().leader());
    }

    private void align(long job, boolean mayFree) {
        Long leader = jobs.get(job).spec().work().leader();
        if (leader != null) {
            followers.align(job, leader, mayFree && failedParent(job).isEmpty());
        }
    }

    private boolean hasFailed(JobStore.Dependency dependency) {
        if (!dependency.needsSuccess()) {
            return false;
        }
        Span span = dependency.tasks();
        if (span != null) {
            return dependencies.states(dependency.parent(), span).stream()
                    .anyMatch(state -> state.isSettled() && state != TaskState.SUCCEEDED);
        }
        return jobs.find(dependency.parent()).filter(Job::isFinished).isPresent()
                && !jobs.counts(dependency.parent()).allSucceeded();
    }

    private void skipIfFailed(long job, long parent) {
        if (jobs.dependencies(job).stream().anyMatch(each -> each.parent() == parent && hasFailed(each))) {
            skip(job);
        }
    }

    private void skip(long job) {
        jobs.endStream(job);
        move(Scope.of(job), WAITING, TaskState.SKIPPED);
    }

    /** Only a cancellation replaces an earlier reason. */
    private int stop(Scope scope, StopReason reason) {
        int count = 0;
        for (Span span : scope.states.contains(TaskState.RUNNING) ? scope.bounds() : List.<Span>of()) {
            count += database.update(
                    "UPDATE attempts SET stop = ?4 WHERE job = ?1 AND ending IS NULL AND (stop IS NULL OR ?4 = 'CANCELLED') AND idx IN"
                            + " (SELECT idx FROM tasks WHERE state = 'running' AND job = ?1 AND idx BETWEEN ?2 AND ?3)",
                    scope.job,
                    span.first(),
                    span.last(),
                    reason.name());
        }
        return count;
    }

    private int move(Scope scope, Set<TaskState> from, TaskState to) {
        int before = jobs.counts(scope.job).of(to);
        if (scope.among(from).contains(tasks.rest(scope.job))) {
            moveUntouched(scope, to);
        }
        for (TaskState state : scope.among(from)) {
            for (Span span : scope.bounds()) {
                database.update(
                        "UPDATE tasks SET state = ?, not_before = 0 WHERE state = ? AND job = ? AND idx BETWEEN ? AND ?",
                        to,
                        state,
                        scope.job,
                        span.first(),
                        span.last());
            }
        }
        if (to != TaskState.HELD) {
            align(scope.job, false);
            spread(scope.job);
        }
        return jobs.counts(scope.job).of(to) - before;
    }

    /** Of a range that is most of a large job, the tasks outside get the rows. A job that rests as held would hold their retries too. */
    private void moveUntouched(Scope scope, TaskState to) {
        Job job = jobs.get(scope.job);
        int total = job.tasks();
        // The lines that a pipe has yet to give must not be cancelled with those that wait now.
        boolean sparesRest = job.streaming() && to.isSettled();
        List<Span> spans = scope.spans == null && sparesRest ? List.of(new Span(0, total - 1)) : scope.spans;
        if (spans != null) {
            if (sparesRest
                    || to == TaskState.HELD
                    || spans.size() != 1
                    || spans.getFirst().size() < Math.max(LARGE_RANGE, total / 2)) {
                spans.forEach(span -> touch(scope.job, span));
                return;
            }
            touch(scope.job, new Span(0, spans.getFirst().first() - 1));
            touch(scope.job, new Span(spans.getFirst().last() + 1, total - 1));
        }
        database.update("UPDATE jobs SET rest = ? WHERE id = ?", to, scope.job);
    }

    /** Gives tasks rows of their own. */
    private void touch(long job, Span span) {
        database.update(
                "WITH RECURSIVE n (i) AS (SELECT CAST(?2 AS int) WHERE ?2 <= ?3 UNION ALL SELECT i + 1 FROM n WHERE i < ?3)"
                        + " INSERT INTO tasks (job, idx, state) SELECT id, i, rest FROM jobs, n WHERE id = ?1 ON CONFLICT DO NOTHING",
                job,
                span.first(),
                span.last());
    }
}

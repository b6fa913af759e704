package dev.stoker.service.run;

import dev.stoker.agent.AgentListener;
import dev.stoker.model.Attempt;
import dev.stoker.model.Job;
import dev.stoker.model.RetryState;
import dev.stoker.model.StokerException;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Moment;
import dev.stoker.os.Poll;
import dev.stoker.service.daemon.QueueOperations;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.JobHandle;
import dev.stoker.service.job.QueueJob;
import dev.stoker.source.lab.Lab;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Tells a listener what a job's tasks do on all of a lab's machines, from a thread and a connection of its own. */
final class LabFollower implements AutoCloseable {
    private static final long INTERVAL = 100;
    private static final int MOST_LIVE_LOGS = 32;

    private final Workspace workspace;
    private final QueueOperations kind;
    private final long job;
    private final boolean everyLog;
    private final AgentListener listener;
    private final Map<Long, Task> running = new LinkedHashMap<>();
    private final Set<Long> saidSilent = new HashSet<>();
    private final Deque<Attempt> untold = new ArrayDeque<>();
    private final Thread thread;
    private String cursor;
    private Moment lookedAt = Moment.LONG_AGO;
    private volatile boolean closed;

    /** It closes {@code workspace}, and calls {@code ended} when the job has. */
    LabFollower(Workspace workspace, Job job, String cursor, boolean everyLog, AgentListener listener, Runnable ended) {
        this.workspace = workspace;
        this.job = job.id();
        this.cursor = cursor;
        this.everyLog = everyLog || job.tasks() == 1;
        this.listener = listener;
        kind = QueueOperations.of(workspace);
        thread = Thread.ofPlatform().daemon().name("stoker-follower").start(() -> follow(ended));
    }

    @Override
    public void close() {
        closed = true;
        try {
            thread.join(Duration.ofSeconds(2));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void follow(Runnable ended) {
        try (workspace) {
            kind.retrying(() -> workspace.queue().tasks().running()).stream()
                    .filter(attempt -> attempt.task().job() == job)
                    .forEach(attempt ->
                            kind.retrying(() -> report(workspace.jobs().get(job), attempt)));
            while (!kind.retrying(this::look) && !closed) {
                Poll.pause(INTERVAL);
            }
        } catch (StokerException | UsageException e) {
            listener.notice(String.valueOf(e.getMessage()));
        } finally {
            ended.run();
        }
    }

    /** Says whether the job had ended before this look, so that nothing is left to tell. */
    private boolean look() {
        Job current = workspace.jobs().get(job);
        Lab.Changes changes = workspace.lab().changes(job, cursor);
        untold.addAll(changes.attempts());
        cursor = changes.cursor();
        // One at a time, so that an outage in between tells nothing twice.
        for (; !untold.isEmpty(); untold.removeFirst()) {
            report(current, untold.getFirst());
        }
        if (lookedAt.age() >= Units.SECOND / 2) {
            lookedAt = Moment.now();
            running.values().stream()
                    .limit(MOST_LIVE_LOGS)
                    .forEach(task -> kind.log(Objects.requireNonNull(task.latest())));
            for (Attempt attempt : workspace.lab().silent()) {
                if (running.containsKey(attempt.id()) && saidSilent.add(attempt.id())) {
                    JobHandle handle = new QueueJob(workspace, current);
                    listener.notice("task " + attempt.task() + ": "
                            + handle.why(handle.task(attempt.task().index())));
                }
            }
        }
        return current.isFinished();
    }

    private Task report(Job current, Attempt attempt) {
        Task started = running.get(attempt.id());
        Task stored = new QueueJob(workspace, current).task(attempt.task().index());
        // What a resumed job has inherited was over before the job began.
        if (attempt.ending() != null && !attempt.log().contains("/logs/" + job + "/")) {
            return stored;
        }
        boolean read = attempt.ending() == null || everyLog || !stored.state().isDone();
        Attempt local = read ? attempt.withLog(kind.log(attempt)) : attempt;
        if (started == null) {
            started = new Task(attempt.task(), stored.point(), RetryState.FRESH.in(TaskState.RUNNING), local);
            running.put(attempt.id(), started);
            listener.started(current, started);
        }
        if (attempt.ending() != null) {
            running.remove(attempt.id());
            listener.ended(
                    current,
                    new Task(
                            attempt.task(),
                            stored.point(),
                            stored.attempts() == attempt.number() ? stored.retryState() : RetryState.FRESH,
                            local));
        }
        return stored;
    }
}

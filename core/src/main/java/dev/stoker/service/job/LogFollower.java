package dev.stoker.service.job;

import dev.stoker.model.Attempt;
import dev.stoker.model.StokerException;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.os.Disk;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import dev.stoker.process.LogFile;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds a task's log on this machine, and follows it through the task's retries. */
public final class LogFollower {
    private final JobHandle job;
    private final Target target;
    private final Task task;
    private final boolean oneAttempt;
    private @Nullable Attempt current;
    private boolean knownUnattended;

    /** Whoever shows the logs. */
    public interface Reader {
        /** The current log may have grown. Returns false if no more is wanted. */
        boolean readOn();

        /** The log of a later attempt begins, after an earlier one's unless it is the {@code first}. */
        void turnTo(int attempt, LogFile log, boolean first);
    }

    /** Keeps to the attempt with this number, or with null starts at the latest. */
    public LogFollower(Target target, @Nullable Integer number) {
        this.target = target;
        job = target.handle();
        task = target.task();
        oneAttempt = number != null;
        current = number == null ? task.latest() : numbered(number);
        // The caller says why a task has not started.
        knownUnattended = current == null;
    }

    /** As it was at the start. */
    public Task task() {
        return task;
    }

    /** The log to start with; none if the task has not run. */
    public Optional<LogFile> log() {
        if (current == null) {
            return Optional.empty();
        }
        LogFile log = job.log(current);
        boolean exists = Disk.attributes(OsPaths.of(log.path())).isPresent();
        if (exists ? !log.isPlainFile() : current.ending() != null) {
            throw new StokerException("the log " + log.path()
                    + (exists
                            ? " is a pipe, a link or the like, and Stoker reads only plain files"
                            : " has been removed"));
        }
        return Optional.of(log);
    }

    /** Returns when nothing more will come, or is wanted. */
    public void follow(Reader reader) {
        boolean over = isOver(task) || !reader.readOn();
        while (!over) {
            Poll.pause(2 * job.kind.pace());
            over = job.kind.retrying(() -> catchUp(reader));
        }
    }

    private boolean catchUp(Reader reader) {
        // The state is read first, so that the log of a task that has ended is whole.
        job.kind.settle();
        Task now = target.task();
        if (current != null) {
            job.log(current);
        }
        boolean wanted = reader.readOn();
        for (Attempt next : oneAttempt ? List.<Attempt>of() : job.attempts(now)) {
            if (current == null || next.number() > current.number()) {
                reader.turnTo(next.number(), job.log(next), current == null);
                current = next;
                wanted = reader.readOn();
            }
        }
        return !wanted || isOver(now);
    }

    private boolean isOver(Task now) {
        boolean running = now.state() == TaskState.RUNNING;
        if (oneAttempt && current != null) {
            return !running || now.attempts() > current.number();
        }
        knownUnattended &= !running;
        return now.state().isSettled() || (!running && target.job().foreground() && isAbandoned());
    }

    /** A shared job never is: its agent may be starting, or its allocation waiting. The user hears of that wait. */
    private boolean isAbandoned() {
        JobStatus status = job.status();
        if (status.unattended() && job.job().isShared() && !knownUnattended) {
            job.workspace.note(status.whyWaiting());
        }
        knownUnattended = status.unattended();
        return status.unattended() && job.isAbandoned(status);
    }

    private Attempt numbered(int number) {
        return job.attempt(task, number)
                .orElseThrow(() -> new UsageException("task " + task.id() + " has no attempt " + number
                        + "; it has had " + Text.count(task.attempts(), "attempt")));
    }
}

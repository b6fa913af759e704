package dev.stoker.service.embed;

import dev.stoker.model.Attempt;
import dev.stoker.model.Job;
import dev.stoker.model.StokerException;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.TimeLimits;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Moment;
import dev.stoker.process.LogTail;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.JobHandle;
import dev.stoker.service.submit.JobRequest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The thread that stores and follows the jobs of a user's program. The program's own threads never open the queue. */
abstract class JobTracker {
    /** Long enough for a cancelled task to get KILL. */
    static final long PATIENCE = TimeLimits.NONE.grace() + 5 * Units.SECOND;

    private static final int LINES_SHOWN = 20;

    final Workspace workspace;
    final EmbeddedLog log;
    final Map<Long, Ticket> tickets = new ConcurrentHashMap<>();
    private final Deque<Errand<?>> errands = new ArrayDeque<>();
    private final CompletableFuture<Boolean> left = new CompletableFuture<>();
    private volatile Moment leaveBy = Moment.NEVER;
    private @Nullable RuntimeException refusal;

    /**
     * A job's tasks when it has ended.
     *
     * @param culprit the first that failed, or else the first that was called off
     * @param lastLines of the culprit's output
     */
    record Ended(List<Task> tasks, @Nullable Task culprit, List<String> lastLines) {}

    /** A job that somebody waits for. */
    final class Ticket {
        final long job;
        final Moment since = Moment.now();
        /** Completed on the desk's thread. */
        final CompletableFuture<Ended> ended = new CompletableFuture<>();

        private volatile boolean unwanted;
        private boolean cancelled;

        private Ticket(long job) {
            this.job = job;
        }

        void cancel() {
            if (!unwanted && !ended.isDone()) {
                unwanted = true;
                wake();
            }
        }
    }

    private record Errand<T>(Supplier<T> work, CompletableFuture<T> done) {
        void run() {
            try {
                done.complete(work.get());
            } catch (RuntimeException | Error e) {
                done.completeExceptionally(e);
            }
        }
    }

    JobTracker(Workspace workspace, EmbeddedLog log) {
        this.workspace = workspace;
        this.log = log;
    }

    /** Calls {@link #runErrands} and {@link #review} until {@link #mayLeave}. */
    abstract void serve();

    /** Any thread may call this. */
    abstract void wake();

    abstract Job store(JobRequest request);

    abstract void cancel(Job job);

    final void start() {
        Daemons.start("stoker-desk", () -> {
            RuntimeException cause =
                    new IllegalStateException("this Stoker is closed; `stoker status` shows what became of the job");
            try (workspace) {
                CallFolders.removeLeftovers(workspace);
                serve();
            } catch (RuntimeException | Error e) {
                cause = e instanceof StokerException || e instanceof UsageException
                        ? (RuntimeException) e
                        : new StokerException("Stoker cannot go on: " + e, e);
            } finally {
                refuseAll(cause);
                left.complete(true);
            }
        });
    }

    final synchronized boolean isOpen() {
        return refusal == null;
    }

    final long submit(JobRequest request) {
        return call(() -> storeAndTell(request));
    }

    final Ticket submitAndFollow(JobRequest request) {
        return call(() -> ticket(storeAndTell(request)));
    }

    final Ticket follow(long job) {
        return call(() -> ticket(job));
    }

    /** Waits for the cancelled jobs to end, and stops following the others. */
    final void close() {
        leaveBy = Moment.in(PATIENCE);
        wake();
        left.join();
    }

    final boolean isClosing() {
        return !leaveBy.equals(Moment.NEVER);
    }

    final boolean mayLeave() {
        return isClosing() && (tickets.values().stream().noneMatch(ticket -> ticket.unwanted) || leaveBy.hasCome());
    }

    /** Says whether there was any. */
    final boolean runErrands() {
        List<Errand<?>> due;
        synchronized (this) {
            due = List.copyOf(errands);
            errands.clear();
        }
        due.forEach(Errand::run);
        return !due.isEmpty();
    }

    /** Cancels the job if it is no longer wanted, and hands its tasks over if it has ended. Says whether it has. */
    final boolean review(Ticket ticket) {
        Job job = workspace.jobs().find(ticket.job).orElse(null);
        if (job != null && !job.isFinished() && ticket.unwanted && !ticket.cancelled) {
            cancel(job);
            ticket.cancelled = true;
            return review(ticket);
        }
        if (job == null) {
            ticket.ended.completeExceptionally(
                    new StokerException("job " + ticket.job + " has been removed from the queue"));
        } else if (job.isFinished()) {

            log.debug("job " + job.id() + " has ended");
            ticket.ended.complete(describe(job));
        }
        return ticket.ended.isDone() && tickets.remove(ticket.job) != null;
    }

    private Ended describe(Job job) {
        JobHandle handle = new Inspector(workspace).handle(job);
        List<Task> tasks = new ArrayList<>();
        handle.visit(EnumSet.allOf(TaskState.class), tasks::add);
        Task culprit = tasks.stream()
                .filter(task -> !task.state().isDone())
                .min(Comparator.comparing(task -> !task.state().isFailure()))
                .orElse(null);
        Attempt last = culprit == null ? null : culprit.latest();
        return new Ended(tasks, culprit, last == null ? List.of() : LogTail.lines(handle.log(last), LINES_SHOWN));
    }

    private long storeAndTell(JobRequest request) {
        Job job = store(request);
        log.debug("job " + job.id() + " is stored, with " + Text.count(job.tasks(), "task"));
        return job.id();
    }

    private Ticket ticket(long job) {
        return tickets.computeIfAbsent(job, Ticket::new);
    }

    private <T> T call(Supplier<T> work) {
        Errand<T> errand = new Errand<>(work, new CompletableFuture<>());
        synchronized (this) {
            if (refusal != null) {
                throw refusal;
            }
            errands.add(errand);
        }
        wake();
        return Daemons.join(errand.done);
    }

    private void refuseAll(RuntimeException cause) {
        synchronized (this) {
            refusal = cause;
            errands.forEach(errand -> errand.done.completeExceptionally(cause));
        }
        for (Ticket ticket : tickets.values()) {
            if (ticket.unwanted && !ticket.cancelled) {
                log.warn("job " + ticket.job + " could not be cancelled; `stoker cancel " + ticket.job + "` does that");
            }
            ticket.ended.completeExceptionally(cause);
        }
    }
}

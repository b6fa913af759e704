package dev.stoker.cli.bridge;

import dev.stoker.agent.AgentListener;
import dev.stoker.json.Json;
import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.StorageException;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Units;
import dev.stoker.os.Moment;
import dev.stoker.os.Poll;
import dev.stoker.plan.WaitReason;
import dev.stoker.process.LogTail;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.JobHandle;
import dev.stoker.service.job.JobStatus;
import dev.stoker.service.job.Target;
import dev.stoker.view.Console;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Tells the program when a task starts and when it is settled, from a thread of its own. It hears of this machine's
 * tasks from the agent, and looks at the job for the others and for those that somebody has cancelled.
 */
final class TaskReporter implements AgentListener, AutoCloseable {
    private static final int LINES_SHOWN = 20;
    private static final long LOOK_INTERVAL = 500;
    private static final long CANCEL_INTERVAL = 10;
    private static final long NOTABLE_WAIT = 5 * Units.SECOND;
    private static final Set<TaskState> NEWSWORTHY = EnumSet.complementOf(EnumSet.of(TaskState.QUEUED, TaskState.HELD));

    private final Workspace workspace;
    private final Inspector inspector;
    private final Job job;
    private final Reply reply;
    private final Console console;
    private final BlockingQueue<Runnable> errands = new LinkedBlockingQueue<>();
    private final CompletableFuture<Boolean> left = new CompletableFuture<>();
    private final BitSet started = new BitSet();
    private final BitSet settled = new BitSet();
    private final Set<Integer> unwanted = new TreeSet<>();
    private Moment lookAt = Moment.in(LOOK_INTERVAL);
    private Moment tellOfWaitAt = Moment.NEVER;
    private String waitReason = "";
    private boolean toldOfWait;
    private boolean closing;

    /** It closes the workspace. */
    TaskReporter(Workspace workspace, Job job, Reply reply, Console console) {
        this.workspace = workspace;
        this.job = job;
        this.reply = reply;
        this.console = console;
        inspector = new Inspector(workspace);
    }

    /** If it cannot go on, it calls {@code onFailure}, so that the program does not wait for news in vain. */
    void start(Runnable onFailure) {
        Thread.ofPlatform().daemon().name("stoker-reporter").start(() -> {
            try (workspace) {
                serve();
                left.complete(true);
            } catch (InterruptedException | RuntimeException e) {
                left.completeExceptionally(e);
                onFailure.run();
            }
        });
    }

    void cancel(int index) {
        errands.add(() -> unwanted.add(index));
    }

    @Override
    public void started(Job served, Task task) {
        errands.add(() -> report(task));
    }

    @Override
    public void ended(Job served, Task task) {
        errands.add(() -> report(task));
    }

    @Override
    public void waiting(Job served, @Nullable WaitReason reason) {
        errands.add(() -> {
            boolean notable = reason != null && reason.isExternal() && started.isEmpty();
            waitReason = reason == null ? "" : reason.describe();
            tellOfWaitAt = notable ? tellOfWaitAt.orEarlier(Moment.in(NOTABLE_WAIT)) : Moment.NEVER;
        });
    }

    @Override
    public void notice(String message) {
        errands.add(() -> console.note(message));
    }

    /** Reports what is left. */
    @Override
    public void close() {
        errands.add(() -> closing = true);
        left.exceptionally(failure -> {
                    console.note("cannot follow job " + job.reference() + ": " + failure.getMessage());
                    return false;
                })
                .join();
    }

    private void serve() throws InterruptedException {
        while (!closing) {
            Runnable errand =
                    errands.poll(unwanted.isEmpty() ? lookAt.remaining() : CANCEL_INTERVAL, TimeUnit.MILLISECONDS);
            try {
                if (errand != null) {
                    errand.run();
                }
                if (errands.isEmpty()) {
                    cancelUnwanted();
                    lookIfDue();
                }
            } catch (StorageException e) {
                // The agent reports an outage. The next look finds what was missed.
                Poll.pause(LOOK_INTERVAL);
            }
        }
        look();
    }

    /** A task of a stream may not have been stored yet. */
    private void cancelUnwanted() {
        if (!unwanted.isEmpty()) {
            JobHandle handle = inspector.handle(job).status().handle();
            for (int index : List.copyOf(unwanted)) {
                if (index < handle.job().tasks()) {
                    new Target(handle, index).cancel();
                    unwanted.remove(index);
                    lookAt = Moment.LONG_AGO;
                }
            }
        }
    }

    private void lookIfDue() {
        if (lookAt.hasCome()) {
            Moment began = Moment.now();
            look();
            lookAt = Moment.in(Math.max(LOOK_INTERVAL, 20 * began.age()));
        }
        if (tellOfWaitAt.hasCome() && !toldOfWait) {
            toldOfWait = true;
            console.note("job " + job.reference() + " is waiting: " + waitReason);
        }
    }

    private void look() {
        JobStatus status = inspector.handle(job).status();
        Counts counts = status.counts();
        // Usually the agent has told of everything.
        boolean known = counts.total() - counts.unsettled() == settled.cardinality()
                && counts.of(TaskState.RUNNING) <= started.cardinality() - settled.cardinality();
        if (!known) {
            status.handle().visit(NEWSWORTHY, settled.nextClearBit(0), task -> {
                report(task);
                return true;
            });
        }
    }

    private void report(Task task) {
        int index = task.id().index();
        boolean over = task.state().isSettled();
        if (settled.get(index) || (!over && (started.get(index) || task.state() != TaskState.RUNNING))) {
            return;
        }
        Json message = new Json().put("task", index).put("state", task.state().label());
        Attempt last = task.latest();
        if (over && task.state() != TaskState.SUCCEEDED) {
            JobHandle handle = inspector.handle(job);
            message.put("why", handle.why(task))
                    .put("log", last == null ? List.of() : LogTail.lines(handle.log(last), LINES_SHOWN));
        }
        started.set(index);
        settled.set(index, over);
        reply.send(message.put("attempt", last == null ? 0 : last.number()));
    }
}

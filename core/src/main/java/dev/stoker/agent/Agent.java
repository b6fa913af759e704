package dev.stoker.agent;

import dev.stoker.device.Sampler;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.LockedException;
import dev.stoker.model.Outcome;
import dev.stoker.model.StopReason;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.os.Bell;
import dev.stoker.os.Fd;
import dev.stoker.os.FileBell;
import dev.stoker.os.Moment;
import dev.stoker.os.Poll;
import dev.stoker.os.Processes;
import dev.stoker.pause.Driver;
import dev.stoker.plan.WaitReason;
import dev.stoker.process.Orphans;
import dev.stoker.source.Source;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The loop that takes tasks from a source, places them on devices and runs them. Exits and requests wake it. All but
 * {@link #wake} belongs to the thread that calls {@link #runUntil}.
 */
public final class Agent implements AutoCloseable {
    private static final long HOUSEKEEPING = Units.SECOND;
    private static final long SHUTDOWN_NOTICE = Units.SECOND;
    private static final long BATCH_DELAY_MILLIS = 2;

    private final Source source;
    private final Allocator allocator;
    private final AgentListener listener;
    private final List<Execution> executions = new ArrayList<>();
    private final Map<Execution, Moment> goneSince = new LinkedHashMap<>();
    private final Packer packer = new Packer(executions);
    private final Orphans orphans = new Orphans(() -> executions.stream()
            .filter(execution -> !execution.isGone())
            .map(Execution::attempt)
            .toList());
    private final Bell bell = new Bell();
    private final @Nullable Fd requests;
    private final Dispatcher dispatcher;
    private final Sampler.Subscription readings;
    private final UsageMonitor monitor;
    private final PauseTools pauseTools;
    private Collection<WaitReason> waits = List.of();
    private @Nullable String trouble;
    private boolean starting = true;
    private boolean killing;
    private Moment lastEnding = Moment.now();
    private Moment turnAt = Moment.LONG_AGO;
    private Moment recheckAt = Moment.NEVER;
    private Moment housekeepingAt = Moment.in(HOUSEKEEPING / 4);

    /** {@code requestBell} is the file that other processes touch after storing a request. */
    public Agent(Source source, Allocator allocator, Path journals, Path requestBell, AgentListener listener) {
        this.source = source;
        this.allocator = allocator;
        this.listener = listener;
        requests = FileBell.listen(requestBell);
        dispatcher = new Dispatcher(source, allocator, journals, listener, executions);
        monitor = new UsageMonitor(allocator.sampler(), listener);
        pauseTools = new PauseTools(allocator, executions, new Driver(), bell::ring);
        readings = allocator.sampler().subscribe(bell::ring);
        source.beImpatient();
    }

    /** Brings on a step. Any thread may call this. */
    public void wake() {
        bell.ring();
    }

    /** Calls {@code prepare} before each step and {@code done} after it. There is a step at least once a second. */
    public void runUntil(Runnable prepare, BooleanSupplier done) {
        turnAt = Moment.LONG_AGO;
        do {
            List<Fd> ready = awaitEvents();
            // Cleared first, so that a wake-up for something that prepare has not seen is kept.
            if (ready.contains(bell.fd())) {
                bell.clear();
            }
            if (requests != null && ready.contains(requests)) {
                requests.read(4096);
                turnAt = Moment.LONG_AGO;
            }
            prepare.run();
            step(ready);
        } while (!done.getAsBoolean());
    }

    /** Whether something has been stored that this agent has not seen. */
    public boolean hasNews() {
        return source.hasChanged();
    }

    /** Narrows the devices that jobs may use. */
    public void useDevices(DeviceChoice choice, int most) {
        dispatcher.roster().useDevices(choice);
        allocator.limitDevices(most);
        turnAt = Moment.LONG_AGO;
    }

    public void setStarting(boolean value) {
        turnAt = value == starting ? turnAt : Moment.LONG_AGO;
        starting = value;
    }

    /** Starts nothing more, and ends what runs: TERM, then KILL after the grace time. */
    public void stopAll(StopReason reason) {
        setStarting(false);
        executions.stream()
                .filter(execution -> !execution.isStoppedFor(reason))
                .forEach(execution -> stop(execution, reason));
    }

    /** Why the job's image does not run on this machine, or empty. */
    public String imageFailure(long job) {
        return dispatcher.roster().all().stream()
                .filter(served -> served.job().id() == job)
                .map(served -> served.image().failure())
                .findFirst()
                .orElse("");
    }

    /** Cuts the grace time short. */
    public void killAll() {
        killing = true;
    }

    public int running() {
        return executions.size() + dispatcher.withdrawn();
    }

    /** Whether results wait for a disk that cannot take them, and nothing else is left running. */
    public boolean isStuck() {
        return trouble != null && executions.stream().allMatch(Execution::isGone);
    }

    /** Whether nothing runs, and nothing will until a user acts. */
    public boolean isIdle() {
        return running() == 0 && dispatcher.roster().all().stream().allMatch(ServedJob::isDormant);
    }

    /** Leaves running tasks to their keepers, for the next agent to adopt. */
    @Override
    public void close() {
        executions.forEach(execution -> execution.metrics().abandon());
        executions.forEach(execution -> execution.slot().detach());
        dispatcher.close();
        readings.close();
        orphans.reap();
        orphans.close();
        bell.close();
        if (requests != null) {
            requests.close();
        }
    }

    private List<Fd> awaitEvents() {
        Moment now = Moment.now();
        Moment due = turnAt.orEarlier(recheckAt).orEarlier(housekeepingAt);
        List<Fd> watched = new ArrayList<>(List.of(bell.fd()));
        if (requests != null) {
            watched.add(requests);
        }
        for (Execution execution : executions) {
            due = due.orEarlier(mayBeShutdown(execution) ? now.plus(SHUTDOWN_NOTICE / 10) : execution.dueAt(now));
            Fd signal = execution.signal();
            if (signal != null) {
                watched.add(signal);
            }
        }
        return Poll.ready(watched, due.remaining());
    }

    private void step(List<Fd> ready) {
        Moment now = Moment.now();
        if (dispatcher.followClock()) {
            turnAt = now;
        }
        boolean read = monitor.readGpus(executions);
        if (read && (allocator.awaitsReading() || waits.stream().anyMatch(Agent::dependsOnReadings))) {
            turnAt = now;
        }
        for (Execution execution : executions) {
            follow(execution, ready, now);
        }
        try {
            if (now.hasReached(housekeepingAt)) {
                housekeepingAt = now.plus(HOUSEKEEPING);
                keepHouse(now);
            }
            if (read && packer.observe(allocator.inventory(), now)) {
                turnAt = now;
            }
            if (read && packer.narrowHolds(allocator.inventory())) {
                turnAt = now;
            }
            List<Execution> ended = ended();
            if (!ended.isEmpty() && trouble == null) {
                turnAt = turnAt.orEarlier(shouldBatchEndings(ended) ? now.plus(BATCH_DELAY_MILLIS) : now);
            }
            if (now.hasReached(turnAt) || (now.hasReached(recheckAt) && recheck(now))) {
                turn(ended, now);
            }
        } catch (LockedException e) {
            // The source says who has the lock. Meanwhile tasks are still stopped at their limits.
            recheckAt = Moment.NEVER;
            turnAt = Moment.in(Allocator.RECHECK / 2);
        } catch (StorageException e) {
            recheckAt = Moment.NEVER;
            report(String.valueOf(e.getMessage()));
            turnAt = now.plus(HOUSEKEEPING);
        }
    }

    private void follow(Execution execution, List<Fd> ready, Moment now) {
        Fd signal = execution.signal();
        if (signal != null && ready.contains(signal)) {
            execution.hear(orphans, now);
        }
        StopReason overrun = execution.overrun(now);
        if (overrun != null) {
            stop(execution, overrun);
        }
        if (killing) {
            execution.skipGrace(now);
        }
        execution.advance(orphans, now);
        advancePause(execution, now);
        execution.takeNotices().forEach(listener::notice);
        execution.metrics().follow(execution.isGone(), bell::ring, now);
        if (!execution.isGone()) {
            execution.notes().save(source, now);
            if (execution.metrics().judge(source, !execution.isStopping(), now)) {
                stop(execution, StopReason.PRUNED);
            }
        }
        if (execution.isGone() && goneSince.putIfAbsent(execution, Moment.now()) == null) {
            allocator.vacate(execution.hold());
            // Storing its result may take long, or fail.
            execution.slot().post().letLapse();
        }
    }

    private void advancePause(Execution execution, Moment now) {
        try {
            if (execution.pauser().advance(pauseTools, now)) {
                turnAt = now;
            }
        } catch (StorageException e) {
            report(String.valueOf(e.getMessage()));
        }
    }

    /** A failure waits for the next reading, which tells whether its GPU has died under it. */
    private List<Execution> ended() {
        List<Execution> ended = new ArrayList<>();
        goneSince.forEach((execution, since) -> {
            if (!mayBeShutdown(execution)
                    && !execution.notes().awaitsCode()
                    && execution.metrics().isComplete()
                    && (!OutcomeRecorder.isFailure(execution) || !allocator.awaitsReadingOf(execution.hold(), since))) {
                ended.add(execution);
            }
        });
        return ended;
    }

    /** Brief tasks end close together, and one turn for several costs little more than a turn for one. */
    private boolean shouldBatchEndings(List<Execution> ended) {
        return 2 * ended.size() < executions.size() && ended.stream().allMatch(Execution::wasBrief);
    }

    /**
     * A shutdown signals tasks and agent in any order. If the agent's turn comes, the status stays in the journal,
     * where after a reboot it means lost and not failed.
     */
    private boolean mayBeShutdown(Execution execution) {
        Moment since = goneSince.get(execution);
        return since != null
                && execution.outcome() instanceof Outcome.Exited(int code)
                && (code == Processes.SIGNALLED + Processes.TERM || code == Processes.SIGNALLED + Processes.HUP)
                && since.age() < SHUTDOWN_NOTICE;
    }

    private void turn(List<Execution> ended, Moment now) {
        long began = allocator.clock().now();
        // While the disk is in trouble, results are stored by themselves first: a start that fails would undo them.
        Dispatcher.Result result = dispatcher.turn(ended, starting && (trouble == null || ended.isEmpty()));
        ended.forEach(goneSince::remove);
        // Before an adopted task's ending is judged, or the memory of its neighbours is taken for its own.
        boolean narrowed = packer.narrowHolds(allocator.inventory());
        lastEnding = ended.isEmpty() ? lastEnding : now;
        boolean recovering = trouble != null && !ended.isEmpty();
        if (!recovering) {
            report(result.trouble());
        }
        waits = result.waits();
        recheckAt = Moment.NEVER;
        if (result.again() || recovering || narrowed) {
            turnAt = now;
        } else if (trouble != null) {
            turnAt = now.plus(HOUSEKEEPING);
        } else {
            boolean external = allocator.awaitsReading() || waits.stream().anyMatch(WaitReason::isExternal);
            recheckAt = external ? nextRecheck(now) : Moment.NEVER;
            turnAt = starting ? nextRetry(now, began) : Moment.NEVER;
        }
        readings.setEager(executions.stream().anyMatch(Agent::isBeingMeasured));
    }

    /** Looks at the board alone, and says whether it calls for a turn. */
    private boolean recheck(Moment now) {
        recheckAt = nextRecheck(now);
        return allocator.hasNews();
    }

    /** After a task has ended, a device that went to a colleague's short task is soon back. */
    private Moment nextRecheck(Moment now) {
        return now.plus(Math.clamp(now.since(lastEnding) / 4, 2, Allocator.RECHECK));
    }

    private Moment nextRetry(Moment now, long wall) {
        Moment due = Moment.NEVER;
        for (ServedJob served : dispatcher.roster().considered()) {
            due = due.orEarlier(served.image().dueAt(now));
            if (served.nextAt() > wall) {
                due = due.orEarlier(now.plus(served.nextAt() - wall + 1));
            }
        }
        return due;
    }

    private void keepHouse(Moment now) {
        long wall = System.currentTimeMillis();
        orphans.reap();
        // First, since all that follows can fail or wait for the source.
        executions.forEach(execution -> execution.slot().post().renew(wall));
        dispatcher.keepHouse();
        monitor.readHostMemory(executions, wall);
        packer.keepHouse(now);
        // Covers a missed wake-up, and a colleague whose job should preempt one of this agent's.
        if (!waits.isEmpty() || !executions.isEmpty() || !isIdle() || source.hasChanged()) {
            turnAt = now;
        }
        source.flush();
    }

    private void stop(Execution execution, StopReason reason) {
        try {
            source.noteStop(execution.attempt(), reason);
        } catch (LockedException e) {
            // The reason is stored with its ending.
        } catch (StorageException e) {
            // A full disk must not keep a task alive; the reason is stored with its ending.
            report(String.valueOf(e.getMessage()));
        }
        execution.stop(reason, Moment.now());
    }

    private void report(@Nullable String latest) {
        if (latest != null && trouble == null) {
            listener.notice(
                    "paused: " + latest + ". " + source.outlookInTrouble() + ", and new ones start when that passes.");
        } else if (latest == null && trouble != null) {
            listener.notice("resumed: the cause has passed");
        }
        trouble = latest;
    }

    private static boolean dependsOnReadings(WaitReason reason) {
        return reason instanceof WaitReason.DevicesTaken && reason.isExternal();
    }

    private static boolean isBeingMeasured(Execution execution) {
        return execution.slot().spec().needs().learnsVram();
    }
}

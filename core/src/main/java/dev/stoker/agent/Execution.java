package dev.stoker.agent;

import dev.stoker.model.Attempt;
import dev.stoker.model.Booking;
import dev.stoker.model.Ending;
import dev.stoker.model.Hold;
import dev.stoker.model.Inventory;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Outcome;
import dev.stoker.model.Policy;
import dev.stoker.model.Standing;
import dev.stoker.model.StopReason;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.TimeLimits;
import dev.stoker.model.Work;
import dev.stoker.mps.Client;
import dev.stoker.os.Disk;
import dev.stoker.os.Fd;
import dev.stoker.os.Machine;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Processes;
import dev.stoker.plan.Occupant;
import dev.stoker.process.Family;
import dev.stoker.process.Orphans;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A running attempt, from its start until the last of its processes is gone. Times are monotonic milliseconds. */
final class Execution {
    static final long NEVER = Long.MAX_VALUE;

    /** Lets what outlives a task by design, such as a {@code tee}, finish by itself. */
    private static final long STRAGGLER_TIME = 500;

    private static final long SLOWEST_LOOK = 200;
    private static final long BRIEF = 50;
    private static final long MPS_LOOK = 20;

    private final Attempt attempt;
    private final Work.Point point;
    private final Slot slot;
    private final Meter meter;
    private final Family family;
    private final TimeLimits limits;
    private final long startedAt;
    private Hold hold;
    private boolean shared;
    private @Nullable Client mps;
    private @Nullable Consumer<Map<String, String>> starter;
    private @Nullable StopReason stop;
    private @Nullable Outcome outcome;
    private boolean interrupted;
    private boolean mayHaveStrays = true;
    private boolean gone;
    private long endedAtWall;
    private long termAt = NEVER;
    private long killAt = NEVER;
    private long lookAt;
    private long lookDelay = 1;
    private long logSize = -1;
    private long logGrewAt;

    Execution(Attempt attempt, Work.Point point, Slot slot, Hold hold, Inventory before) {
        this.attempt = attempt;
        this.point = point;
        this.slot = slot;
        this.hold = hold;
        shared = isShare(hold.booking());
        meter = new Meter(attempt.seat(), before);
        family = new Family(attempt.seat().keeper());
        limits = slot.spec().policy().limits();
        logGrewAt = Machine.monotonicMillis();
        startedAt = logGrewAt - attempt.elapsed(System.currentTimeMillis());
        // The agent that stored the reason may have sent its signals.
        interrupted = attempt.stop() != null;
        lookAt = slot.keeper().signal() == null ? 0 : NEVER;
    }

    Attempt attempt() {
        return attempt;
    }

    Task task() {
        return new Task(attempt.task(), point, Standing.FRESH.in(TaskState.RUNNING), attempt);
    }

    Work.Point point() {
        return point;
    }

    Slot slot() {
        return slot;
    }

    Hold hold() {
        return hold;
    }

    /** Replaces what the attempt holds, and shows that on the board. If the board cannot be written, nothing changes. */
    void rebook(Booking booking) {
        Hold changed =
                new Hold(hold.party(), booking, hold.ids(), hold.since(), hold.until(), hold.mark(), hold.port());
        slot.post().show(changed);
        hold = changed;
        shared |= isShare(booking);
    }

    /** Whether others could join it on its devices at any time. */
    boolean hasShared() {
        return shared;
    }

    Meter meter() {
        return meter;
    }

    boolean isGone() {
        return gone;
    }

    boolean wasBrief() {
        return endedAtWall - attempt.startedAt() < BRIEF;
    }

    boolean isStoppedFor(StopReason reason) {
        return stop == reason;
    }

    boolean isStopping() {
        return stop != null || outcome != null;
    }

    /** What to wait on, until the task's first process has ended. */
    @Nullable
    Fd signal() {
        return outcome == null ? slot.keeper().signal() : null;
    }

    Occupant occupant() {
        Policy policy = slot.spec().policy();
        int yieldsAbove = policy.has(JobSettings.PREEMPTIBLE) ? slot.job().job().priority() : Occupant.NEVER_YIELDS;
        return new Occupant(hold, true, attempt.id(), yieldsAbove, isStopping(), Roster.takesCpuSlot(slot.spec()));
    }

    Optional<Client> mps() {
        return Optional.ofNullable(mps);
    }

    /** For an attempt that runs under MPS already. */
    void resumeUnder(Client client) {
        mps = client;
    }

    /** Calls {@code starter} with the variables that MPS adds, as soon as the daemon is ready or has failed. */
    void startUnder(Client client, Consumer<Map<String, String>> starter) {
        mps = client;
        this.starter = starter;
        awaitAdmission(client, starter, Machine.monotonicMillis());
    }

    void start(List<String> arguments, Map<String, String> variables) {
        if (!slot.keeper().run(attempt, arguments, variables)) {
            outcome = new Outcome.NotStarted();
            mayHaveStrays = false;
            gone = mps == null;
            lookAt = 0;
        }
    }

    /** Takes the keeper's report, if it has one. */
    void hear(Orphans orphans, long now) {
        outcome = slot.keeper().report(attempt);
        if (outcome != null) {
            boolean reusable = slot.keeper().isReusable();
            long wall = System.currentTimeMillis();
            endedAtWall = reusable ? wall : slot.keeper().journal().endOf(attempt, outcome, wall);
            // A warm task is no descendant of its keeper.
            mayHaveStrays = !reusable
                    || slot.spec().policy().has(JobSettings.WARM)
                    || orphans.mayInclude(attempt.seat().keeper());
            termAt = killAt == NEVER ? now + STRAGGLER_TIME : termAt;
            lookAt = now;
            lookDelay = 1;
        }
    }

    /** The limit that the attempt has passed, if it is not ending already. */
    @Nullable
    StopReason overrun(long now) {
        if (isStopping()) {
            return null;
        }
        if (limits.timeout() > 0 && now >= startedAt + limits.timeout()) {
            return StopReason.TIMED_OUT;
        }
        if (limits.stall() > 0 && starter == null) {
            long size = Disk.attributes(OsPaths.of(attempt.log()))
                    .map(BasicFileAttributes::size)
                    .orElse(-1L);
            logGrewAt = size == logSize ? logGrewAt : now;
            logSize = size;
            return now >= logGrewAt + limits.stall() ? StopReason.STALLED : null;
        }
        return null;
    }

    void stop(StopReason reason, long now) {
        if (stop == null && killAt == NEVER) {
            termAt = now;
            lookAt = now;
        }
        stop = stop == null || reason == StopReason.CANCELLED ? reason : stop;
    }

    void skipGrace(long now) {
        termAt = NEVER;
        if (killAt > now) {
            killAt = now;
            lookAt = now;
        }
    }

    /** Sends the signals that are due, and notices when nothing is left. */
    void advance(Orphans orphans, long now) {
        if (gone || now < lookAt) {
            return;
        }
        if (outcome == null && mps != null && starter != null) {
            awaitAdmission(mps, starter, now);
            return;
        }
        if (outcome == null && slot.keeper().signal() == null) {
            hear(orphans, now);
        }
        if (outcome != null && (!mayHaveStrays || isFamilyGone())) {
            mayHaveStrays = false;
            gone = mps == null || mps.leave(now);
            lookAt = now + MPS_LOOK;
            return;
        }
        // Finding nobody means that the keeper has yet to start the task, or is about to report.
        if (now >= termAt && send(Processes.TERM, now)) {
            interrupted |= outcome == null;
            termAt = NEVER;
            killAt = now + limits.grace();
        } else if (now >= killAt && send(Processes.KILL, now)) {
            interrupted |= outcome == null;
        }
        boolean mustLook = outcome != null || slot.keeper().signal() == null || now >= termAt || now >= killAt;
        lookDelay = Math.min(SLOWEST_LOOK, 2 * lookDelay);
        lookAt = mustLook ? now + lookDelay : Math.min(termAt, killAt);
    }

    /** When {@link #overrun} or {@link #advance} next has something to do. */
    long dueAt(long now) {
        long due = gone ? NEVER : lookAt;
        if (!isStopping() && limits.timeout() > 0) {
            due = Math.min(due, startedAt + limits.timeout());
        }
        return !isStopping() && limits.stall() > 0 ? Math.min(due, now + Math.max(10, limits.stall() / 4)) : due;
    }

    /** How the attempt ended, before its place is taken into account. */
    Outcome outcome() {
        Outcome reported = Objects.requireNonNull(outcome);
        return stop != null && interrupted && !(reported instanceof Outcome.NotStarted)
                ? new Outcome.Stopped(stop)
                : reported;
    }

    Ending ending(Outcome judged) {
        return new Ending(judged, endedAtWall, meter.usage());
    }

    private void awaitAdmission(Client client, Consumer<Map<String, String>> start, long now) {
        if (stop != null) {
            outcome = new Outcome.Stopped(stop);
            interrupted = true;
            endedAtWall = System.currentTimeMillis();
            mayHaveStrays = false;
            return;
        }
        Optional<Map<String, String>> variables = client.admission(now);
        lookAt = variables.isPresent() ? NEVER : now + MPS_LOOK;
        if (variables.isPresent()) {
            starter = null;
            logGrewAt = now;
            start.accept(variables.get());
        }
    }

    /** Says whether anybody got the signal. */
    private boolean send(int signal, long now) {
        if (mps != null && !mps.isReadyFor(signal, family, now)) {
            // A task that loses its GPU may exit before the signal comes.
            interrupted |= outcome == null;
            return false;
        }
        return family.signal(signal);
    }

    private static boolean isShare(Booking booking) {
        return !booking.devices().isEmpty() && !booking.isExclusive();
    }

    /** A scan can miss a process that forks and exits while it passes, so it takes two. */
    private boolean isFamilyGone() {
        return IntStream.range(0, 2).allMatch(scan -> family.members().isEmpty());
    }
}

package dev.stoker.agent;

import dev.stoker.container.Guard;
import dev.stoker.container.Image;
import dev.stoker.model.Attempt;
import dev.stoker.model.Booking;
import dev.stoker.model.Ending;
import dev.stoker.model.Hold;
import dev.stoker.model.Inventory;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Outcome;
import dev.stoker.model.Pause;
import dev.stoker.model.Policy;
import dev.stoker.model.RetryState;
import dev.stoker.model.StopReason;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.TimeLimits;
import dev.stoker.model.Units;
import dev.stoker.model.Work;
import dev.stoker.mps.Client;
import dev.stoker.os.Disk;
import dev.stoker.os.Fd;
import dev.stoker.os.Moment;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Processes;
import dev.stoker.plan.Occupant;
import dev.stoker.process.Keeper;
import dev.stoker.process.Orphans;
import dev.stoker.process.TaskProcesses;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A running attempt, from its start until the last of its processes is gone. */
final class Execution {

    /** Lets what outlives a task by design, such as a {@code tee}, finish by itself. */
    private static final long STRAGGLER_TIME = 500;

    /** Longer than this, the pipe is held open by a process that is not the task's, or the disk is slow. */
    private static final long COPY_TIME = 2 * Units.SECOND;

    private static final long SLOWEST_LOOK = 200;
    private static final long BRIEF = 50;
    private static final long MPS_LOOK = 20;

    private Attempt attempt;
    private final Work.Point point;
    private final Slot slot;
    private final Meter meter;
    private final AttemptNotes notes;
    private final MetricWatch metrics;
    private final TaskProcesses family;
    private final Overseer overseer;
    private TimeLimits limits;
    private final Moment startedAt;
    private final Pauser pauser;
    /** What it was given, which it holds unless it is paused. */
    private Hold seat;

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
    private Moment termAt = Moment.NEVER;
    private Moment killAt = Moment.NEVER;
    private Moment copiedBy = Moment.NEVER;
    private Moment lookAt;
    private long lookDelay = 1;
    private long logSize = -1;
    private Moment logGrewAt;

    Execution(Attempt attempt, Work.Point point, Slot slot, Hold hold, Inventory before) {
        this.attempt = attempt;
        this.point = point;
        this.slot = slot;
        seat = hold;
        shared = isShare(hold.booking());
        meter = new Meter(attempt.location(), before);
        notes = new AttemptNotes(attempt);
        metrics = new MetricWatch(attempt, slot.job(), slot.spec().policy());
        family = new TaskProcesses(attempt.location().keeper());
        overseer = new Overseer(attempt, slot.keeper(), family);
        pauser = new Pauser(this, family, attempt.pause(), overseer::tell);
        this.hold = held(seat, pauser.isSeated(), attempt.pause().memory());
        limits = slot.spec().policy().limits();
        logGrewAt = Moment.now();
        startedAt = logGrewAt.plus(-Recovery.age(attempt));
        // The agent that stored the reason may have sent its signals.
        interrupted = attempt.stop() != null;
        lookAt = slot.keeper().signal() == null ? Moment.LONG_AGO : Moment.NEVER;
    }

    Attempt attempt() {
        return attempt;
    }

    Task task() {
        return new Task(attempt.task(), point, RetryState.FRESH.in(TaskState.RUNNING), attempt);
    }

    Work.Point point() {
        return point;
    }

    Slot slot() {
        return slot;
    }

    /** What it holds now. */
    Hold hold() {
        return hold;
    }

    Hold seat() {
        return seat;
    }

    Pauser pauser() {
        return pauser;
    }

    /** Its hold with or without its devices, and with more host memory. A paused task keeps its cores and its port. */
    Hold holdIf(boolean seated, long moreMemory) {
        return held(seat, seated, moreMemory);
    }

    /** Shows {@link #holdIf} on the board. If the board cannot be written, nothing changes. */
    void show(boolean seated, long moreMemory) {
        Hold changed = holdIf(seated, moreMemory);
        slot.post().show(changed);
        hold = changed;
    }

    /** Replaces what the attempt holds, and shows that on the board. If the board cannot be written, nothing changes. */
    void rebook(Booking booking) {
        Hold changed =
                new Hold(seat.party(), booking, seat.ids(), seat.since(), seat.until(), seat.mark(), seat.port());
        slot.post().show(held(changed, true, 0));
        seat = changed;
        hold = holdIf(true, 0);
        shared |= isShare(booking);
    }

    /** The machine's clock has been set forward by {@code step}. Its limits go by another clock, and stay. */
    void shift(long step) {
        attempt = attempt.shifted(step);
        notes.shift(step);
        hold = hold.shifted(step);
        seat = seat.shifted(step);
        endedAtWall += outcome == null ? 0 : step;
    }

    /** Takes the limits that its job has now, and shows colleagues when it will end at the latest. */
    void followLimits() {
        TimeLimits latest = slot.job().policy().limits();
        if (!latest.equals(limits)) {
            limits = latest;
            long until = latest.longest() == 0 ? 0 : seat.since() + latest.longest();
            seat = new Hold(seat.party(), seat.booking(), seat.ids(), seat.since(), until, seat.mark(), seat.port());
            if (!gone) {
                show(pauser.isSeated(), notes.pause().memory());
            }
        }
    }

    /** Whether others could join it on its devices at any time. */
    boolean hasShared() {
        return shared;
    }

    Meter meter() {
        return meter;
    }

    AttemptNotes notes() {
        return notes;
    }

    MetricWatch metrics() {
        return metrics;
    }

    /** Whether an engine has yet to start its container, which no signal would keep it from. */
    boolean awaitsContainer() {
        return Image.needsEngine(slot.spec().policy())
                && !Guard.hasStarted(attempt.location().keeper(), family.members());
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

    /** What to wait on, until the task's first process has ended and its output is in the log. */
    @Nullable
    Fd signal() {
        return outcome == null ? slot.keeper().signal() : slot.keeper().copierEnd();
    }

    Occupant occupant() {
        Policy policy = slot.job().policy();
        int yieldsAbove = policy.has(JobSettings.PREEMPTIBLE) ? slot.job().job().priority() : Occupant.NEVER_YIELDS;
        int pausesAbove = policy.has(JobSettings.PAUSABLE) && pauser.mayGiveWay()
                ? slot.job().job().priority()
                : Occupant.NEVER_YIELDS;
        return new Occupant(
                hold,
                true,
                attempt.id(),
                yieldsAbove,
                isStopping() || pauser.isLeaving(),
                pauser.isSeated() && Roster.takesCpuSlot(slot.spec()),
                pausesAbove);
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
        awaitAdmission(client, starter, Moment.now());
    }

    void start(Keeper.Order order) {
        if (!slot.keeper().run(attempt, order)) {
            outcome = new Outcome.NotStarted();
            mayHaveStrays = false;
            gone = mps == null;
            lookAt = Moment.LONG_AGO;
        }
        notes.runs(slot.job().code().versionNow(slot.spec().origin(), slot.environment()));
    }

    /** Takes the keeper's report, if it has one. */
    void hear(Orphans orphans, Moment now) {
        if (outcome != null) {
            lookAt = slot.keeper().isCopying() ? lookAt : now;
            return;
        }
        outcome = slot.keeper().report(attempt);
        if (outcome != null) {
            boolean reusable = slot.keeper().isReusable();
            long wall = attempt.startedAt() + Recovery.age(attempt);
            endedAtWall =
                    reusable ? wall : Math.min(wall, slot.keeper().journal().endOf(attempt, outcome, wall));
            // A warm task is no descendant of its keeper, and nor is an engine's container.
            mayHaveStrays = !reusable
                    || slot.spec().policy().has(JobSettings.WARM)
                    || Image.needsEngine(slot.spec().policy())
                    || orphans.mayInclude(attempt.location().keeper());
            termAt = killAt.equals(Moment.NEVER) ? now.plus(STRAGGLER_TIME) : termAt;
            lookAt = now;
            lookDelay = 1;
        }
    }

    /** The limit that the attempt has passed, if it is not ending already. */
    @Nullable
    StopReason overrun(Moment now) {
        if (isStopping()) {
            return null;
        }
        if (notes.pause().isActive()) {
            logGrewAt = now;
            return null;
        }
        if (limits.timeout() > 0 && now.hasReached(timeoutAt())) {
            return StopReason.TIMED_OUT;
        }
        if (limits.stall() > 0 && starter == null) {
            long size = Disk.attributes(OsPaths.of(attempt.log()))
                    .map(BasicFileAttributes::size)
                    .orElse(-1L);
            logGrewAt = size == logSize ? logGrewAt : now;
            logSize = size;
            return now.hasReached(logGrewAt.plus(limits.stall())) ? StopReason.STALLED : null;
        }
        return null;
    }

    void stop(StopReason reason, Moment now) {
        if (stop == null && killAt.equals(Moment.NEVER)) {
            termAt = now;
            lookAt = now;
        }
        stop = stop == null || reason == StopReason.CANCELLED ? reason : stop;
        // A batch system signals the task along with the agent, and the keeper may have missed that.
        interrupted |= reason == StopReason.HANDED_BACK
                && outcome == null
                && slot.spec().policy().has(Policy.Trait.IN_ALLOCATION);
    }

    void skipGrace(Moment now) {
        termAt = Moment.NEVER;
        if (killAt.isAfter(now)) {
            killAt = now;
            lookAt = now;
        }
    }

    /** Sends the signals that are due, and notices when nothing is left. */
    void advance(Orphans orphans, Moment now) {
        if (outcome == null && starter == null) {
            interrupted |= overseer.checkKeeper(stop != null, now);
        }
        if (gone || lookAt.isAfter(now)) {
            return;
        }
        if (outcome == null && mps != null && starter != null) {
            awaitAdmission(mps, starter, now);
            return;
        }
        if (outcome == null && slot.keeper().signal() == null) {
            hear(orphans, now);
        }
        if (outcome != null && (!mayHaveStrays || isFamilyGone(orphans))) {
            mayHaveStrays = false;
            if (awaitsOutput(now)) {
                lookAgain(now);
                return;
            }
            gone = mps == null || mps.leave(now);
            lookAt = now.plus(MPS_LOOK);
            return;
        }
        // Finding nobody means that the keeper has yet to start the task, or is about to report.
        if (now.hasReached(termAt) && send(Processes.TERM, now)) {
            interrupted |= outcome == null;
            termAt = Moment.NEVER;
            killAt = now.plus(limits.grace());
        } else if (now.hasReached(killAt) && send(Processes.KILL, now)) {
            overseer.checkSurvivors(now);
            interrupted |= outcome == null;
        }
        boolean mustLook =
                outcome != null || slot.keeper().signal() == null || now.hasReached(termAt) || now.hasReached(killAt);
        lookAgain(now);
        lookAt = mustLook ? lookAt : termAt.orEarlier(killAt);
    }

    /** What the user should hear of since the last call. */
    List<String> takeNotices() {
        return overseer.takeNotices();
    }

    /** When {@link #overrun} or {@link #advance} next has something to do. */
    Moment dueAt(Moment now) {
        Moment due = notes.dueAt(now).orEarlier(metrics.dueAt()).orEarlier(gone ? Moment.NEVER : lookAt);
        due = due.orEarlier(pauser.dueAt());
        if (!isStopping() && limits.timeout() > 0 && !notes.pause().isActive()) {
            due = due.orEarlier(timeoutAt());
        }
        return !isStopping() && limits.stall() > 0 ? due.orEarlier(now.plus(Math.max(10, limits.stall() / 4))) : due;
    }

    /** How the attempt ended, before its place is taken into account. */
    Outcome outcome() {
        Outcome reported = Objects.requireNonNull(outcome);
        return notes.pause()
                .judge(
                        stop != null && interrupted && !(reported instanceof Outcome.NotStarted)
                                ? new Outcome.Stopped(stop)
                                : reported,
                        slot.job().policy().retries());
    }

    Ending ending(Outcome judged) {
        return new Ending(judged, endedAtWall, meter.usage());
    }

    private void awaitAdmission(Client client, Consumer<Map<String, String>> start, Moment now) {
        if (stop != null) {
            outcome = new Outcome.Stopped(stop);
            interrupted = true;
            endedAtWall = attempt.startedAt() + Recovery.age(attempt);
            mayHaveStrays = false;
            return;
        }
        Optional<Map<String, String>> variables = client.admission(now);
        lookAt = variables.isPresent() ? Moment.NEVER : now.plus(MPS_LOOK);
        if (variables.isPresent()) {
            starter = null;
            logGrewAt = now;
            start.accept(variables.get());
        }
    }

    /** Says whether anybody got the signal. */
    private boolean send(int signal, Moment now) {
        if (mps != null && !mps.isReadyFor(signal, family, now)) {
            // A task that loses its GPU may exit before the signal comes.
            interrupted |= outcome == null;
            return false;
        }
        if (outcome instanceof Outcome.Exited && !interrupted) {
            notes.killed(family.members());
        }
        // Continued to handle a TERM, it might use devices that are now somebody else's.
        boolean isOffDevices = !pauser.isSeated() && !seat.booking().devices().isEmpty();
        return family.signal(isOffDevices ? Processes.KILL : signal);
    }

    private Moment timeoutAt() {
        return startedAt.plus(limits.timeout() + notes.pause().before());
    }

    private Hold held(Hold given, boolean seated, long moreMemory) {
        Pause pause = notes.pause();
        if (seated && pause.equals(Pause.NONE)) {
            return given;
        }
        Booking all = given.booking();
        Booking booking = seated
                ? new Booking(all.devices(), all.thousandths(), all.vram(), all.cpus(), all.memory() + moreMemory)
                : new Booking(List.of(), 0, 0, all.cpus(), all.memory() + moreMemory);
        long until = given.until() == 0 || pause.isActive() ? 0 : given.until() + pause.before();
        return new Hold(
                given.party(),
                booking,
                seated ? given.ids() : List.of(),
                given.since(),
                until,
                given.mark(),
                given.port());
    }

    private static boolean isShare(Booking booking) {
        return !booking.devices().isEmpty() && !booking.isExclusive();
    }

    /** A scan can miss a process that forks and exits while it passes, so it takes two. */
    private boolean isFamilyGone(Orphans orphans) {
        if (Image.needsEngine(slot.spec().policy())
                && Guard.isAlive(attempt.location().keeper())) {
            return false;
        }
        return IntStream.range(0, 2).allMatch(scan -> {
            orphans.leftBy(attempt, overseer::tell).forEach(family::include);
            return family.members().isEmpty();
        });
    }

    private boolean awaitsOutput(Moment now) {
        copiedBy = copiedBy.orEarlier(now.plus(COPY_TIME));
        if (slot.keeper().isReusable() && slot.keeper().isCopying() && now.hasReached(copiedBy)) {
            slot.keeper().abandonCopier();
        }
        return slot.keeper().isReusable() ? slot.keeper().isCopying() : !now.hasReached(copiedBy) && family.isCopying();
    }

    private void lookAgain(Moment now) {
        lookDelay = Math.min(SLOWEST_LOOK, 2 * lookDelay);
        lookAt = now.plus(lookDelay);
    }
}

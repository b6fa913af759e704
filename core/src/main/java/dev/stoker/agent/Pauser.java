package dev.stoker.agent;

import dev.stoker.model.Inventory;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Pause;
import dev.stoker.model.Pause.Phase;
import dev.stoker.model.StopReason;
import dev.stoker.model.Units;
import dev.stoker.os.Fd;
import dev.stoker.os.Moment;
import dev.stoker.os.Processes;
import dev.stoker.pause.Answer;
import dev.stoker.pause.Driver;
import dev.stoker.pause.Footprint;
import dev.stoker.pause.Step;
import dev.stoker.process.TaskProcesses;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes one attempt through the phases of a {@link Pause}. It acts on a phase only once that is stored, and every act
 * can be repeated, so an agent that adopts the attempt goes on where this one died. The task holds its devices in
 * every phase but {@link Phase#OFF}.
 */
final class Pauser {
    private static final long LOOK = 50;
    private static final long SLOWEST_LOOK = 30 * Units.SECOND;
    private static final long TIME_TO_VACATE = 3 * Units.SECOND;
    private static final long FIRST_REST = 2 * Units.SECOND;
    private static final long LONGEST_REST = 10 * Units.MINUTE;
    private final Execution execution;
    private final TaskProcesses family;
    private final Consumer<String> notices;
    private @Nullable Call call;
    /** Readings from before this say nothing about the step under way. */
    private @Nullable Moment readAfter;

    private Moment lookAt = Moment.LONG_AGO;
    private Moment vacatedBy = Moment.NEVER;
    private Moment restsUntil = Moment.LONG_AGO;
    private long lookDelay = LOOK;
    private long rest = FIRST_REST;
    private boolean requested;
    private boolean givingWay;
    private boolean seated;
    private boolean mustUndo;
    /** Why the pause that is being undone could not go on. */
    private @Nullable String refusal;

    /** A step of the driver's. Only its own thread writes to it. */
    private static final class Call {
        private volatile @Nullable Answer answer;
    }

    Pauser(Execution execution, TaskProcesses family, Pause stored, Consumer<String> notices) {
        this.execution = execution;
        this.family = family;
        this.notices = notices;
        seated = stored.phase() != Phase.OFF;
        // An earlier agent may have locked some of the processes.
        mustUndo = stored.phase() == Phase.LOCKING;
    }

    Pause state() {
        return execution.notes().pause();
    }

    /** Whether it holds its devices, or without any its CPU slot. */
    boolean isSeated() {
        return seated;
    }

    /** Whether it waits for the planner to give those back. */
    boolean wantsSeat() {
        return !seated && !requested && !execution.isStopping();
    }

    boolean isLeaving() {
        return (givingWay || requested) && canLeave();
    }

    /** After a failure it takes a rest, so that others are not kept waiting for it. */
    boolean mayGiveWay() {
        return canLeave() && !execution.isStopping() && restsUntil.hasCome();
    }

    /** Whether its GPU memory may have yet to arrive on the host. */
    boolean isCopying() {
        return state().phase() == Phase.LEAVING;
    }

    void request(boolean paused) {
        if (paused != requested) {
            requested = paused;
            lookAt = Moment.LONG_AGO;
            if (state().phase() == Phase.OFF) {
                note("");
            }
        }
    }

    void giveWay() {
        lookAt = givingWay ? lookAt : Moment.LONG_AGO;
        givingWay = true;
    }

    /** Its hold is on the board again, and no colleague has got ahead of it. */
    void seat() {
        seated = true;
        lookSoon();
    }

    void note(String note) {
        execution.notes().paused(state().noting(note));
    }

    /** The agent makes a step each second, and after each reading and each answer of the driver. */
    Moment dueAt() {
        boolean idle = !state().isActive() && !requested && !givingWay;
        return idle
                        || execution.isStopping()
                        || call != null
                        || !execution.notes().isPauseSaved()
                ? Moment.NEVER
                : lookAt;
    }

    /** Says whether the planner should hear of a change. */
    boolean advance(PauseTools tools, Moment now) {
        if (execution.isStopping() || !execution.notes().isPauseSaved()) {
            return false;
        }
        boolean wasSeated = seated;
        Phase before = state().phase();
        Answer answer = call == null ? null : call.answer;
        if (answer != null) {
            call = null;
            lookSoon();
            hear(answer, now);
        } else if (call == null
                && (before != Phase.RUNNING || requested || givingWay)
                && (now.hasReached(lookAt) || readAfter != null)) {
            lookAgain(now);
            switch (before) {
                case RUNNING -> begin(tools);
                case LOCKING -> lock(tools, now);
                case LEAVING -> leave(tools, now);
                case OFF -> stayOff(tools, now);
                case STOPPED -> stayStopped();
                case RETURNING -> comeBack(tools, now);
                case BROKEN -> execution.stop(StopReason.HANDED_BACK, now);
            }
        }
        return seated != wasSeated || (before != Phase.RUNNING && !state().isActive());
    }

    /** Otherwise whoever needs a device is better served by another task's. */
    private boolean canLeave() {
        return seated && refusal == null && !state().isStuck();
    }

    private void begin(PauseTools tools) {
        List<Integer> members = members();
        if (members.isEmpty() || execution.awaitsContainer()) {
            return;
        }
        Pause begun = state().begun(Recovery.age(execution.attempt()));
        Optional<String> obstacle = devices().isEmpty() ? Optional.empty() : tools.obstacle(execution);
        if (obstacle.isPresent()) {
            refuse(begun, obstacle.get());
        } else if (devices().isEmpty()) {
            enter(begun.in(Phase.OFF, ""));
        } else {
            enter(begun.of(members, Map.of(), 0).in(Phase.LOCKING, ""));
        }
    }

    private void lock(PauseTools tools, Moment now) {
        if (mustUndo) {
            mustUndo = false;
            enter(state().in(Phase.RETURNING, ""));
        } else if (readAfter == null) {
            start(Step.LOCK, tools);
        } else {
            read(tools, now).ifPresent(inventory -> measure(tools, inventory));
        }
    }

    /** A locked task allocates nothing more, so this is what the host has to take. */
    private void measure(PauseTools tools, Inventory inventory) {
        Map<String, Footprint> prints = footprints(inventory);
        if (prints.size() < devices().size()
                || (!execution.seat().booking().isExclusive()
                        && prints.values().stream().anyMatch(Footprint::isGuess))) {
            undo("the driver does not tell how much GPU memory it has");
        } else if (state().pids().isEmpty() && execution.slot().spec().policy().has(JobSettings.WARM)) {
            // Its warm parent may be about to start it, however stopped its processes are.
            undo("it has not begun to use its GPU");
        } else {
            Map<String, Long> room = new LinkedHashMap<>();
            if (!state().pids().isEmpty()) {
                prints.forEach((device, print) -> room.put(device, print.room()));
            }
            long bytes = room.isEmpty()
                    ? 0
                    : prints.values().stream().mapToLong(Footprint::bytes).sum();
            tools.bookHostMemory(execution, bytes)
                    .ifPresentOrElse(
                            this::undo,
                            () -> enter(state().of(state().pids(), room, bytes).in(Phase.LEAVING, "")));
        }
    }

    private void leave(PauseTools tools, Moment now) {
        if (vacatedBy.equals(Moment.NEVER)) {
            start(Step.CHECKPOINT, tools);
            return;
        }
        read(tools, now).map(this::footprints).ifPresent(prints -> {
            if (prints.size() == devices().size() && prints.values().stream().allMatch(Footprint::isGone)) {
                enter(state().in(Phase.OFF, ""));
            } else if (now.hasReached(vacatedBy)) {
                String cause = "the driver does not show its GPU memory as free";
                if (requested) {
                    refuse(state(), cause);
                } else {
                    undo(cause);
                }
            }
        });
    }

    private void stayOff(PauseTools tools, Moment now) {
        // Somebody may have continued it.
        family.freeze();
        if (seated && (requested || givingWay || !vacatedBy.equals(Moment.NEVER))) {
            execution.show(false, state().memory());
            seated = false;
            notices.accept("task " + execution.attempt().task()
                    + (requested ? " is paused" : " is paused, to give way to other work"));
            givingWay = false;
            vacatedBy = Moment.NEVER;
            readAfter = null;
            rest = FIRST_REST;
        } else if (seated) {
            lookAt = now.plus(Math.min(lookDelay, Units.SECOND));
            lackOfRoom(tools, now).ifPresent(lack -> {
                if (lack.isEmpty()) {
                    enter(state().in(Phase.RETURNING, ""));
                } else {
                    note(lack);
                }
            });
        } else if (!execution.hold().booking().devices().isEmpty()) {
            // The board failed while its return was being taken back.
            execution.show(false, state().memory());
        }
    }

    private void stayStopped() {
        if (requested) {
            family.freeze();
        } else {
            enter(state().in(Phase.RETURNING, ""));
        }
    }

    private void comeBack(PauseTools tools, Moment now) {
        lackOfRoom(tools, now).ifPresent(lack -> {
            if (!lack.isEmpty()) {
                note(lack);
            }
            start(lack.isEmpty() ? Step.RESTORE : Step.UNLOCK, tools);
        });
    }

    private void hear(Answer answer, Moment now) {
        Phase phase = state().phase();
        if (answer.kind() == Answer.Kind.DONE) {
            switch (phase) {
                case LOCKING -> {
                    execution.notes().paused(state().of(answer.pids(), Map.of(), 0));
                    readAfter = Moment.NEVER;
                }
                case LEAVING -> {
                    family.freeze();
                    vacatedBy = now.plus(TIME_TO_VACATE);
                }
                default -> finish();
            }
        } else if (phase == Phase.LOCKING && answer.kind() == Answer.Kind.REFUSED) {
            refuse(state().of(List.of(), Map.of(), 0), answer.cause());
        } else if (phase != Phase.RETURNING) {
            undo(answer.cause());
        } else if (answer.kind() == Answer.Kind.BROKEN) {
            enter(state().in(Phase.BROKEN, "the driver could not bring it back from a pause: " + answer.cause()));
        } else {
            if (!answer.cause().isEmpty()) {
                note(answer.cause() + "; Stoker keeps trying");
            }
            lookAt = now.plus(Math.min(SLOWEST_LOOK, rest));
            rest = Math.min(LONGEST_REST, 2 * rest);
        }
    }

    private void finish() {
        family.signal(Processes.CONT);
        String cause = refusal;
        refusal = null;
        if (cause == null) {
            enter(state().over(Recovery.age(execution.attempt())));
            notices.accept("task " + execution.attempt().task() + " goes on");
        } else {
            refuse(state().of(List.of(), Map.of(), 0), cause);
        }
        execution.show(true, 0);
    }

    private void undo(String cause) {
        refusal = cause;
        enter(state().in(Phase.RETURNING, ""));
    }

    /** It cannot leave its devices. Stopping it is worth something only to a user who has asked for a pause. */
    private void refuse(Pause pause, String cause) {
        givingWay = false;
        restsUntil = Moment.in(rest);
        if (requested || rest == FIRST_REST) {
            notices.accept("task " + execution.attempt().task()
                    + (requested ? " is stopped, and its devices stay held: " : " cannot give way: ") + cause);
        }
        rest = Math.min(LONGEST_REST, 2 * rest);
        enter(
                requested
                        ? pause.in(Phase.STOPPED, cause)
                        : pause.over(Recovery.age(execution.attempt())).noting("it could not give way: " + cause));
    }

    private void enter(Pause next) {
        execution.notes().paused(next);
        vacatedBy = next.phase() == Phase.OFF ? Moment.LONG_AGO : Moment.NEVER;
        readAfter = null;
        lookSoon();
    }

    /** The journal's lock passes to the child that calls the driver, so no two ever work on one task. */
    private void start(Step step, PauseTools tools) {
        List<Integer> pids = members().stream().filter(state().pids()::contains).toList();
        Fd lock = Fd.open(execution.slot().keeper().journal().file(), Fd.READ_WRITE | Fd.CREATE);
        if (!lock.tryLock(true)) {
            lock.close();
            lookAt = Moment.in(Math.min(lookDelay, Units.SECOND));
            return;
        }
        Call next = new Call();
        call = next;
        Driver.Order order = new Driver.Order(step, pids, devices(), state().memory());
        Thread.ofPlatform().daemon().name("stoker-pause").start(() -> {
            Answer answer = Answer.of(Answer.Kind.UNSURE, "the driver could not be called");
            try (lock) {
                answer = pids.isEmpty() ? Answer.done(pids) : tools.driver().carryOut(order, lock);
            } finally {
                next.answer = answer;
                tools.wake().run();
            }
        });
    }

    /** Nothing until there is a new reading; then why the task cannot return, or empty text if it can. */
    private Optional<String> lackOfRoom(PauseTools tools, Moment now) {
        if (state().room().isEmpty()) {
            return Optional.of("");
        }
        return read(tools, now).map(this::footprints).map(prints -> {
            for (Map.Entry<String, Long> room : state().room().entrySet()) {
                Footprint print = prints.get(room.getKey());
                if (print == null) {
                    return "it waits for the driver to tell how much GPU memory is free";
                }
                if (!print.hasRoom(room.getValue())) {
                    return "it waits for " + Units.size(room.getValue()) + " of free GPU memory";
                }
            }
            return "";
        });
    }

    /** Asks for a reading, and has it some steps later. */
    private Optional<Inventory> read(PauseTools tools, Moment now) {
        if (readAfter == null || readAfter.equals(Moment.NEVER)) {
            readAfter = Moment.now();
            tools.askForReading();
        }
        Optional<Inventory> inventory = tools.readingAfter(readAfter);
        if (inventory.isPresent()) {
            readAfter = null;
            lookAt = lookAt.orEarlier(now.plus(Units.SECOND));
        }
        return inventory;
    }

    /** A device whose memory is unknown has none. */
    private Map<String, Footprint> footprints(Inventory inventory) {
        Map<String, Footprint> prints = new LinkedHashMap<>();
        devices().stream()
                .filter(device -> inventory.reading(device).memory() != null)
                .forEach(device -> prints.put(
                        device,
                        Footprint.of(inventory.reading(device), execution.seat().mark())));
        return prints;
    }

    private List<String> devices() {
        return execution.seat().booking().devices();
    }

    private List<Integer> members() {
        return family.members().stream().map(Processes.Stat::pid).toList();
    }

    private void lookSoon() {
        lookAt = Moment.LONG_AGO;
        lookDelay = LOOK;
    }

    private void lookAgain(Moment now) {
        if (now.hasReached(lookAt)) {
            lookAt = now.plus(lookDelay);
            lookDelay = Math.min(SLOWEST_LOOK, 2 * lookDelay);
        }
    }
}

package dev.stoker.agent;

import dev.stoker.device.Visibility;
import dev.stoker.model.Attempt;
import dev.stoker.model.Device;
import dev.stoker.model.Ending;
import dev.stoker.model.Hold;
import dev.stoker.model.Incidents;
import dev.stoker.model.Inventory;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Outcome;
import dev.stoker.model.Pause;
import dev.stoker.model.PauseRequests;
import dev.stoker.model.Policy;
import dev.stoker.model.StopReason;
import dev.stoker.model.StorageException;
import dev.stoker.model.Task;
import dev.stoker.model.Usage;
import dev.stoker.model.Work;
import dev.stoker.mps.Client;
import dev.stoker.mps.Mps;
import dev.stoker.os.Cores;
import dev.stoker.os.Machine;
import dev.stoker.os.Moment;
import dev.stoker.plan.Demand;
import dev.stoker.plan.Occupant;
import dev.stoker.plan.Plan;
import dev.stoker.plan.WaitReason;
import dev.stoker.process.Launcher;
import dev.stoker.source.Source;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One turn of an agent: store what ended, plan, and claim what starts, all in one transaction. Then it makes sure of the
 * devices on the board, and acts. Until then its holds are brief ones, so a source that stalls keeps no device.
 */
final class Dispatcher {
    private final Source source;
    private final Allocator allocator;
    private final Path journals;
    private final AgentListener listener;
    private final Roster roster;
    private final OutcomeRecorder recorder;
    private final Launchers launchers;
    private final KeeperBudget budget;
    private final Mps mps;
    private final List<Execution> executions;
    private final List<Execution> withdrawn = new ArrayList<>();
    private boolean mustReload = true;

    /** What a turn has decided, to be done once it is stored. */
    private static final class Turn {
        private final List<Slot> idle = new ArrayList<>();
        private final List<Proposal> proposals = new ArrayList<>();
        private final List<Start> started = new ArrayList<>();
        private final List<Execution> returning = new ArrayList<>();
        private final List<Runnable> actions = new ArrayList<>();
        private final long now;
        private Plan plan = Plan.idle(Map.of());
        private @Nullable String trouble;
        private boolean again;

        Turn(long now) {
            this.now = now;
        }
    }

    /** A placement that has a keeper and a brief hold, and no task yet. */
    private record Proposal(Plan.Placement placement, Slot slot, Attempt.Location location) {}

    private record Start(Execution execution, Plan.Placement placement) {}

    /**
     * @param again whether another turn might start more at once
     * @param trouble why nothing can be started for now
     */
    record Result(
            Collection<WaitReason> waits,
            boolean again,
            @Nullable String trouble) {}

    Dispatcher(Source source, Allocator allocator, Path journals, AgentListener listener, List<Execution> executions) {
        this.source = source;
        this.allocator = allocator;
        this.journals = journals;
        this.listener = listener;
        this.executions = executions;
        roster = new Roster(source, allocator);
        recorder = new OutcomeRecorder(source, allocator, listener);
        mps = new Mps(allocator.board().directory(), listener::notice);
        budget = new KeeperBudget(listener);
        launchers = new Launchers(journals.resolveSibling("warm"), listener);
    }

    /** Called about once a second, outside any transaction. */
    void keepHouse() {
        launchers.keepFor(roster.all());
        executions.forEach(execution -> execution.mps().ifPresent(client -> client.watch(allocator.inventory())));
    }

    /** The agent is leaving. Tasks that still run are not disturbed. */
    void close() {
        withdrawn.forEach(execution -> execution.slot().detach());
        launchers.keepFor(List.of());
        mps.close();
    }

    /** How many claimed attempts did not start after all. The next turn gives their tasks back. */
    int withdrawn() {
        return withdrawn.size();
    }

    /** If the machine's clock has been set, moves every time that a duration hangs on by as much, and says so. */
    boolean followClock() {
        long step = allocator.followClock();
        if (step != 0) {
            executions.forEach(execution -> execution.shift(step));
            mustReload = true;
        }
        return step != 0;
    }

    Roster roster() {
        return roster;
    }

    /** If the turn cannot be stored, all stays as it was and the exception is passed on. */
    Result turn(List<Execution> ended, boolean starting) {
        Turn turn = new Turn(allocator.clock().now());
        executions.removeAll(ended);
        List<Execution> leaving =
                Stream.concat(ended.stream(), withdrawn.stream()).toList();
        leaving.forEach(execution -> roster.countRunning(execution.slot().job(), -1, turn.now));
        try {
            source.atomically(() -> {
                source.followClock(allocator.clock().origin());
                ended.forEach(execution -> record(execution, turn));
                withdrawn.forEach(execution -> giveBack(execution, turn));
                if (mustReload || source.hasChanged()) {
                    reload(turn, leaving);
                }
                dispatch(turn, starting);
                conclude(turn);
                return turn;
            });
        } catch (StorageException e) {
            executions.addAll(ended);
            undo(turn, leaving);
            throw e;
        }
        withdrawn.clear();
        // Ahead of the reports, so that no device waits for them.
        List<Start> confirmed = confirm(turn);
        confirmed.forEach(start -> executions.add(start.execution));
        turn.returning.forEach(execution -> reseat(execution, turn));
        confirmed.reversed().forEach(start -> admit(start.execution, start.placement));
        turn.actions.forEach(Runnable::run);
        confirmed.forEach(start -> announce(start.execution));
        turn.idle.forEach(Slot::retire);
        return new Result(turn.plan.waits().values(), turn.again, turn.trouble);
    }

    private void record(Execution execution, Turn turn) {
        Job job = execution.slot().job().job();
        execution.slot().job().image().taskEnded(execution.outcome());
        recorder.record(execution, Machine.uptime())
                .ifPresent(task -> turn.actions.add(() -> listener.ended(job, task)));
        turn.idle.add(execution.slot());
        if (execution.outcome() instanceof Outcome.NotStarted
                && execution.slot().keeper().isReusable()) {
            turn.trouble = "cannot create " + execution.attempt().log();
        }
    }

    private void giveBack(Execution execution, Turn turn) {
        ServedJob served = execution.slot().job();
        source.finish(served.job(), execution.attempt(), new Ending(new Outcome.NotStarted(), turn.now, Usage.UNKNOWN));
        served.invalidate();
        turn.idle.add(execution.slot());
    }

    /** Shows the turn's holds for good, and returns the starts that no colleague has got ahead of. */
    private List<Start> confirm(Turn turn) {
        List<Hold> proposed =
                turn.started.stream().map(start -> start.execution.hold()).toList();
        List<Hold> lost = proposed;
        try {
            turn.started.forEach(start -> start.execution.slot().post().show(start.execution.hold()));
            lost = allocator.collisions(
                    proposed,
                    Stream.concat(executions.stream().map(Execution::hold), proposed.stream())
                            .toList());
        } catch (StorageException e) {
            turn.trouble = e.getMessage();
        }
        List<Start> confirmed = new ArrayList<>();
        for (Start start : turn.started) {
            if (lost.contains(start.execution.hold())) {
                withdrawn.add(start.execution);
                start.execution.slot().post().withdraw();
                turn.again |= turn.trouble == null;
            } else {
                confirmed.add(start);
            }
        }
        return confirmed;
    }

    /** Gives a paused task its devices back, in the same way. */
    private void reseat(Execution execution, Turn turn) {
        long memory = execution.pauser().state().memory();
        try {
            execution.show(true, memory);
            Hold shown = execution.hold();
            // It has kept its port, and could take no other.
            Hold proposed = new Hold(
                    shown.party(), shown.booking(), shown.ids(), shown.since(), shown.until(), shown.mark(), 0);
            if (allocator
                    .collisions(
                            List.of(proposed),
                            executions.stream().map(Execution::hold).toList())
                    .isEmpty()) {
                execution.pauser().seat();
            } else {
                execution.show(false, memory);
                turn.again = true;
            }
        } catch (StorageException e) {
            turn.trouble = e.getMessage();
        }
    }

    private void reload(Turn turn, List<Execution> leaving) {
        roster.reload().forEach(job -> turn.actions.add(() -> listener.concluded(job)));
        PauseRequests pauses = source.pauses();
        roster.pause(pauses.jobs()).forEach(notice -> turn.actions.add(() -> listener.notice(notice)));
        Map<Long, Execution> known = new HashMap<>();
        executions.forEach(execution -> known.put(execution.attempt().id(), execution));
        for (Attempt attempt : source.running()) {
            // A source may list an attempt until the turn that ends it is stored.
            if (leaving.stream().anyMatch(left -> left.attempt().id() == attempt.id())) {
                continue;
            }
            Execution execution = Objects.requireNonNullElseGet(known.get(attempt.id()), () -> adopt(attempt, turn));
            execution.pauser().request(pauses.cover(attempt));
            execution.followLimits();
            StopReason stop = attempt.stop();
            if (stop != null) {
                turn.actions.add(() -> execution.stop(stop, Moment.now()));
            }
        }
        mustReload = false;
    }

    private Execution adopt(Attempt stored, Turn turn) {
        Attempt attempt = Recovery.redated(stored, journals, allocator.clock());
        if (attempt.startedAt() != stored.startedAt()) {
            source.annotate(attempt);
        }
        ServedJob served = roster.get(attempt.task().job());
        Slot slot = Slot.adopt(served, attempt.location().keeper(), allocator.board(), journals);
        Work.Point point = source.point(served.job(), attempt.task().index());
        Execution execution = new Execution(
                attempt, point, slot, hold(served, attempt.location(), attempt.startedAt()), Inventory.NO_DRIVER);
        if (served.policy().has(JobSettings.MPS)) {
            mps.adopt(attempt, slot.spec().needs()).ifPresent(execution::resumeUnder);
        }
        executions.add(execution);
        roster.countRunning(served, 1, turn.now);
        slot.post().show(execution.hold());
        announce(execution);
        return execution;
    }

    private void dispatch(Turn turn, boolean starting) {
        if (starting && turn.trouble == null && !source.hasSpace()) {
            turn.trouble = "the disk that holds the logs is full";
        }
        List<Demand> demands = starting && turn.trouble == null ? roster.demands(turn.now) : List.of();
        for (ServedJob served : roster.considered()) {
            served.image()
                    .takeNotice()
                    .ifPresent(cause -> listener.notice("job " + served.job().reference() + " waits: " + cause));
        }
        if (!demands.isEmpty() && !budget.hasRoomBeside(executions.size())) {
            // Without waiters on the board, so that colleagues keep no device free for them.
            demands.forEach(demand -> roster.get(demand.job()).explain(new WaitReason.AtLimit(budget.reason())));
            demands = List.of();
        }
        demands = DeviceGroups.split(demands, roster, executions, allocator.inventory());
        Map<Long, Map<String, String>> setAside = new HashMap<>();
        demands.forEach(demand ->
                setAside.put(demand.job(), roster.get(demand.job()).health().setAside(Machine.uptime())));
        List<Occupant> occupants = executions.stream().map(Execution::occupant).toList();
        // Also while nothing starts, since an agent that drains waits for them.
        Returns returns = new Returns(allocator, executions);
        turn.plan = allocator.allocate(
                Stream.concat(returns.demands().stream(), demands.stream()).toList(),
                occupants,
                setAside,
                plan -> plan.placements().stream()
                        .filter(placement -> !Demand.isReturning(placement.job()))
                        .forEach(placement -> propose(placement, turn)));
        turn.returning.addAll(returns.placedBy(turn.plan));
        turn.idle.forEach(slot -> slot.post().withdraw());
        turn.proposals.forEach(proposal -> claim(proposal, turn));
        for (Execution execution : executions) {
            if (turn.plan.paused().contains(execution.attempt().id())) {
                turn.actions.add(execution.pauser()::giveWay);
            }
            if (turn.plan.preempted().contains(execution.attempt().id())
                    && source.mayPreempt(execution.attempt(), turn.now)) {
                source.noteStop(execution.attempt(), StopReason.PREEMPTED);
                turn.actions.add(() -> execution.stop(StopReason.PREEMPTED, Moment.now()));
            }
        }
        for (Demand demand : demands) {
            ServedJob served = roster.get(demand.job());
            WaitReason reason = turn.plan.waits().get(demand.job());
            turn.again |= reason == null && !turn.plan.placements().isEmpty();
            turn.again |= reason instanceof WaitReason.DevicesTaken taken
                    && taken.lacksOthersDevices()
                    && served.running() == 0
                    && served.health().acquit();
            if (served.explain(reason)) {
                turn.actions.add(() -> listener.waiting(served.job(), reason));
            }
        }
    }

    private void propose(Plan.Placement placement, Turn turn) {
        ServedJob served = roster.get(placement.job());
        Job job = served.job();
        int port = allocator.port();
        Slot slot = turn.idle.stream()
                .filter(idle -> idle.canServe(served))
                .findFirst()
                .orElse(null);
        if (slot == null) {
            if (!budget.hasRoomBeside(executions.size() + turn.idle.size() + turn.proposals.size())) {
                budget.noteShortage();
                turn.again = true;
                return;
            }
            slot = Slot.start(served, placement.devices(), allocator.board(), journals);
        }
        turn.idle.remove(slot);
        List<String> ids = placement.devices().stream().map(Device::id).toList();
        Attempt.Location location = new Attempt.Location(
                Machine.host(),
                placement.booking(),
                ids,
                port,
                slot.keeper().id(),
                served.code().expected(job.spec().origin()),
                Incidents.NONE,
                turn.now - allocator.clock().origin(),
                Pause.NONE);
        turn.proposals.add(new Proposal(placement, slot, location));
        slot.post().showBriefly(hold(served, location, turn.now));
    }

    private void claim(Proposal proposal, Turn turn) {
        ServedJob served = proposal.slot.job();
        Attempt attempt = served.claimNext(proposal.location, turn.now);
        if (attempt == null) {
            turn.idle.add(proposal.slot);
            proposal.slot.post().withdraw();
            turn.again = true;
            return;
        }
        Work.Point point = source.point(served.job(), attempt.task().index());
        Hold hold = hold(served, proposal.location, turn.now);
        turn.started.add(new Start(
                new Execution(attempt, point, proposal.slot, hold, allocator.inventory()), proposal.placement));
        roster.countRunning(served, 1, turn.now);
    }

    private void admit(Execution execution, Plan.Placement placement) {
        Slot slot = execution.slot();
        Optional<Client> client = wantsMps(execution)
                ? mps.join(
                        execution.attempt(),
                        placement.devices(),
                        slot.spec().needs(),
                        slot.environment(),
                        allocator.inventory())
                : Optional.empty();
        if (client.isEmpty() && wantsMps(execution) && slot.job().takeMpsNotice()) {
            Mps.obstacle(placement.devices(), slot.spec().needs(), slot.environment())
                    .ifPresent(reason -> listener.withoutMps(slot.job().job(), reason));
        }
        client.ifPresentOrElse(
                joined -> execution.startUnder(joined, added -> start(execution, placement, added)),
                () -> start(execution, placement, Map.of()));
    }

    /** A task that runs again alone gains nothing from MPS, and may be running again because of it. */
    private static boolean wantsMps(Execution execution) {
        JobSpec spec = execution.slot().spec();
        Attempt attempt = execution.attempt();
        return spec.policy().has(JobSettings.MPS)
                && spec.needs().packs()
                && (execution.slot().job().mayShare(attempt)
                        || !attempt.location().booking().isExclusive());
    }

    private void start(Execution execution, Plan.Placement placement, Map<String, String> ofMps) {
        Attempt attempt = execution.attempt();
        Map<String, String> environment = execution.slot().environment();
        Map<String, String> variables = TaskEnvironment.ofPlace(
                environment, placement, attempt.location().port(), allocator.inventory());
        variables.putAll(TaskEnvironment.ofAttempt(attempt));
        variables.putAll(ofMps);
        if (execution.slot().spec().policy().has(Policy.Trait.SEES_ALL_GPUS)) {
            variables
                    .keySet()
                    .removeAll(Visibility.variables(placement.devices(), allocator.inventory())
                            .keySet());
        }
        listener.starting(execution.task());
        if (!placement.booking().cpus().isEmpty()) {
            Cores.pin(attempt.location().keeper().pid(), placement.booking().cpus());
        }
        execution.start(launchers
                .of(execution.slot().job(), execution.slot().spec())
                .order(
                        Task.commandOf(execution.point(), attempt),
                        environment,
                        new Launcher.Place(
                                attempt.location().keeper().mark(),
                                placement.devices(),
                                placement.booking().cpus(),
                                variables)));
    }

    private void announce(Execution execution) {
        listener.started(execution.slot().job().job(), execution.task());
    }

    private Hold hold(ServedJob served, Attempt.Location location, long startedAt) {
        long longest = served.policy().limits().longest();
        return new Hold(
                Roster.party(allocator, served.job()),
                location.booking(),
                location.gpus(),
                startedAt,
                longest == 0 ? 0 : startedAt + longest,
                location.keeper().mark(),
                location.port());
    }

    private void conclude(Turn turn) {
        Set<ServedJob> touched = new HashSet<>();
        turn.idle.forEach(slot -> touched.add(slot.job()));
        Set<ServedJob> candidates = new LinkedHashSet<>(touched);
        candidates.addAll(roster.considered());
        for (ServedJob served : candidates) {
            boolean mayBeOver = served.running() == 0 && (touched.contains(served) || served.takeDormancy());
            if (mayBeOver && roster.contains(served) && source.conclude(served.job(), turn.now)) {
                roster.remove(served);
                turn.actions.add(() -> listener.concluded(served.job()));
                turn.again = true;
            }
        }
    }

    private void undo(Turn turn, List<Execution> leaving) {
        Set<Slot> unused = new HashSet<>(turn.idle);
        turn.proposals.forEach(proposal -> unused.add(proposal.slot));
        turn.started.forEach(start -> roster.countRunning(start.execution.slot().job(), -1, turn.now));
        for (Execution execution : leaving) {
            roster.countRunning(execution.slot().job(), 1, turn.now);
            unused.remove(execution.slot());
            execution.slot().post().withdraw();
        }
        unused.forEach(Slot::retire);
        mustReload = true;
        // An agent that cannot claim must not have devices kept for it.
        allocator.board().showWaiters(List.of());
    }
}

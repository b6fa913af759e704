package dev.stoker.service.pool;

import dev.stoker.agent.Agent;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Inventory;
import dev.stoker.model.Job;
import dev.stoker.model.StokerException;
import dev.stoker.model.StorageException;
import dev.stoker.model.Task;
import dev.stoker.model.TimeLimits;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Cores;
import dev.stoker.os.Machine;
import dev.stoker.os.Moment;
import dev.stoker.os.Poll;
import dev.stoker.pool.AllocationLog;
import dev.stoker.service.admission.Admission;
import dev.stoker.service.admission.MachineCapacity;
import dev.stoker.service.daemon.AgentScope;
import dev.stoker.service.home.AgentLoop;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Notifier;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.Source;
import dev.stoker.source.lab.HandBackLimit;
import dev.stoker.source.lab.Lab;
import dev.stoker.source.lab.LabSource;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** A pool agent's work on a lab's queue. It stays as long as there is work that it can take. */
public final class LabAssignment implements PoolAgent.Assignment {
    /** Just under the longest sleep of an idle agent, so that it checks the queue each time it wakes. */
    private static final long LOOK_INTERVAL = 900;

    private static final long USUAL_PATIENCE = Units.MINUTE;
    private static final String TIME_IS_UP = "the allocation's time is up";

    private final PoolAgent host;
    private final Workspace workspace;
    private final AgentSettings settings;
    private final AgentScope duty;
    private final LabSource source;
    private final Notifier notifier;
    private Moment lookedAt = Moment.LONG_AGO;
    private Optional<String> departure = Optional.empty();

    private LabAssignment(PoolAgent host, AgentSettings settings) {
        this.host = host;
        this.settings = settings;
        workspace = host.workspace;
        notifier = new Notifier(workspace);

        duty = AgentScope.toServe(workspace, host.allocationLog.tag(host.number), () -> settings);
        source = workspace.join(duty);
    }

    /**
     * Serves all of the role's jobs on the devices of the inherited mask, or on all. It handles TERM, INT and HUP.
     *
     * @param patience how long the database may be out of reach at the start, or 0 for the usual time
     * @throws UsageException if starting it again would not help
     */
    public static void serve(Workspace workspace, String folder, int number, long patience) {
        Moment deadline = Moment.in(patience == 0 ? USUAL_PATIENCE : patience);
        Optional<LabAssignment> assignment;
        try (StartTimer _ = StartTimer.forAgent(patience)) {
            assignment = arrive(workspace, folder, number, deadline);
        }
        assignment.ifPresent(LabAssignment::work);
    }

    @Override
    public Source open() {
        host.learnTimeLimit(TimeLimits.NONE.grace());
        return source;
    }

    @Override
    public void steer(Agent agent) {
        host.deadlines()
                .ifPresent(known ->
                        source.limitHandBacks(new HandBackLimit(host.lifetime.mostHandBacks(), known.warnAt() / 2)));
    }

    @Override
    public void ended(Task task) {
        host.markBusy(Moment.now());
    }

    @Override
    public boolean mayLeave(Agent agent, Moment now) {
        departure = departure(agent, now);
        return departure.isPresent();
    }

    private static Optional<LabAssignment> arrive(Workspace workspace, String folder, int number, Moment deadline) {
        for (int tries = 0; ; tries++) {
            AllocationLog allocationLog = null;
            try {
                allocationLog = LabPool.logOf(workspace, folder);
                return PoolAgent.arrive(workspace, allocationLog, number).flatMap(LabAssignment::join);
            } catch (StorageException e) {
                if (deadline.hasCome()) {
                    throw new UsageException(String.valueOf(e.getMessage()), e);
                }
                if (tries == 0) {
                    workspace.note("waiting: " + e.getMessage());
                }
                Poll.pause(Units.SECOND);
            } catch (StokerException | UsageException e) {
                if (allocationLog != null) {
                    allocationLog.note(
                            number,
                            AllocationLog.Event.FAILED,
                            "could not start on " + Machine.host() + ": " + e.getMessage());
                }
                throw new UsageException(String.valueOf(e.getMessage()), e);
            }
        }
    }

    private static Optional<LabAssignment> join(PoolAgent host) {
        AgentSettings settings =
                new AgentSettings(devices(host.workspace), AgentSettings.NO_CAP, AgentSettings.Mode.BY_HAND);
        int devices = MachineCapacity.here(host.workspace, settings).offered().size();
        int slots = devices > 0 ? devices : Cores.allowed().size();
        return host.reportUp(slots) ? Optional.of(new LabAssignment(host, settings)) : Optional.empty();
    }

    /** Ray gives an empty mask to an agent that asked only for CPUs. It then takes only the jobs that need no GPU. */
    private static DeviceChoice devices(Workspace workspace) {
        Inventory inventory = workspace.sampler().inventory();
        return inventory.hasDriver() && "".equals(workspace.environment().get("CUDA_VISIBLE_DEVICES"))
                ? DeviceChoice.mask("")
                : Admission.resolve(DeviceChoice.ANY, workspace.environment(), inventory);
    }

    private void work() {
        host.loop.onDevices(settings.devices());
        host.work(this, "TERM", "INT", "HUP");
        host.notice("leaving: " + departure.orElse(host.isTimeUp() ? TIME_IS_UP : "it was told to"));
        // Wait for --notify commands, since the machine may shut down when the agent exits.
        notifier.finish(host.loop::isInterrupted);
        // Skip this in an outage: each try would take long, and keep the machine running.
        if (source.cutOffFor() < Lab.LEASE
                && (host.lifetime.cutOff() == 0 || source.cutOffFor() <= host.lifetime.cutOff())) {
            try {
                Notifier.runDue(workspace);
                host.report(AllocationLog.Event.DOWN, "");
            } catch (StorageException e) {
                host.notice(String.valueOf(e.getMessage()));
            }
        }
    }

    /** The reason for the agent to exit now, if there is one. */
    private Optional<String> departure(Agent agent, Moment now) {
        if (host.isTimeUp()) {
            return Optional.of(TIME_IS_UP).filter(_ -> AgentLoop.isDrained(agent));
        }
        if (host.lifetime.cutOff() > 0 && source.cutOffFor() > host.lifetime.cutOff()) {
            return Optional.of("cut off from the queue for " + Units.duration(host.lifetime.cutOff()));
        }
        if (now.since(lookedAt) < LOOK_INTERVAL) {
            return Optional.empty();
        }
        lookedAt = now;
        try {
            Optional<String> unfit = look(agent, now);
            if (unfit.isPresent()) {
                return unfit;
            }
        } catch (StorageException e) {
            // The agent reports the outage, in which no work can come.
        }
        return Optional.of("no work for " + Units.duration(host.lifetime.linger()))
                .filter(_ -> host.hasIdled(host.lifetime.linger(), now, this::otherNodeIsBusy));
    }

    private boolean otherNodeIsBusy() {
        try {
            return workspace.lab().members().stream()
                    .anyMatch(other -> other.tag().equals(duty.tag()) && !other.silent() && other.running() > 0);
        } catch (StorageException e) {
            return false;
        }
    }

    /** If the agent can run none of the waiting jobs, tells the pool and returns the reason. */
    private Optional<String> look(Agent agent, Moment now) {
        notifier.startDue();
        if (agent.running() > 0) {
            return Optional.empty();
        }
        NavigableMap<Long, String> refusals = new TreeMap<>();
        workspace.jobs().unfinished().stream()
                .filter(job -> LabDemand.runnable(workspace, job) > 0)
                .forEach(job -> {
                    String refusal = refusal(job);
                    refusals.put(job.id(), refusal.isEmpty() ? agent.imageFailure(job.id()) : refusal);
                });
        if (refusals.containsValue("")) {
            // It can run a waiting job once a device is free or a retry delay ends, so it is not idle.
            host.markBusy(now);
        }
        if (host.tasksStarted() > 0 || refusals.isEmpty() || refusals.containsValue("")) {
            return Optional.empty();
        }
        String reason = Machine.host() + " can take none of the waiting work; for job " + refusals.firstKey() + ", "
                + refusals.firstEntry().getValue();
        host.allocationLog.noteRefused(host.number, refusals.keySet());
        host.report(AllocationLog.Event.UNFIT, reason);
        return Optional.of(reason);
    }

    private String refusal(Job job) {
        String refusal = duty.refusal(job);
        return !refusal.isEmpty() && job.spec().needs().deviceCount() > 0 && host.wasGrantedNoGpu()
                ? host.noGpu()
                : refusal;
    }
}

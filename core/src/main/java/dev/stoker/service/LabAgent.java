package dev.stoker.service;

import dev.stoker.agent.Agent;
import dev.stoker.agent.AgentListener;
import dev.stoker.json.Json;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Job;
import dev.stoker.model.StokerException;
import dev.stoker.model.StopReason;
import dev.stoker.model.StorageException;
import dev.stoker.model.Task;
import dev.stoker.model.TimeLimits;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Cores;
import dev.stoker.os.Machine;
import dev.stoker.os.Poll;
import dev.stoker.os.Signals;
import dev.stoker.pool.Tags;
import dev.stoker.source.queue.Lab;
import dev.stoker.source.queue.LabSource;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** The agent that a pool starts for a lab's queue. It stays as long as it is of use. */
public final class LabAgent implements AgentListener {
    private static final long LOOK_INTERVAL = Units.SECOND;
    private static final long USUAL_PATIENCE = Units.MINUTE;

    private final Workspace workspace;
    private final Tags tags;
    private final int number;
    private final PoolRequest.Stay stay;
    private final AgentSettings settings;
    private final LabDuty duty;
    private final AgentLoop loop;
    private Optional<String> departure = Optional.empty();
    private final AllocationClock clock;
    private final Notifier notifier;
    private long busyAt = Machine.monotonicMillis();
    private long lookedAt = Long.MIN_VALUE / 2;
    private boolean worked;
    private boolean up;

    private LabAgent(Workspace workspace, Tags tags, int number) {
        this.workspace = workspace;
        this.tags = tags;
        this.number = number;
        notifier = new Notifier(workspace);
        loop = new AgentLoop(workspace).stoppingTasksAs(StopReason.HANDED_BACK);
        Json order = tags.order(number);
        stay = PoolRequest.Stay.of(order.object("stay"));
        settings = new AgentSettings(
                Admission.resolve(
                        DeviceChoice.ANY,
                        workspace.environment(),
                        workspace.sampler().inventory()),
                AgentSettings.NO_CAP,
                AgentSettings.Mode.BY_HAND);
        duty = LabDuty.toServe(workspace, tags.tag(number), () -> settings);
        clock = new AllocationClock(workspace, Providers.site(order.object("site")));
    }

    /**
     * Serves all of the role's jobs on the devices of the inherited mask, or on all. It handles TERM, INT and HUP.
     *
     * @param patience how long the database may be out of reach at the start, or 0 for the usual time
     * @throws UsageException if starting it again would not help
     */
    public static void serve(Workspace workspace, String folder, int number, long patience) {
        long deadline = Machine.monotonicMillis() + (patience == 0 ? USUAL_PATIENCE : patience);
        arrive(workspace, folder, number, deadline).ifPresent(LabAgent::work);
    }

    @Override
    public void started(Job job, Task task) {
        worked = true;
        busyAt = Machine.monotonicMillis();
    }

    @Override
    public void notice(String message) {
        workspace.note(message);
    }

    private static Optional<LabAgent> arrive(Workspace workspace, String folder, int number, long deadline) {
        for (int tries = 0; ; tries++) {
            Tags tags = null;
            try {
                tags = LabPool.tags(workspace, folder);
                return tags.arrive(number) ? Optional.of(new LabAgent(workspace, tags, number)) : Optional.empty();
            } catch (StorageException e) {
                if (Machine.monotonicMillis() >= deadline) {
                    throw new UsageException(String.valueOf(e.getMessage()), e);
                }
                if (tries == 0) {
                    workspace.note("waiting: " + e.getMessage());
                }
                Poll.pause(Units.SECOND);
            } catch (StokerException | UsageException e) {
                if (tags != null) {
                    tags.note(
                            number, Tags.Event.FAILED, "could not start on " + Machine.host() + ": " + e.getMessage());
                }
                throw new UsageException(String.valueOf(e.getMessage()), e);
            }
        }
    }

    private void work() {
        Signals.on(_ -> loop.interrupt(), "TERM", "INT", "HUP");
        clock.learn(TimeLimits.NONE.grace());
        LabSource source = workspace.join(duty);
        loop.onDevices(settings.devices())
                .beforeEachStep(clock::enforce)
                .runUntil(
                        agent -> {
                            departure = departure(agent, source);
                            return departure.isPresent();
                        },
                        () -> source,
                        this);
        notice("leaving: " + departure.get());
        // Its machine may end with it.
        notifier.finish(loop::isInterrupted);
        // In an outage every try takes long, and the machine should go.
        if (source.cutOffFor() < Lab.LEASE && (stay.cutOff() == 0 || source.cutOffFor() <= stay.cutOff())) {
            try {
                Notifier.runDue(workspace);
                tags.note(number, Tags.Event.DOWN, "");
            } catch (StorageException e) {
                notice(String.valueOf(e.getMessage()));
            }
        }
    }

    /** Why it leaves now, if it does. */
    private Optional<String> departure(Agent agent, LabSource source) {
        long now = Machine.monotonicMillis();
        busyAt = agent.running() > 0 ? now : busyAt;
        if (loop.isInterrupted() || clock.isUp()) {
            return Optional.of(clock.isUp() ? "the allocation's time is up" : "it was told to")
                    .filter(_ -> agent.running() == 0 || agent.isStuck());
        }
        if (stay.cutOff() > 0 && source.cutOffFor() > stay.cutOff()) {
            return Optional.of("cut off from the queue for " + Units.duration(stay.cutOff()));
        }
        if (now - lookedAt < LOOK_INTERVAL) {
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
        return Optional.of("no work for " + Units.duration(stay.linger()))
                .filter(_ -> busyAt < now && now - busyAt >= stay.linger());
    }

    /** Keeps the pool informed, and says why if the agent is of no use to the work that waits. */
    private Optional<String> look(Agent agent, long now) {
        notifier.startDue();
        if (!up) {
            int devices = Offer.here(workspace, settings).offered().size();
            tags.note(
                    number,
                    Tags.Event.UP,
                    Integer.toString(devices > 0 ? devices : Cores.allowed().size()));
            up = true;
        }
        if (agent.running() > 0) {
            return Optional.empty();
        }
        NavigableMap<Long, String> refusals = new TreeMap<>();
        workspace.jobs().unfinished().stream()
                .filter(job -> LabDemand.runnable(workspace, job) > 0)
                .forEach(job -> refusals.put(job.id(), duty.refusal(job)));
        if (refusals.containsValue("")) {
            // Its turn will come, when a colleague frees a device or a retry delay ends.
            busyAt = now;
        }
        if (worked || refusals.isEmpty() || refusals.containsValue("")) {
            return Optional.empty();
        }
        String reason = Machine.host() + " can take none of the waiting work; for job " + refusals.firstKey() + ", "
                + refusals.firstEntry().getValue();
        tags.noteRefused(number, refusals.keySet());
        tags.note(number, Tags.Event.UNFIT, reason);
        return Optional.of(reason);
    }
}

package dev.stoker.service;

import dev.stoker.agent.Agent;
import dev.stoker.agent.AgentListener;
import dev.stoker.agent.Allocator;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Inventory;
import dev.stoker.model.StopReason;
import dev.stoker.model.StorageException;
import dev.stoker.model.Task;
import dev.stoker.model.Units;
import dev.stoker.os.Cores;
import dev.stoker.os.Machine;
import dev.stoker.os.Signals;
import dev.stoker.source.queue.LabSource;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The agent that a pool starts for a lab's queue. It stays as long as it is of use. */
public final class LabAgent {
    private static final long LOOK_INTERVAL = 2 * Units.SECOND;

    private final Workspace workspace;
    private final Stay stay;
    private final Observer observer;
    private final AgentSettings settings;
    private final LabDuty duty;
    private final Interrupts interrupts = new Interrupts();
    private long busyAt = Machine.monotonicMillis();
    private long lookedAt = Long.MIN_VALUE / 2;
    private int started;
    private boolean up;

    /**
     * @param linger how long it stays without a task
     * @param cutOff how long it stays without word from the database, or 0 for ever
     */
    public record Stay(String tag, long linger, long cutOff, int mostTasks) {}

    /** Why the agent left. */
    public enum Departure {
        IDLE,
        /** It has started as many tasks as it may, and they have ended. */
        SPENT,
        /** Tasks may be running on. */
        CUT_OFF,
        /** It has handed its tasks back. */
        SIGNALLED,
        UNFIT
    }

    /** Hears what the agent finds. It is called on the agent's loop, and again later if it throws a {@link StorageException}. */
    public interface Observer {
        void up(int slots);

        /** Work waits, and the agent can take none of it. It then leaves. */
        void unfit(String reason);
    }

    private LabAgent(Workspace workspace, Stay stay, Observer observer) {
        this.workspace = workspace;
        this.stay = stay;
        this.observer = observer;
        Inventory inventory = workspace.sampler().inventory();
        settings = new AgentSettings(
                Admission.resolve(DeviceChoice.ANY, workspace.environment(), inventory),
                AgentSettings.NO_CAP,
                AgentSettings.Mode.BY_HAND);
        duty = LabDuty.toServe(workspace, stay.tag, () -> settings);
    }

    /** Serves all of the role's jobs on the devices of the inherited mask, or on all. It handles TERM, INT and HUP. */
    public static Departure serve(Workspace workspace, Stay stay, Observer observer) {
        return new LabAgent(workspace, stay, observer).serve();
    }

    private Departure serve() {
        Signals.on(_ -> interrupts.add(), "TERM", "INT", "HUP");
        LabSource source = workspace.join(duty);
        AgentListener listener = new AgentListener() {
            @Override
            public void starting(Task task) {
                started++;
                busyAt = Machine.monotonicMillis();
            }

            @Override
            public void notice(String message) {
                workspace.note(message);
            }
        };
        try (Allocator allocator = workspace.allocator();
                Agent agent = workspace.agent(source, allocator, listener)) {
            interrupts.direct(agent);
            agent.useDevices(settings.devices(), AgentSettings.NO_CAP);
            Departure departure = null;
            while (departure == null) {
                agent.runUntil(() -> obey(agent), () -> true);
                departure = departure(agent, source);
            }
            Notifier.runDue(workspace);
            return departure;
        } finally {
            workspace.dismiss();
        }
    }

    private void obey(Agent agent) {
        agent.setStarting(started < stay.mostTasks && !interrupts.any());
        interrupts.obey(agent, StopReason.HANDED_BACK);
    }

    private @Nullable Departure departure(Agent agent, LabSource source) {
        long now = Machine.monotonicMillis();
        busyAt = agent.running() > 0 ? now : busyAt;
        if (interrupts.any()) {
            return agent.running() == 0 || agent.isStuck() ? Departure.SIGNALLED : null;
        }
        if (stay.cutOff > 0 && source.cutOffFor() > stay.cutOff) {
            return Departure.CUT_OFF;
        }
        if (agent.running() == 0 && started >= stay.mostTasks) {
            return Departure.SPENT;
        }
        if (now - lookedAt < LOOK_INTERVAL) {
            return null;
        }
        lookedAt = now;
        try {
            return look(agent, now);
        } catch (StorageException e) {
            return agent.running() == 0 && now - busyAt >= stay.linger ? Departure.IDLE : null;
        }
    }

    private @Nullable Departure look(Agent agent, long now) {
        Notifier.takeDue(workspace).forEach(command -> Thread.ofPlatform().start(command));
        if (!up) {
            int devices = Offer.here(workspace, settings).offered().size();
            observer.up(devices > 0 ? devices : Cores.allowed().size());
            up = true;
        }
        if (agent.running() > 0) {
            return null;
        }
        Map<Long, String> refusals = new TreeMap<>();
        workspace.jobs().unfinished().stream()
                .filter(job ->
                        LabDemand.runnable(workspace, job, workspace.jobs().counts(job.id())) > 0)
                .forEach(job -> refusals.put(job.id(), duty.refusal(job)));
        if (refusals.containsValue("")) {
            // Its turn will come, when a colleague frees a device or a retry delay ends.
            busyAt = now;
        } else if (started == 0 && !refusals.isEmpty()) {
            Map.Entry<Long, String> first = refusals.entrySet().iterator().next();
            observer.unfit(Machine.host() + " can take none of the waiting work; for job " + first.getKey() + ", "
                    + first.getValue());
            return Departure.UNFIT;
        }
        return now - busyAt >= stay.linger && !refusals.containsValue("") ? Departure.IDLE : null;
    }
}

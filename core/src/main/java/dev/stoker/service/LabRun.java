package dev.stoker.service;

import dev.stoker.agent.Agent;
import dev.stoker.agent.AgentListener;
import dev.stoker.agent.Allocator;
import dev.stoker.model.Counts;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Job;
import dev.stoker.model.StopReason;
import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.os.Machine;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code stoker run} on a lab's queue: a submission that any agent may serve, one more agent for it here, and a follower. */
public final class LabRun implements Foreground {
    private final Workspace workspace;
    private final AgentSettings settings;
    private final Submission submission;
    private final Job job;
    private final String cursor;
    private final boolean everyLog;
    private final Interrupts interrupts = new Interrupts();
    private @Nullable StreamFeeder feeder;
    private volatile boolean ended;
    private boolean cancelled;
    private boolean unreachable;

    /** With {@code everyLog}, listeners can read the log of each task, and not only of those that failed. */
    public LabRun(Workspace workspace, JobRequest request, boolean everyLog) {
        this.workspace = workspace;
        this.everyLog = everyLog;
        Terms asked = request.terms();
        DeviceChoice devices = DeviceChoice.ANY;
        if (asked.needs().deviceCount() > 0 && asked.policy().allows(Machine.host())) {
            devices = Admission.resolve(
                    asked.devices(),
                    workspace.environment(),
                    Allocator.inventoryFor(asked.devices(), workspace.sampler()));
        }
        if (!devices.isAny()) {
            // Whoever names devices means this machine's.
            asked = Admission.of(
                            workspace,
                            new Terms(
                                    asked.devices(),
                                    asked.needs(),
                                    asked.policy().on(Machine.host())),
                            AgentSettings.DEFAULT,
                            workspace.environment())
                    .terms();
        }
        settings = new AgentSettings(devices, AgentSettings.NO_CAP, AgentSettings.Mode.BY_HAND);
        cursor = workspace.lab().now();
        submission = Submission.store(workspace, request.withTerms(asked), false, true);
        job = submission.job();
    }

    @Override
    public Job job() {
        return job;
    }

    @Override
    public Admission admission() {
        Offer here = Offer.here(workspace, settings);
        return new Admission(
                submission.admission().terms(),
                settings.devices().isAny() ? List.of() : here.offered(),
                here.inventory());
    }

    @Override
    public String place() {
        String host = job.spec().policy().host();
        return !settings.devices().isAny()
                ? admission().describe()
                : host.isEmpty() ? "the lab's machines" : Text.printable(host);
    }

    @Override
    public void execute(AgentListener listener) {
        feeder = StreamFeeder.start(workspace, submission);
        LabDuty duty = LabDuty.toRun(workspace, job.id(), settings);
        if (!duty.refusal(job).isEmpty()) {
            LabJobs.warnIfNoAgentFits(workspace, job);
        }
        try (Allocator allocator = workspace.allocator();
                Agent own = workspace.agent(workspace.join(duty), allocator, workspace::note);
                LabFollower _ = new LabFollower(workspace.sibling(), job, cursor, everyLog, listener, () -> {
                    ended = true;
                    own.wake();
                })) {
            own.useDevices(settings.devices(), AgentSettings.NO_CAP);
            interrupts.direct(own);
            own.runUntil(
                    () -> obey(own),
                    () -> own.running() == 0
                            ? ended || unreachable || interrupts.insisted()
                            : unreachable && own.isStuck());
        } finally {
            workspace.dismiss();
        }
        Notifier.runDue(workspace);
    }

    @Override
    public void interrupt() {
        interrupts.add();
    }

    @Override
    public Counts counts(Workspace reader) {
        return reader.jobs().counts(job.id());
    }

    @Override
    public boolean isIncomplete() {
        return feeder != null && feeder.isBroken();
    }

    @Override
    public void close() {
        submission.close();
    }

    private void obey(Agent own) {
        interrupts.obey(own, StopReason.CANCELLED);
        if (interrupts.any() && !cancelled) {
            try {
                workspace.queue().cancel(job.id());
                cancelled = true;
            } catch (StorageException e) {
                if (!unreachable) {
                    workspace.note("the job goes on elsewhere until `stoker cancel " + job.id() + "` gets through");
                }
                unreachable = true;
            }
        }
    }
}

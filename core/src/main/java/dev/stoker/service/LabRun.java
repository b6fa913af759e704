package dev.stoker.service;

import dev.stoker.agent.Agent;
import dev.stoker.agent.AgentListener;
import dev.stoker.agent.Allocator;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Text;
import dev.stoker.os.Machine;
import java.util.List;

/** A run on a lab's queue: any agent may serve its job, so a follower tells what the tasks do. */
final class LabRun extends Run {
    private final AgentSettings settings;
    private final String cursor;
    private final boolean everyLog;
    private volatile boolean ended;
    private boolean unreachable;

    private LabRun(
            Workspace workspace, Submission submission, AgentSettings settings, String cursor, boolean everyLog) {
        super(workspace, submission);
        this.settings = settings;
        this.cursor = cursor;
        this.everyLog = everyLog;
    }

    static LabRun store(Workspace workspace, JobRequest request, boolean everyLog) {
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
        AgentSettings settings = new AgentSettings(devices, AgentSettings.NO_CAP, AgentSettings.Mode.BY_HAND);
        String cursor = workspace.lab().now();
        Submission submission = Submission.store(workspace, request.withTerms(asked), false, true);
        return new LabRun(workspace, submission, settings, cursor, everyLog);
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
    void serve(AgentListener listener) {
        LabDuty duty = LabDuty.toRun(workspace, job.id(), settings);
        if (!duty.refusal(job).isEmpty()) {
            workspace.kind().summon(job);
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
                    () -> unreachable = !obey(own),
                    () -> own.running() == 0
                            ? ended || unreachable || interrupts.insisted()
                            : unreachable && own.isStuck());
        } finally {
            workspace.dismiss();
        }
        if (unreachable) {
            workspace.note("the job goes on elsewhere until `stoker cancel " + job.id() + "` gets through");
        }
    }
}

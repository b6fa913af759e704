package dev.stoker.service.run;

import dev.stoker.agent.Agent;
import dev.stoker.agent.AgentListener;
import dev.stoker.agent.Allocator;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.RunSettings;
import dev.stoker.model.Text;
import dev.stoker.os.Machine;
import dev.stoker.service.admission.Admission;
import dev.stoker.service.admission.MachineCapacity;
import dev.stoker.service.daemon.AgentScope;
import dev.stoker.service.daemon.QueueOperations;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.submit.JobRequest;
import dev.stoker.service.submit.Submission;
import java.util.List;

/** A run on a lab's queue. Other agents may serve its job too, so progress is read from the database. */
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
        RunSettings asked = request.terms();
        DeviceChoice devices = DeviceChoice.ANY;
        if (asked.needs().deviceCount() > 0 && asked.policy().allows(Machine.host())) {
            devices = Admission.resolveForJob(
                    asked.devices(),
                    workspace.environment(),
                    Allocator.inventoryFor(asked.devices(), workspace.sampler()));
        }
        if (!devices.isAny()) {
            // Named devices are this machine's, so the job is pinned to it.
            asked = Admission.of(
                            workspace,
                            new RunSettings(
                                    asked.devices(),
                                    asked.needs(),
                                    asked.policy().on(Machine.host())),
                            AgentSettings.DEFAULT,
                            workspace.environment())
                    .terms();
        }
        AgentSettings settings = new AgentSettings(devices, AgentSettings.NO_CAP, AgentSettings.Mode.BY_HAND);
        String cursor = workspace.lab().now();
        Submission submission = Submission.store(workspace, request.withTerms(asked), Submission.Mode.FOLLOWED);
        return new LabRun(workspace, submission, settings, cursor, everyLog);
    }

    @Override
    public Admission admission() {
        MachineCapacity here = MachineCapacity.here(workspace, settings);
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
        AgentScope duty = AgentScope.toRun(workspace, job.id(), settings);
        if (!duty.refusal(job).isEmpty()) {
            QueueOperations.of(workspace).ensureAgent(job);
        }
        loop.onDevices(settings.devices()).beforeEachStep(_ -> unreachable = !cancelIfInterrupted());
        try (LabFollower _ = new LabFollower(workspace.sibling(), job, cursor, everyLog, listener, () -> {
            ended = true;
            loop.wake();
        })) {
            loop.runUntil(this::isOver, () -> workspace.join(duty), workspace::note);
        }
        if (unreachable) {
            workspace.note("the job goes on elsewhere until `stoker cancel " + job.id() + "` gets through");
        }
    }

    private boolean isOver(Agent own) {
        return own.running() == 0 ? ended || unreachable || loop.isInterruptedTwice() : unreachable && own.isStuck();
    }
}

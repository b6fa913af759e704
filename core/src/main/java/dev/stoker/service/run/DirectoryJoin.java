package dev.stoker.service.run;

import dev.stoker.model.Job;
import dev.stoker.model.JobSpec;
import dev.stoker.model.RunSettings;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Signals;
import dev.stoker.service.admission.Admission;
import dev.stoker.service.admission.Levers;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Detached;
import dev.stoker.service.home.Notifier;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.site.PoolRequest;
import dev.stoker.service.submit.DirectorySubmission;
import dev.stoker.source.directory.DirectorySource;
import dev.stoker.source.directory.SharedDirectory;
import dev.stoker.source.directory.SharedJob;
import dev.stoker.source.directory.StokerClaims;

/** This machine joining a job in a shared directory. Also the main class of an agent in the background. */
public final class DirectoryJoin {
    private final Workspace workspace;
    private final DirectorySubmission setup;
    private final Admission admission;

    public DirectoryJoin(Workspace workspace, DirectorySubmission setup) {
        this.workspace = workspace;
        this.setup = setup;
        admission = admit(workspace, setup.terms());
    }

    public static DirectoryJoin prepare(Workspace workspace, DirectorySubmission.Request request) {
        workspace.board();
        DirectoryJoin join = new DirectoryJoin(
                workspace, DirectorySubmission.prepare(workspace, request, true, terms -> admit(workspace, terms)));
        join.setup.resumeIfAsked(request);
        return join;
    }

    public static void main(String[] arguments) {
        Detached.serve((workspace, order) -> {
            try (DirectoryRun run = new DirectoryJoin(workspace, DirectorySubmission.ordered(order)).start()) {
                Signals.on(signal -> run.interrupt(), "TERM", "INT");
                run.execute(workspace::note);
                workspace.note(run.counts(workspace).describe());
            }
        });
    }

    public DirectoryRun start() {
        return start(PoolRequest.NO_LIMIT, PoolRequest.NO_LIMIT);
    }

    /** Leaves the work to a process that survives logout, and returns the directory. */
    public String detach() {
        Levers.tell(workspace, job(), admission);
        workspace.note(
                "joined as pid " + Detached.spawn(workspace, DirectoryJoin.class, setup.directory(), setup.order())
                        + ", on " + admission.describe());
        return OsPaths.text(setup.directory().root());
    }

    public Admission admission() {
        return admission;
    }

    public DirectoryRun start(int mostTasks, int mostHandBacks) {
        SharedDirectory directory = setup.directory();
        Job job = job();
        JobSpec spec = job.spec();
        DirectorySource source = DirectorySubmission.retrying(
                workspace,
                () -> new DirectorySource(
                        job,
                        directory.inputs(setup.manifest()),
                        workspace.environment(),
                        new StokerClaims(directory, setup.manifest(), spec.policy()).boundingHandBacks(mostHandBacks)));
        source.limitClaims(mostTasks);
        return new DirectoryRun(workspace, job, admission, source, counts -> {
            if (!spec.policy().notifyCommand().isEmpty()) {
                new SharedJob(directory, setup.manifest()).notifyOnce(() -> Notifier.runNow(workspace, job, counts));
            }
        });
    }

    private Job job() {
        return Job.shared(
                setup.directory().name(),
                admission.terms().applyTo(setup.spec()),
                setup.manifest().tasks(),
                System.currentTimeMillis(),
                false);
    }

    private static Admission admit(Workspace workspace, RunSettings terms) {
        return Admission.of(workspace, terms, AgentSettings.DEFAULT, workspace.environment());
    }
}

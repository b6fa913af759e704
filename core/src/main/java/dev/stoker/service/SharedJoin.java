package dev.stoker.service;

import dev.stoker.model.Job;
import dev.stoker.model.JobSpec;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Signals;
import dev.stoker.source.directory.DirectorySource;
import dev.stoker.source.directory.SharedDirectory;
import dev.stoker.source.directory.StokerClaims;

/** This machine joining a job in a shared directory. Also the main class of an agent in the background. */
public final class SharedJoin {
    private final Workspace workspace;
    private final SharedSetup setup;
    private final Admission admission;

    SharedJoin(Workspace workspace, SharedSetup setup) {
        this.workspace = workspace;
        this.setup = setup;
        admission = admit(workspace, setup.terms());
    }

    public static SharedJoin prepare(Workspace workspace, SharedSetup.Request request) {
        workspace.board();
        return new SharedJoin(
                workspace, SharedSetup.prepare(workspace, request, true, terms -> admit(workspace, terms)));
    }

    public static void main(String[] arguments) {
        Detached.serve((workspace, order) -> {
            try (DirectoryRun run = new SharedJoin(workspace, SharedSetup.ordered(order)).start()) {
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
        workspace.note("joined as pid " + Detached.spawn(workspace, SharedJoin.class, setup.directory(), setup.order())
                + ", on " + admission.describe());
        return OsPaths.text(setup.directory().root());
    }

    Admission admission() {
        return admission;
    }

    DirectoryRun start(int mostTasks, int mostHandBacks) {
        SharedDirectory directory = setup.directory();
        Terms terms = admission.terms();
        JobSpec spec = terms.applyTo(setup.spec());
        Job job = Job.shared(directory.name(), spec, setup.manifest().tasks(), System.currentTimeMillis(), false);
        DirectorySource source = SharedSetup.patiently(
                workspace,
                () -> new DirectorySource(
                        job,
                        directory.inputs(setup.manifest()),
                        workspace.environment(),
                        new StokerClaims(directory, setup.manifest(), spec.policy()).boundingHandBacks(mostHandBacks)));
        source.limitClaims(mostTasks);
        return new DirectoryRun(workspace, job, admission, source, counts -> {
            if (!spec.policy().notifyCommand().isEmpty() && directory.takeNotification()) {
                Notifier.runNow(workspace, job, counts);
            }
        });
    }

    private static Admission admit(Workspace workspace, Terms terms) {
        return Admission.of(workspace, terms, AgentSettings.DEFAULT, workspace.environment());
    }
}

package dev.stoker.service.repeat;

import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Inputs;
import dev.stoker.model.Job;
import dev.stoker.model.JobSpec;
import dev.stoker.model.MetricSettings;
import dev.stoker.model.Origin;
import dev.stoker.model.RunSettings;
import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import dev.stoker.service.admission.Admission;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Amendment;
import dev.stoker.service.run.DirectoryJoin;
import dev.stoker.service.submit.DirectorySubmission;
import dev.stoker.service.submit.JobRequest;
import dev.stoker.service.submit.WorkRequest;
import dev.stoker.source.InputSpool;
import dev.stoker.source.directory.Manifest;
import dev.stoker.source.directory.SharedDirectory;

/** Copies the job of a shared directory into a new directory beside it, which this machine then joins. */
final class DirectoryRerun {
    private DirectoryRerun() {}

    static Job start(StoredJob stored, Amendment changes) {
        Workspace workspace = stored.workspace;
        SharedDirectory from = new SharedDirectory(stored.job.directory());
        Manifest old = from.requireManifest();
        from.requireOwn(old);
        stored.requireRepeatable();
        RunSettings terms = changes.applyTo(stored.terms());
        DirectorySubmission.refuseQueueFeatures(new JobRequest(WorkRequest.NOTHING, terms, changes.given()));
        MetricSettings.check(terms.policy());
        boolean joins = !stored.usedPool();
        if (joins) {
            workspace.board();
            Admission.of(workspace, terms, AgentSettings.DEFAULT, workspace.environment());
        }
        Origin origin = stored.originNow();
        stored.differences(origin).forEach(difference -> workspace.note("warning: " + difference));
        JobSpec spec = new JobSpec(
                Rerun.name(stored.job, changes.given()),
                old.spec().title(),
                stored.work(),
                origin,
                DeviceChoice.ANY,
                terms.needs(),
                terms.policy());
        SharedDirectory to = new SharedDirectory(stored.nextDirectory());
        Manifest manifest;
        try (InputSpool spool = new InputSpool(() -> workspace.home().prepare().directory())) {
            for (Inputs.Kind kind : Inputs.Kind.values()) {
                stored.records(kind).forEach(record -> spool.add(kind, record));
            }
            to.prepare(workspace::note);
            manifest = new Manifest(spec, old.tasks(), spool.digest(""), old.lease(), System.currentTimeMillis());
            if (!to.publish(manifest, spool).equals(manifest)) {
                throw new UsageException(
                        "another command has just put a job in " + to.name() + "; repeat this one for a further copy");
            }
        }
        String join = "`stoker submit --shared " + Shell.quote(to.name());
        if (joins) {
            new DirectoryJoin(workspace, new DirectorySubmission(to, manifest, terms.applyTo(spec))).detach();
            workspace.note(to.name() + " repeats " + from.name() + "; other machines join it with " + join + "`");
        } else {
            workspace.note("warning: nothing runs yet, because a pool ran " + from.name()
                    + ", and its flags are not part of the job; add them to " + join + " --pool KIND`");
        }
        return Job.shared(to.name(), spec, manifest.tasks(), manifest.createdAt(), false);
    }
}

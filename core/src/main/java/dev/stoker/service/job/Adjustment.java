package dev.stoker.service.job;

import dev.stoker.model.Attempt;
import dev.stoker.model.Job;
import dev.stoker.model.RunSettings;
import dev.stoker.model.UsageException;
import dev.stoker.service.home.Workspace;
import java.util.List;

/** One job's new terms, checked but not yet stored. */
public final class Adjustment {
    private final Workspace workspace;
    private final Job old;
    private final Amendment amendment;
    private RunSettings terms;
    private List<Attempt> running = List.of();

    Adjustment(QueueJob job, Amendment amendment) {
        workspace = job.workspace;
        old = workspace.jobs().get(job.job().id());
        this.amendment = amendment;
        terms = amendment.terms(workspace, old);
    }

    /** Changes all of the jobs or none, and no task's state. */
    public static List<Difference> set(List<Selection> jobs, Amendment amendment) {
        if (amendment.isEmpty()) {
            throw new UsageException("give a setting to change, such as -j 2 or --timeout 8h");
        }
        List<Adjustment> adjustments = jobs.stream()
                .map(job -> new Adjustment(wholeJob(job), amendment))
                .toList();
        if (adjustments.isEmpty()) {
            return List.of();
        }
        adjustments.getFirst().workspace.queue().store(() -> adjustments.forEach(Adjustment::store));
        return adjustments.stream()
                .flatMap(each -> each.differences().stream())
                .distinct()
                .toList();
    }

    /** Call it inside a request. What others have changed since the check stays. */
    void store() {
        Job current = workspace.jobs().get(old.id());
        RunSettings now = Amendment.termsOf(current.spec());
        if (!now.equals(Amendment.termsOf(old.spec())) && !now.equals(terms)) {
            terms = amendment.terms(workspace, current);
        }
        running = Selection.of(new QueueJob(workspace, current).whole()).running().stream()
                // New settings do not save an attempt that is being ended.
                .filter(attempt -> attempt.stop() == null)
                .toList();
        workspace.jobs().amend(old.id(), terms.applyTo(current.spec()), current.foreground());
        workspace.jobs().setPriority(old.id(), amendment.priority(current));
    }

    List<Difference> differences() {
        return amendment.isEmpty()
                ? List.of()
                : Difference.since(old, new QueueJob(workspace, workspace.jobs().get(old.id())), running);
    }

    private static QueueJob wholeJob(Selection job) {
        if (job.job().isShared()) {
            throw DirectoryJob.ownTerms();
        }
        if (!job.isWhole()) {
            throw new UsageException("settings belong to a whole job, and not to " + job + "; name job "
                    + job.job().id());
        }
        return job.handle().inQueue("set");
    }
}

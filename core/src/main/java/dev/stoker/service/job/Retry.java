package dev.stoker.service.job;

import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Origin;
import dev.stoker.model.TaskState;
import dev.stoker.model.UsageException;
import dev.stoker.service.home.Notifier;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.snapshot.Snapshots;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Queues again what did not succeed. If one of the targets is refused, none of them is changed. */
public final class Retry {
    private final Workspace workspace;
    private final List<Selection> targets;
    private final Map<Long, Adjustment> adjustments = new LinkedHashMap<>();
    private final Map<Long, Origin> frozen = new LinkedHashMap<>();
    private final Map<Integer, Integer> counts = new HashMap<>();

    /** {@code counts} has how many tasks were queued for each target. */
    public record Result(List<Integer> counts, List<Difference> differences) {}

    private Retry(List<Selection> targets) {
        this.targets = targets;
        workspace = targets.getFirst().handle().workspace;
    }

    public static Result of(List<Selection> targets, Amendment amendment, boolean resnapshot) {
        if (targets.isEmpty()) {
            return new Result(List.of(), List.of());
        }
        Retry retry = new Retry(targets);
        targets.forEach(target -> retry.check(target, amendment, resnapshot));
        Downstream downstream = new Downstream(retry.workspace, retry.adjustments.keySet());
        try {
            if (resnapshot) {
                retry.adjustments.keySet().forEach(retry::freeze);
            }
            retry.store();
        } catch (UsageException e) {
            retry.frozen.values().forEach(origin -> Snapshots.discard(retry.workspace.home(), origin));
            throw e;
        }
        Result result = retry.start();
        downstream.wake();
        return result;
    }

    private void check(Selection target, Amendment amendment, boolean resnapshot) {
        if (amendment.given().has(JobSettings.PRIORITY)) {
            target.handle().inQueue("a priority");
        }
        switch (target.handle()) {
            case DirectoryJob shared -> {
                if (resnapshot || !amendment.isEmpty()) {
                    throw DirectoryJob.ownTerms();
                }
                shared.checkRetry(target);
            }
            case QueueJob queued -> {
                // A parent that an earlier target retries no longer counts as failed.
                queued.refuseFailedParent(adjustments.keySet());
                adjustments.computeIfAbsent(target.job().id(), _ -> new Adjustment(queued, amendment));
            }
        }
    }

    private void freeze(long job) {
        frozen.put(job, Amendment.newSnapshot(workspace, workspace.jobs().get(job)));
    }

    private void store() {
        if (adjustments.isEmpty()) {
            return;
        }
        targets.forEach(Selection::awaitCancelled);
        // The ending that this takes back may still be untold.
        Notifier.runDue(workspace);
        workspace.queue().store(() -> {
            adjustments.values().forEach(Adjustment::store);
            frozen.forEach((id, origin) -> {
                Job job = workspace.jobs().get(id);
                workspace.jobs().amend(id, job.spec().withOrigin(origin), job.foreground());
            });
            for (int i = 0; i < targets.size(); i++) {
                if (targets.get(i).handle() instanceof QueueJob queued) {
                    counts.put(i, queued.storeRetry(targets.get(i)));
                }
            }
        });
    }

    private Result start() {

        List<Difference> differences = adjustments.values().stream()
                .flatMap(each -> each.differences().stream())
                .toList();
        frozen.values().forEach(origin -> workspace.note("the job runs in a new snapshot: " + origin.runDirectory()));
        if (frozen.isEmpty()) {
            adjustments.keySet().forEach(this::warnOfOldSnapshot);
        }
        List<Integer> queuedAgain = new ArrayList<>();
        for (Selection target : targets) {
            switch (target.handle()) {
                case DirectoryJob shared -> queuedAgain.add(shared.retry(target));
                case QueueJob queued -> {
                    queued.ensureAgent();
                    queued.noteStillSkipped(target);
                    queuedAgain.add(counts.getOrDefault(queuedAgain.size(), 0));
                }
            }
            if (queuedAgain.getLast() == 0) {
                noteStillPruned(target);
            }
        }
        return new Result(queuedAgain, differences);
    }

    private void noteStillPruned(Selection target) {
        target.visit(EnumSet.of(TaskState.PRUNED), task -> {
            workspace.note(
                    "task " + task.id() + " stays pruned; to take it to its end, submit the command that `stoker why "
                            + task.id() + "` shows");
            return false;
        });
    }

    private void warnOfOldSnapshot(long job) {
        Snapshots.difference(workspace, workspace.jobs().get(job).spec().origin())
                .ifPresent(difference ->
                        workspace.note("warning: job " + job + " runs in its snapshot, and your work tree " + difference
                                + "; `stoker retry --resnapshot` takes a new one"));
    }
}

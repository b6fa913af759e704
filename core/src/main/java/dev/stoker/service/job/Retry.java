package dev.stoker.service.job;

import dev.stoker.model.JobSpec;
import dev.stoker.model.RunSettings;
import dev.stoker.model.UsageException;
import dev.stoker.service.home.Notifier;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.snapshot.Snapshots;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Queues again what did not succeed. If one of the targets is refused, none of them is changed. */
public final class Retry {
    private final Workspace workspace;
    private final List<Selection> targets;
    private final Map<Long, JobSpec> specs = new LinkedHashMap<>();
    private final List<JobSpec> frozen = new ArrayList<>();
    private final Map<Integer, Integer> counts = new HashMap<>();

    private Retry(List<Selection> targets) {
        this.targets = targets;
        workspace = targets.getFirst().handle().workspace;
    }

    /**
     * Returns how many tasks were queued for each target.
     *
     * @param amend gives the jobs new terms
     * @param priority the jobs' new one, if they get one
     */
    public static List<Integer> of(
            List<Selection> targets, UnaryOperator<RunSettings> amend, boolean resnapshot, @Nullable Integer priority) {
        if (targets.isEmpty()) {
            return List.of();
        }
        Retry retry = new Retry(targets);
        targets.forEach(target -> retry.check(target, amend, resnapshot, priority != null));
        try {
            if (resnapshot) {
                retry.specs.replaceAll(retry::freeze);
            }
            retry.store(priority);
        } catch (UsageException e) {
            retry.frozen.forEach(spec -> Snapshots.discard(retry.workspace.home(), spec.origin()));
            throw e;
        }
        return retry.start();
    }

    private void check(Selection target, UnaryOperator<RunSettings> amend, boolean resnapshot, boolean prioritises) {
        if (prioritises) {
            target.handle().inQueue("a priority");
        }
        switch (target.handle()) {
            case DirectoryJob shared -> shared.checkRetry(target, amend, resnapshot);
            case QueueJob queued -> {
                // A parent that an earlier target retries no longer counts as failed.
                queued.refuseFailedParent(specs.keySet());
                specs.computeIfAbsent(
                        target.job().id(),
                        id -> Amendment.of(workspace, workspace.jobs().get(id), amend));
            }
        }
    }

    private JobSpec freeze(long job, JobSpec spec) {
        frozen.add(Amendment.inNewSnapshot(workspace, workspace.jobs().get(job), spec));
        return frozen.getLast();
    }

    private void store(@Nullable Integer priority) {
        if (specs.isEmpty()) {
            return;
        }
        for (Selection target : targets) {
            if (target.handle() instanceof QueueJob queued) {
                queued.awaitCancelled(target);
            }
        }
        // The ending that this takes back may still be untold.
        Notifier.runDue(workspace);
        workspace.queue().store(() -> {
            for (int i = 0; i < targets.size(); i++) {
                if (targets.get(i).handle() instanceof QueueJob queued) {
                    JobSpec spec = Objects.requireNonNull(specs.get(queued.job().id()));
                    counts.put(i, queued.storeRetry(targets.get(i), spec, priority));
                }
            }
        });
    }

    private List<Integer> start() {
        frozen.forEach(spec -> workspace.note(
                "the job runs in a new snapshot: " + spec.origin().runDirectory()));
        if (frozen.isEmpty()) {
            specs.forEach(this::warnOfOldSnapshot);
        }
        List<Integer> queuedAgain = new ArrayList<>();
        for (Selection target : targets) {
            switch (target.handle()) {
                case DirectoryJob shared -> queuedAgain.add(shared.retry(target));
                case QueueJob queued -> {
                    queued.ensureAgent();
                    queuedAgain.add(counts.getOrDefault(queuedAgain.size(), 0));
                }
            }
        }
        return queuedAgain;
    }

    private void warnOfOldSnapshot(long job, JobSpec spec) {
        Snapshots.difference(workspace, spec.origin())
                .ifPresent(difference ->
                        workspace.note("warning: job " + job + " runs in its snapshot, and your work tree " + difference
                                + "; `stoker retry --resnapshot` takes a new one"));
    }
}

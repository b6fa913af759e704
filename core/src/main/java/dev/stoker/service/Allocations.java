package dev.stoker.service;

import dev.stoker.model.Job;
import dev.stoker.model.StorageException;
import dev.stoker.model.UsageException;
import dev.stoker.pool.Slurm;
import dev.stoker.pool.Tags;
import dev.stoker.source.directory.SharedDirectory;
import java.util.List;

/** The Slurm allocations of a shared job, for those who look at it or cancel it. */
public final class Allocations {
    private final Workspace workspace;
    private final Tags tags;

    /** {@code reason} is Slurm's reason for waiting, or empty. */
    public record Row(String id, String state, String reason) {}

    Allocations(Workspace workspace, Job job) {
        this.workspace = workspace;
        SharedDirectory directory = new SharedDirectory(job.directory());
        tags = PoolRun.tags(directory, SharedSetup.existing(directory));
    }

    /** Asks Slurm only if the job has used it. Nothing is listed, with a note, if Slurm cannot say. */
    List<Row> list() {
        try {
            return tags.read().values().stream().allMatch(events -> events.contains(Tags.Event.GONE))
                    ? List.of()
                    : new Slurm(workspace.environment())
                            .list().stream()
                                    .filter(tags::isOwn)
                                    .map(allocation ->
                                            new Row(allocation.id(), allocation.state(), allocation.reason()))
                                    .toList();
        } catch (StorageException | UsageException e) {
            workspace.note("the allocations are unknown: " + e.getMessage());
            return List.of();
        }
    }

    /** Running agents see the stored request too, and pending ones would leave at once, so a failure loses nothing. */
    void cancel() {
        try {
            PoolRun.stop(workspace, tags, false);
        } catch (UsageException e) {
            workspace.note("the allocations were not cancelled: " + e.getMessage());
        }
    }
}

package dev.stoker.service.site;

import dev.stoker.json.Json;
import dev.stoker.model.Job;
import dev.stoker.model.JobSpec;
import dev.stoker.model.StorageException;
import dev.stoker.model.UsageException;
import dev.stoker.pool.AllocationLog;
import dev.stoker.pool.FileNoteStore;
import dev.stoker.pool.Launch;
import dev.stoker.pool.Pool;
import dev.stoker.pool.Provider;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.pool.provider.Providers;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.directory.Manifest;
import dev.stoker.source.directory.SharedDirectory;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The allocations of a shared job, for those who look at it or cancel it. */
public final class Allocations {
    private final Workspace workspace;
    private final SharedDirectory directory;
    private final Manifest manifest;
    private final AllocationLog allocationLog;

    /** {@code noun} goes before the id. {@code reason} is the provider's reason for waiting, or empty. */
    public record Row(String noun, String id, String state, String reason) {}

    public Allocations(Workspace workspace, Job job) {
        this(workspace, new SharedDirectory(job.directory()));
    }

    public Allocations(Workspace workspace, SharedDirectory directory) {
        this.workspace = workspace;
        this.directory = directory;
        manifest = directory.requireManifest();
        allocationLog = logOf(directory, manifest);
    }

    /** Asks a provider only if the job has used it. If the provider does not answer, prints a note and returns nothing. */
    public List<Row> list() {
        try {
            return config().stream()
                    .flatMap(config -> provider(config).list().stream()
                            .filter(each -> allocationLog.isOwn(each.tag()))
                            .map(each -> new Row(config.kind().noun(), each.id(), each.state(), each.reason())))
                    .toList();
        } catch (StorageException | UsageException e) {
            workspace.note("the allocations are unknown: " + e.getMessage());
            return List.of();
        }
    }

    /** A failure does no harm: running agents see that the job is cancelled, and pending ones exit as they start. */
    public void cancel() {
        try {
            config().ifPresent(config -> stop(workspace, provider(config), allocationLog, Pool.Scope.ALL));
        } catch (UsageException e) {
            workspace.note("the allocations were not cancelled: " + e.getMessage());
        }
    }

    /** Refuses another kind of pool or cluster while the job has allocations. The new pool would think that they had ended. */
    public void refuseMove(ProviderConfig config, String place) {
        List<Integer> open = allocationLog.open();
        if (open.isEmpty()) {
            return;
        }
        Json last = allocationLog.order(open.getLast());
        String kind = last.object("site").string("kind");
        if (!(kind.equals(config.kind().name()) && placeOf(last).equals(place)) && !list().isEmpty()) {
            throw new UsageException(directory.name() + " still has allocations of another pool (" + kind
                    + "); to end them, repeat its `stoker run` and press Ctrl-C");
        }
    }

    public ProviderConfig.Context context() {
        return new ProviderConfig.Context(
                workspace.environment(), allocationLog, () -> files(directory), workspace::note);
    }

    public static AllocationLog logOf(SharedDirectory directory, Manifest manifest) {
        JobSpec spec = manifest.spec();
        return new AllocationLog(
                new FileNoteStore(files(directory)),
                manifest.createdAt() + manifest.inputs() + spec.origin().directory() + spec.title());
    }

    public static void stop(Workspace workspace, Provider provider, AllocationLog allocationLog, Pool.Scope scope) {
        if (!Pool.stop(provider, allocationLog, scope)) {
            workspace.note(
                    "some allocations could not be ended and may remain; `stoker status` on the directory lists them");
        }
    }

    /** Release 0.1.0 stored no place for Slurm, even when its options named a cluster. */
    private String placeOf(Json order) {
        String stored = order.string("place");
        return stored.isEmpty() ? Providers.read(order.object("site")).placeOfJob(workspace.environment()) : stored;
    }

    private Optional<ProviderConfig> config() {
        List<Integer> open = allocationLog.open();
        return open.isEmpty()
                ? Optional.empty()
                : Optional.of(Providers.read(allocationLog.order(open.getLast()).object("site")));
    }

    private Provider provider(ProviderConfig config) {
        if (config.needsTrust()) {
            directory.requireOwn(manifest);
        }
        return config.open(context(), Launch.NONE);
    }

    private static Path files(SharedDirectory directory) {
        return directory.root().resolve("pool");
    }
}

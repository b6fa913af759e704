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
    private final AllocationLog tags;

    /** {@code noun} goes before the id. {@code reason} is the provider's reason for waiting, or empty. */
    public record Row(String noun, String id, String state, String reason) {}

    public Allocations(Workspace workspace, Job job) {
        this(workspace, new SharedDirectory(job.directory()));
    }

    public Allocations(Workspace workspace, SharedDirectory directory) {
        this.workspace = workspace;
        this.directory = directory;
        manifest = directory.requireManifest();
        tags = tags(directory, manifest);
    }

    /** Asks a provider only if the job has used it. Nothing is listed, with a note, if it cannot say. */
    public List<Row> list() {
        try {
            return site().stream()
                    .flatMap(site -> provider(site).list().stream()
                            .filter(each -> tags.isOwn(each.tag()))
                            .map(each -> new Row(site.kind().noun(), each.id(), each.state(), each.reason())))
                    .toList();
        } catch (StorageException | UsageException e) {
            workspace.note("the allocations are unknown: " + e.getMessage());
            return List.of();
        }
    }

    /** Running agents see the stored request too, and pending ones would leave at once, so a failure loses nothing. */
    public void cancel() {
        try {
            site().ifPresent(site -> stop(workspace, provider(site), tags, Pool.Scope.ALL));
        } catch (UsageException e) {
            workspace.note("the allocations were not cancelled: " + e.getMessage());
        }
    }

    /** A job has one pool, which would take the allocations of another place for ended and lose sight of them. */
    public void refuseMove(ProviderConfig site, String place) {
        List<Integer> open = tags.open();
        if (open.isEmpty()) {
            return;
        }
        Json last = tags.order(open.getLast());
        String kind = last.object("site").string("kind");
        if (!(kind.equals(site.kind().name()) && last.string("place").equals(place)) && !list().isEmpty()) {
            throw new UsageException(directory.name() + " still has allocations of another pool (" + kind
                    + "); to end them, repeat its `stoker run` and press Ctrl-C");
        }
    }

    public ProviderConfig.Context context() {
        return new ProviderConfig.Context(workspace.environment(), tags, () -> files(directory), workspace::note);
    }

    public static AllocationLog tags(SharedDirectory directory, Manifest manifest) {
        JobSpec spec = manifest.spec();
        return new AllocationLog(
                new FileNoteStore(files(directory)),
                manifest.createdAt() + manifest.inputs() + spec.origin().directory() + spec.title());
    }

    public static void stop(Workspace workspace, Provider provider, AllocationLog tags, Pool.Scope scope) {
        if (!Pool.stop(provider, tags, scope)) {
            workspace.note(
                    "some allocations could not be ended and may remain; `stoker status` on the directory lists them");
        }
    }

    private Optional<ProviderConfig> site() {
        List<Integer> open = tags.open();
        return open.isEmpty()
                ? Optional.empty()
                : Optional.of(Providers.read(tags.order(open.getLast()).object("site")));
    }

    private Provider provider(ProviderConfig site) {
        if (site.needsTrust()) {
            directory.requireOwn(manifest);
        }
        return site.open(context(), Launch.NONE);
    }

    private static Path files(SharedDirectory directory) {
        return directory.root().resolve("pool");
    }
}

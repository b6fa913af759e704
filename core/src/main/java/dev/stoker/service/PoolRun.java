package dev.stoker.service;

import dev.stoker.json.Json;
import dev.stoker.json.SpecJson;
import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.StokerException;
import dev.stoker.model.StorageException;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.TimeLimits;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Machine;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import dev.stoker.os.Self;
import dev.stoker.pool.FileNotebook;
import dev.stoker.pool.Launch;
import dev.stoker.pool.Pool;
import dev.stoker.pool.Provider;
import dev.stoker.pool.Slurm;
import dev.stoker.pool.Tags;
import dev.stoker.pool.Tenure;
import dev.stoker.source.directory.Manifest;
import dev.stoker.source.directory.SharedDirectory;
import dev.stoker.source.directory.SharedJob;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * A shared job whose agents run in the allocations of a pool. This process only submits and watches: the agents finish the job
 * without it. It is also the main class that does so in the background.
 */
public final class PoolRun {
    private static final long TICK = 250;
    private static final int TICKS_PER_LOOK = 4;

    /** How long the agents of a settled job get to leave. One of them may be running --notify. */
    private static final long FAREWELL = 70 * Units.SECOND;

    private final Workspace workspace;
    private final SharedSetup setup;
    private final PoolRequest request;
    private final SharedJob job;
    private final String place;
    private final Provider provider;
    private final Tags tags;
    private final Pool pool;
    private final int lead;
    private final Map<Integer, Long> missedSince = new HashMap<>();
    private volatile boolean interrupted;

    /** {@code inheritedLead} is that of the command that started this process, or 0 to take the lead. */
    private PoolRun(Workspace workspace, SharedSetup setup, PoolRequest request, String place, int inheritedLead) {
        this.workspace = workspace;
        this.setup = setup;
        this.request = request;
        job = new SharedJob(setup.directory(), setup.manifest());
        this.place = place;
        tags = tags(setup.directory(), setup.manifest());
        Launch launch = new Launch(
                request.setup(),
                Providers.installation(),
                List.of(
                        "pool-agent",
                        "--cut-off",
                        Long.toString(request.stay().cutOff()),
                        OsPaths.text(setup.directory().root())),
                false);
        provider = Providers.of(workspace, request, tags, launch, files(setup.directory()));
        if (inheritedLead == 0) {
            provider.check();
        }
        lead = inheritedLead == 0 ? tags.takeLead() : inheritedLead;
        Json order = new Json().put("spec", SpecJson.of(setup.spec())).put("place", place);
        int slots = request.stay().mostTasks() != PoolRequest.NO_LIMIT
                ? request.stay().mostTasks()
                : AllocationAgent.slots(setup.spec(), request.gpus(), 1);
        pool = new Pool(provider, tags, request.settings(slots, order), workspace::note);
        if (inheritedLead != 0) {
            pool.trustOptions();
        }
    }

    /** Stores the job, or finds it stored. Nothing is allocated for tasks that could fit no allocation. */
    public static PoolRun prepare(Workspace workspace, SharedSetup.Request job, PoolRequest request) {
        if (!job.job().terms().devices().isAny()) {
            throw new UsageException(
                    "under --pool, an agent uses the GPUs of its allocation, so leave out --gpus and --ids");
        }
        boolean sameSoftware = false;
        String place = "";
        if (request.site() instanceof PoolSite.Slurm slurm) {
            // A job's directory is on one cluster, and a controller that is away is waited for.
            new Slurm(workspace.environment()).requireInstalled();
            sameSoftware = request.setup().isEmpty() && slurm.template().equals(Slurm.DEFAULT_TEMPLATE);
        } else {
            place = Providers.place(workspace, request.site());
        }
        SharedSetup setup = SharedSetup.prepare(workspace, job, sameSoftware, terms -> refuseMisfit(terms, request));
        // The agents will run what the directory says.
        setup.directory().requireOwn(setup.manifest());
        new Allocations(workspace, setup.directory()).refuseMove(request.site(), place);
        PoolRequest filled = request.withDefaults(
                setup.spec().needs().deviceCount(), Self.uid() == 0 ? "" : Integer.toString(Self.uid()));
        return new PoolRun(workspace, setup, filled, place, 0);
    }

    public static void main(String[] arguments) {
        Detached.serve((workspace, order) -> new PoolRun(
                        workspace,
                        SharedSetup.ordered(order),
                        PoolRequest.of(order.object("pool")),
                        order.string("place"),
                        order.integer("lead"))
                .execute(line -> {}));
    }

    public Job job() {
        return job.job(false);
    }

    public String kind() {
        return request.site().kind();
    }

    /** Makes the first allocations, so that a wrong option fails here, and leaves the rest to a background process. */
    public String detach() {
        Counts counts = job.refresh();
        if (counts.unsettled() > 0) {
            pool.step(job.outstanding(), Machine.monotonicMillis());
            pool.tryOptions();
            Detached.spawn(
                    workspace,
                    PoolRun.class,
                    setup.directory(),
                    setup.order()
                            .put("pool", request.json())
                            .put("place", place)
                            .put("lead", lead));
        }
        return OsPaths.text(setup.directory().root());
    }

    /** Returns true when the job is settled or the run is interrupted, and false when a later command has taken over.
     * {@code progress} gets a line at each change. */
    public boolean execute(Consumer<String> progress) {
        String shown = "";
        boolean toldOfPause = false;
        for (long tick = 0; !interrupted; tick++, Poll.pause(TICK)) {
            // A large job's directory is costly to read, and a small one's end should not keep the user waiting.
            if (tick % TICKS_PER_LOOK != 0 && setup.manifest().tasks() > 1000) {
                continue;
            }
            try {
                Counts counts = job.refresh();
                if (counts.unsettled() == 0) {
                    break;
                }
                if (!tags.leads(lead)) {
                    workspace.note("a later command has taken over the allocations");
                    return false;
                }
                if (tick % TICKS_PER_LOOK == 0) {
                    giveUpOnTheSilent();
                    pool.step(job.outstanding(), Machine.monotonicMillis());
                }
                String line = describe(counts);
                if (tick % TICKS_PER_LOOK == 0 && !line.equals(shown)) {
                    shown = line;
                    progress.accept(line);
                }
            } catch (StorageException e) {
                missedSince.clear();
                workspace.note("waiting: " + e.getMessage());
                Poll.pause(10 * Units.SECOND);
            }
            pool.failure().ifPresent(failure -> {
                throw new StokerException(failure);
            });
            if (!toldOfPause && pool.pause().isPresent() && workGoesOn()) {
                toldOfPause = true;
                workspace.note(pool.pause().get());
            }
        }
        // When the job is settled, running agents leave by themselves, but their machines may not.
        boolean endsAll = interrupted || provider.outlivesAgent();
        long deadline = Machine.monotonicMillis() + FAREWELL;
        while (endsAll && !interrupted && tags.hasAgents() && Machine.monotonicMillis() < deadline) {
            Poll.pause(TICK);
        }
        stop(workspace, provider, tags, !endsAll);
        return true;
    }

    /** A machine whose agent has crashed may go on, and cost. Its tasks ended with that agent. */
    private void giveUpOnTheSilent() {
        if (!provider.outlivesAgent()) {
            return;
        }
        long now = Machine.monotonicMillis();
        Set<String> alive = job.agents().stream()
                .filter(SharedJob.Agent::alive)
                .map(agent -> agent.heartbeat().host() + " " + agent.heartbeat().pid())
                .collect(Collectors.toSet());
        for (Provider.Allocation each : pool.allocations()) {
            int number = tags.number(each.tag());
            String agent = tags.detail(number, Tags.Event.AGENT);
            if (agent.isEmpty() || alive.contains(agent)) {
                missedSince.remove(number);
            } else if (now - missedSince.computeIfAbsent(number, _ -> now)
                    > request.stay().cutOff()) {
                tags.note(
                        number,
                        Tags.Event.FAILED,
                        "was silent for " + Units.duration(request.stay().cutOff()));
            }
        }
    }

    /** Whether the end, at which a pause is reported anyway, may be far off. */
    private boolean workGoesOn() {
        return job.outstanding().of(TaskState.RUNNING) > 0;
    }

    /** Cancels the allocations; the job stays, to be resumed. Any thread may call this. */
    public void interrupt() {
        interrupted = true;
    }

    static Path files(SharedDirectory directory) {
        return directory.root().resolve("pool");
    }

    static Tags tags(SharedDirectory directory, Manifest manifest) {
        return new Tags(
                new FileNotebook(files(directory)),
                manifest.createdAt()
                        + manifest.inputs()
                        + manifest.spec().origin().directory()
                        + manifest.spec().title());
    }

    static void stop(Workspace workspace, Provider provider, Tags tags, boolean onlyPending) {
        if (!Pool.stopAll(provider, tags, onlyPending)) {
            workspace.note(
                    "some allocations could not be ended and may remain; `stoker status` on the directory lists them");
        }
    }

    private String describe(Counts counts) {
        return "[" + (counts.total() - counts.unsettled()) + "/" + counts.total() + "] " + counts.describe()
                + (pool.allocations().isEmpty() ? "" : "; allocations: " + pool.describe());
    }

    private static void refuseMisfit(Terms terms, PoolRequest request) {
        if (request.site() instanceof PoolSite.Slurm slurm) {
            TimeLimits limits = terms.policy().limits();
            slurm.options().timeLimit().stream()
                    .boxed()
                    .flatMap(limit -> new Tenure(limit, limits.grace()).misfit(limits.timeout()).stream())
                    .forEach(misfit -> {
                        throw new UsageException(misfit);
                    });
        }
        int needed = terms.needs().deviceCount();
        int gpus = request.withDefaults(needed, "").gpus();
        if (gpus < needed) {
            throw new UsageException(
                    "-g " + needed + " fits no allocation: each has " + Text.count(gpus, "GPU") + "; ask for more with "
                            + (request.site() instanceof PoolSite.Slurm ? "--sbatch" : "--gpus-per-agent"));
        }
    }
}

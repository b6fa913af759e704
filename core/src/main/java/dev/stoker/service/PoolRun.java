package dev.stoker.service;

import dev.stoker.json.Json;
import dev.stoker.json.SpecJson;
import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Shell;
import dev.stoker.model.StokerException;
import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.model.TimeLimits;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Machine;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import dev.stoker.pool.Pool;
import dev.stoker.pool.SbatchOptions;
import dev.stoker.pool.Slurm;
import dev.stoker.pool.Tags;
import dev.stoker.pool.Tenure;
import dev.stoker.source.directory.Manifest;
import dev.stoker.source.directory.SharedDirectory;
import dev.stoker.source.directory.SharedJob;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * A shared job whose agents run in Slurm allocations. This process only submits and watches: the agents finish the job
 * without it. It is also the main class that does so in the background.
 */
public final class PoolRun {
    private static final long TICK = 250;
    private static final int TICKS_PER_LOOK = 4;

    private final Workspace workspace;
    private final SharedSetup setup;
    private final PoolRequest request;
    private final SharedJob job;
    private final Slurm slurm;
    private final Tags tags;
    private final Pool pool;
    private final int lead;
    private volatile boolean interrupted;

    /** {@code inheritedLead} is that of the command that started this process, or 0 to take the lead. */
    private PoolRun(Workspace workspace, SharedSetup setup, PoolRequest request, int inheritedLead) {
        this.workspace = workspace;
        this.setup = setup;
        this.request = request;
        job = new SharedJob(setup.directory(), setup.manifest());
        slurm = new Slurm(workspace.environment(), request.options(), request.setup());
        tags = tags(setup.directory(), setup.manifest());
        lead = inheritedLead == 0 ? tags.takeLead() : inheritedLead;
        Json order = new Json()
                .put("spec", SpecJson.of(setup.spec()))
                .put("stay", request.stay().json());
        String agent = Shell.join(
                List.of(launcher(), "pool-agent", OsPaths.text(setup.directory().root())));
        int slots = request.stay().mostTasks() != PoolRequest.NO_LIMIT
                ? request.stay().mostTasks()
                : slots(request, setup.spec());
        pool = new Pool(
                slurm,
                tags,
                new Pool.Settings(
                        request.mostAgents(), request.mostUserJobs(), slots, order, number -> agent + " " + number),
                workspace::note);
        if (inheritedLead != 0) {
            pool.trustOptions();
        }
    }

    /** Stores the job, or finds it stored. Nothing is allocated for tasks that could fit no allocation. */
    public static PoolRun prepare(Workspace workspace, SharedSetup.Request job, PoolRequest request) {
        new Slurm(workspace.environment()).requireInstalled();
        if (!job.job().terms().devices().isAny()) {
            throw new UsageException(
                    "under --pool, an agent uses the GPUs of its allocation; ask for them with --sbatch, not --gpus or --ids");
        }
        boolean sameSoftware = request.setup().isEmpty() && request.template().equals(Slurm.DEFAULT_TEMPLATE);
        SharedSetup setup =
                SharedSetup.prepare(workspace, job, sameSoftware, terms -> refuseMisfit(terms, request.options()));
        // The agents will run what the directory says.
        setup.directory().requireOwn(setup.manifest());
        return new PoolRun(workspace, setup, request, 0);
    }

    public static void main(String[] arguments) {
        Detached.serve((workspace, order) -> new PoolRun(
                        workspace,
                        SharedSetup.ordered(order),
                        PoolRequest.of(order.object("pool")),
                        order.integer("lead"))
                .execute(line -> {}));
    }

    public Job job() {
        return job.job(false);
    }

    /** Makes the first allocations, so that a wrong option fails here, and leaves the rest to a background process. */
    public String detach() {
        Counts counts = job.refresh();
        if (counts.unsettled() > 0) {
            pool.step(job.outstanding(), Machine.monotonicMillis());
            Detached.spawn(
                    workspace,
                    PoolRun.class,
                    setup.directory(),
                    setup.order().put("pool", request.json()).put("lead", lead));
        }
        return OsPaths.text(setup.directory().root());
    }

    /** Returns true when the job is settled or the run is interrupted, and false when a later command has taken over.
     * {@code progress} gets a line at each change. */
    public boolean execute(Consumer<String> progress) {
        String shown = "";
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
                    pool.step(job.outstanding(), Machine.monotonicMillis());
                }
                String line = describe(counts);
                if (tick % TICKS_PER_LOOK == 0 && !line.equals(shown)) {
                    shown = line;
                    progress.accept(line);
                }
            } catch (StorageException e) {
                workspace.note("waiting: " + e.getMessage());
                Poll.pause(10 * Units.SECOND);
            }
            pool.failure().ifPresent(failure -> {
                throw new StokerException(failure);
            });
        }
        // When the job is settled, running agents leave by themselves.
        stop(workspace, tags, !interrupted);
        return true;
    }

    /** Cancels the allocations; the job stays, to be resumed. Any thread may call this. */
    public void interrupt() {
        interrupted = true;
    }

    static Tags tags(SharedDirectory directory, Manifest manifest) {
        return new Tags(
                directory.root(),
                manifest.createdAt()
                        + manifest.inputs()
                        + manifest.spec().origin().directory()
                        + manifest.spec().title());
    }

    static void stop(Workspace workspace, Tags tags, boolean onlyPending) {
        if (!Pool.stopAll(new Slurm(workspace.environment()), tags, onlyPending)) {
            workspace.note(
                    "Slurm did not answer, so some allocations may remain; `stoker status` on the directory lists them");
        }
    }

    private String describe(Counts counts) {
        Map<String, Long> states = pool.allocations().stream()
                .collect(Collectors.groupingBy(
                        allocation -> allocation.state()
                                + (allocation.reason().isEmpty() ? "" : " (" + allocation.reason() + ")"),
                        TreeMap::new,
                        Collectors.counting()));
        return "[" + (counts.total() - counts.unsettled()) + "/" + counts.total() + "] " + counts.describe()
                + (states.isEmpty()
                        ? ""
                        : states.entrySet().stream()
                                .map(state -> state.getValue() + " " + state.getKey())
                                .collect(Collectors.joining(", ", "; allocations: ", "")));
    }

    private static void refuseMisfit(Terms terms, SbatchOptions options) {
        TimeLimits limits = terms.policy().limits();
        options.timeLimit().stream()
                .boxed()
                .flatMap(limit -> new Tenure(limit, limits.grace()).misfit(limits.timeout()).stream())
                .forEach(misfit -> {
                    throw new UsageException(misfit);
                });
        int needed = terms.needs().deviceCount();
        if (options.gpus().orElse(needed) < needed) {
            throw new UsageException("-g " + needed + " fits no allocation: each has "
                    + Text.count(options.gpus().orElse(0), "GPU") + "; ask for more with --sbatch");
        }
    }

    private static int slots(PoolRequest request, JobSpec spec) {
        return AllocationAgent.slots(spec, request.options().gpus().orElse(1), 1);
    }

    /** The nodes run this very installation, from the shared file system. */
    private static String launcher() {
        String lib = System.getProperty("stoker.lib");
        if (lib == null) {
            throw new StokerException("a pool needs the installed Stoker, which its nodes can run");
        }
        return lib.substring(0, lib.lastIndexOf('/')) + "/bin/stoker";
    }
}

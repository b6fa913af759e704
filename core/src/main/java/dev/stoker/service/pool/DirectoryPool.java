package dev.stoker.service.pool;

import dev.stoker.json.Json;
import dev.stoker.json.SpecJson;
import dev.stoker.model.Counts;
import dev.stoker.model.Goal;
import dev.stoker.model.Job;
import dev.stoker.model.RunSettings;
import dev.stoker.model.StokerException;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.TimeLimits;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Moment;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import dev.stoker.os.Self;
import dev.stoker.pool.AllocationDeadlines;
import dev.stoker.pool.AllocationLog;
import dev.stoker.pool.Launch;
import dev.stoker.pool.Pool;
import dev.stoker.service.admission.Levers;
import dev.stoker.service.home.Detached;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.site.Allocations;
import dev.stoker.service.site.PoolRequest;
import dev.stoker.service.submit.DirectorySubmission;
import dev.stoker.source.directory.SharedJob;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * A shared job whose agents run in the allocations of a pool. This process only submits and watches: the agents finish the job
 * without it. It is also the main class that does so in the background.
 */
public final class DirectoryPool implements PoolDriver.Workload {
    /** How long the agents of a finished job get to exit. One of them may be running --notify. */
    private static final long EXIT_TIMEOUT = 70 * Units.SECOND;

    private final Workspace workspace;
    private final DirectorySubmission setup;
    private final SharedJob job;
    private final String place;
    private final PoolDriver driver;
    private Counts counts = new Counts(Map.of());
    private int ranked;
    private String best = "";
    private boolean toldOfPause;

    private DirectoryPool(Workspace workspace, DirectorySubmission setup, PoolRequest request, String place) {
        this.workspace = workspace;
        this.setup = setup;
        this.place = place;
        job = new SharedJob(setup.directory(), setup.manifest());
        int slots = request.config().nodes()
                * DirectoryAssignment.slots(
                        DirectoryAssignment.withinCpus(setup.spec(), request.config()),
                        request.lifetime(),
                        request.startup().gpus(),
                        1);
        driver = new PoolDriver(
                request,
                new Allocations(workspace, setup.directory()).context(),
                request.launch(List.of(OsPaths.text(setup.directory().root())), Launch.OnCrash.END),
                request.settings(
                        slots, new Json().put("spec", SpecJson.of(setup.spec())).put("place", place)));
    }

    /** Stores the job, or finds it stored. Nothing is allocated for tasks that could fit no allocation. */
    public static DirectoryPool prepare(Workspace workspace, DirectorySubmission.Request job, PoolRequest request) {
        if (!job.job().terms().devices().isAny()) {
            throw new UsageException(
                    "under --pool, an agent uses the GPUs of its allocation, so leave out --gpus and --ids");
        }
        String place = request.config().placeOfJob(workspace.environment());
        boolean sameSoftware =
                request.startup().setup().isEmpty() && request.config().sharesSoftware();
        DirectorySubmission setup =
                DirectorySubmission.prepare(workspace, job, sameSoftware, terms -> refuseMisfit(terms, request));
        // The agents will run what the directory says.
        setup.directory().requireOwn(setup.manifest());
        new Allocations(workspace, setup.directory()).refuseMove(request.config(), place);
        PoolRequest filled =
                request.withDefaults(setup.spec().needs(), Self.uid() == 0 ? "" : Integer.toString(Self.uid()));
        DirectoryPool run = new DirectoryPool(workspace, setup, filled, place);
        run.driver.check();
        if (job.job().resume()) {
            // A command that is refused must not requeue the failed tasks.
            run.driver.pool.tryOptions();
        }
        setup.resumeIfAsked(job);
        Levers.tellOfOtherMachines(
                workspace,
                Job.shared(
                        setup.directory().name(), setup.spec(), setup.manifest().tasks(), 0, false));
        return run;
    }

    public static void main(String[] arguments) {
        Detached.serve((workspace, order) -> {
            PoolRequest request = PoolRequest.of(order.object("pool"));
            DirectoryPool run =
                    new DirectoryPool(workspace, DirectorySubmission.ordered(order), request, order.string("place"));
            run.driver.inheritLead(order.integer("lead"));
            run.execute(_ -> {});
        });
    }

    public Job job() {
        return job.job(false);
    }

    public String kind() {
        return driver.request.config().kind().name();
    }

    /** Makes the first allocations, so that a wrong option fails here, and leaves the rest to a background process. */
    public String detach() {
        if (!isFinished()) {
            driver.pool.tryOptions();
            driver.pool.step(job.outstanding(), Moment.now());
            driver.takeOver();
            Json order = setup.order().put("pool", driver.request.json()).put("place", place);
            Detached.spawn(workspace, DirectoryPool.class, setup.directory(), order.put("lead", driver.lead()));
        }
        return OsPaths.text(setup.directory().root());
    }

    /** Manages the allocations until the job is settled or interrupted. Returns false if a later command takes over. */
    public boolean execute(Consumer<String> progress) {
        if (!driver.run(this, progress)) {
            return false;
        }
        // When the job is settled, running agents leave by themselves, but their machines may not.
        boolean endsAll = driver.isInterrupted() || driver.provider.outlivesAgent();
        Moment deadline = Moment.in(EXIT_TIMEOUT);
        while (endsAll && !driver.isInterrupted() && driver.allocationLog.hasAgents() && !deadline.hasCome()) {
            Poll.pause(PoolDriver.TICK);
        }
        Allocations.stop(
                workspace, driver.provider, driver.allocationLog, endsAll ? Pool.Scope.ALL : Pool.Scope.UNUSED);
        return true;
    }

    /** Cancels the allocations; the job stays, to be resumed. Any thread may call this. */
    public void interrupt() {
        driver.interrupt();
    }

    @Override
    public PoolDriver.Progress look(Moment now) {
        Pool pool = driver.pool;
        if (driver.provider.outlivesAgent()) {
            driver.observeSilent(silent(), now);
        }
        pool.step(job.outstanding(), now);
        pool.failure().ifPresent(failure -> {
            throw new StokerException(failure);
        });
        // With no task running, the pause will soon be reported as a failure.
        if (!toldOfPause && pool.pause().isPresent() && job.outstanding().of(TaskState.RUNNING) > 0) {
            toldOfPause = true;
            workspace.note(pool.pause().get());
        }
        String line = "[" + (counts.total() - counts.unsettled()) + "/" + counts.total() + "] " + counts.describe()
                + bestSoFar() + (pool.allocations().isEmpty() ? "" : "; allocations: " + pool.describe());
        return new PoolDriver.Progress(line, line);
    }

    @Override
    public boolean isFinished() {
        counts = job.refresh();
        return counts.unsettled() == 0;
    }

    @Override
    public boolean isSmall() {
        return setup.manifest().tasks() <= 1000;
    }

    @Override
    public String subject() {
        return "the allocations";
    }

    private String bestSoFar() {
        Goal goal = Goal.of(setup.spec().policy()).orElse(null);
        if (goal != null && ranked != counts.of(TaskState.SUCCEEDED)) {
            ranked = counts.of(TaskState.SUCCEEDED);
            goal.best(job.scores(), 1)
                    .forEach(score -> best =
                            "; best so far: " + goal.describe(Objects.requireNonNull(score.result(goal.metric())))
                                    + " in task " + score.index());
        }
        return best;
    }

    /** The allocations whose agent has started, and has no heartbeat now. */
    private Set<Integer> silent() {
        Set<String> alive = job.agents().stream()
                .filter(SharedJob.Agent::alive)
                .map(agent -> DirectoryAssignment.agentName(
                        agent.heartbeat().host(), agent.heartbeat().pid()))
                .collect(Collectors.toSet());
        return driver.pool.allocations().stream()
                .map(each -> driver.allocationLog.number(each.tag()))
                .filter(number -> {
                    String agent = driver.allocationLog.detail(number, AllocationLog.Event.AGENT);
                    return !agent.isEmpty() && !alive.contains(agent);
                })
                .collect(Collectors.toSet());
    }

    private static void refuseMisfit(RunSettings terms, PoolRequest request) {
        TimeLimits limits = terms.policy().limits();
        request.config()
                .timeLimit()
                .ifPresent(limit -> new AllocationDeadlines(limit, limits.grace()).requireFit(limits.timeout()));
        int needed = terms.needs().deviceCount();
        int gpus = request.withDefaults(terms.needs(), "").startup().gpus();
        if (gpus < needed) {
            throw new UsageException("-g " + needed + " fits no allocation: each has " + Text.count(gpus, "GPU")
                    + "; ask for more with " + request.config().gpuFlag());
        }
        int cpus = request.config().cpus().orElse(Integer.MAX_VALUE);
        if (cpus < terms.needs().cpus()) {
            throw new UsageException("--cpus " + terms.needs().cpus() + " fits no allocation: each has "
                    + Text.count(cpus, "CPU") + "; ask for more with --cpus-per-agent");
        }
    }
}

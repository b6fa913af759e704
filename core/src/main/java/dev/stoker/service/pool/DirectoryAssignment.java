package dev.stoker.service.pool;

import dev.stoker.agent.Agent;
import dev.stoker.json.SpecJson;
import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.JobSettings;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Needs;
import dev.stoker.model.Policy;
import dev.stoker.model.Retries;
import dev.stoker.model.StorageException;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.TimeLimits;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Cores;
import dev.stoker.os.Machine;
import dev.stoker.os.Moment;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.pool.AllocationDeadlines;
import dev.stoker.pool.AllocationLog;
import dev.stoker.pool.Pool;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.run.DirectoryJoin;
import dev.stoker.service.run.DirectoryRun;
import dev.stoker.service.site.Allocations;
import dev.stoker.service.site.PoolRequest;
import dev.stoker.service.submit.DirectorySubmission;
import dev.stoker.source.Source;
import dev.stoker.source.directory.Manifest;
import dev.stoker.source.directory.SharedDirectory;
import dev.stoker.source.directory.SharedJob;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumSet;
import java.util.Objects;
import java.util.function.Predicate;

/** A pool agent's work on a job in a shared directory. In a batch system it has its allocation requeued when time runs out. */
public final class DirectoryAssignment implements PoolAgent.Assignment {
    private static final int TASKS_TIMED = 32;

    private final PoolAgent host;
    private final DirectorySubmission setup;
    private final DirectoryRun run;
    private final SharedJob job;
    private final Deque<Long> durations = new ArrayDeque<>();
    private boolean outOfTime;

    private DirectoryAssignment(PoolAgent host, DirectorySubmission setup, DirectoryRun run) {
        this.host = host;
        this.setup = setup;
        this.run = run;
        job = new SharedJob(setup.directory(), setup.manifest());
    }

    /** {@code cutOff} is how long the directory may be out of reach, or 0 for ever. */
    public static void serve(Workspace workspace, String directoryName, int number, long cutOff) {
        if (cutOff > 0) {
            CutOff.after(cutOff, OsPaths.of(directoryName + "/pool/" + number));
        }
        try (StartTimer timer = StartTimer.forAgent(cutOff)) {
            serve(workspace, directoryName, number, timer);
        }
    }

    private static void serve(Workspace workspace, String directoryName, int number, StartTimer timer) {
        SharedDirectory directory = new SharedDirectory(directoryName);
        Manifest manifest = directory.requireManifest();
        directory.requireOwn(manifest);
        PoolAgent host = PoolAgent.arrive(workspace, Allocations.logOf(directory, manifest), number)
                .orElse(null);
        if (host == null) {
            workspace.note("leaving, as the pool no longer needs this allocation");
            return;
        }
        DirectorySubmission setup = new DirectorySubmission(
                directory, manifest, withinCpus(SpecJson.spec(host.order.object("spec")), host.config));
        DirectoryJoin join;
        try {
            join = admit(host, setup);
        } catch (UsageException e) {
            host.report(
                    AllocationLog.Event.UNFIT,
                    "no task fits the allocation on " + Machine.host() + ": " + e.getMessage());
            host.report(AllocationLog.Event.FAILED, "could run no task");
            throw e;
        }
        int slots = slots(
                setup.spec(),
                host.lifetime,
                join.admission().devices().size(),
                Cores.allowed().size());
        String self = agentName(Machine.host(), Self.pid());
        host.report(AllocationLog.Event.AGENT, self);
        if (host.nodes > 1) {
            host.allocationLog.addAgent(number, self);
        }
        if (!host.reportUp(slots)) {
            return;
        }
        timer.close();
        DirectoryAssignment assignment;
        try (DirectoryRun run = join.start(host.lifetime.mostTasks(), host.lifetime.mostHandBacks())) {
            assignment = new DirectoryAssignment(host, setup, run);
            host.work(assignment, "TERM", "INT");
            run.concludeIfSettled();
        }
        assignment.leave();
    }

    /** How the pool's notes name an agent. */
    static String agentName(String host, int pid) {
        return host + " " + pid;
    }

    /** Without {@code -j}, tasks that need no GPU would use all the machine's cores, and not only those reserved for them. */
    static JobSpec withinCpus(JobSpec spec, ProviderConfig config) {
        if (spec.needs().deviceCount() > 0
                || spec.policy().parallel() > 0
                || config.cpus().isEmpty()) {
            return spec;
        }
        int parallel =
                Math.max(1, config.cpus().getAsInt() / Math.max(1, spec.needs().cpus()));
        return spec.withTerms(spec.devices(), spec.needs(), spec.policy().with(JobSettings.JOBS, parallel));
    }

    /** How many tasks an agent takes, as far as that is known before any has run. */
    static int slots(JobSpec spec, PoolRequest.AgentLifetime lifetime, int gpus, int cores) {
        if (lifetime.mostTasks() != PoolRequest.NO_LIMIT) {
            return lifetime.mostTasks();
        }
        int thousandths = spec.needs().thousandths();
        int parallel = spec.policy().parallel();
        if (thousandths == 0) {
            return parallel > 0 ? parallel : cores;
        }
        int fitting = Math.max(1, gpus * Needs.WHOLE / thousandths);
        return parallel > 0 ? Math.min(parallel, fitting) : fitting;
    }

    /** The milliseconds for which an agent stays without a task. It is {@code fresh} if it has not started a task yet. */
    static long patience(long linger, boolean fresh, Counts counts, long lease, Retries retries) {
        // A new agent needs a moment to read its GPUs, and a whole lease to tell whether other claims are dead.
        long warmUp = 5 * Units.SECOND + (counts.of(TaskState.RUNNING) > 0 ? lease : 0);
        long patience = Math.max(linger, fresh ? warmUp : Units.SECOND / 2);
        // Stay for a retry delay: each agent counts it from when it first sees the task, so a new one would start over.
        return retries.count() > 0 && counts.of(TaskState.QUEUED) > 0
                ? Math.max(patience, warmUp + retries.delayAfter(retries.count()))
                : patience;
    }

    @Override
    public Source open() {
        if (host.deadlines().isPresent()) {
            job.visit(EnumSet.of(TaskState.SUCCEEDED), task -> {
                learn(task);
                return durations.size() < TASKS_TIMED;
            });
        }
        String length = host.deadlines()
                .map(known -> " for " + Units.duration(known.warnAt()))
                .orElse("");
        host.notice("working on " + run.admission().describe() + length);
        return run.source();
    }

    /** Stops starting tasks when the next one would not end within the time limit. */
    @Override
    public void steer(Agent agent) {
        AllocationDeadlines deadlines = host.deadlines().orElse(null);
        if (deadlines == null) {
            return;
        }
        long elapsed = host.elapsed();
        long timeout = setup.spec().policy().limits().timeout();
        long expected = timeout > 0
                ? timeout
                : durations.stream().mapToLong(Long::longValue).max().orElse(0);
        // A new allocation starts its first task anyway, since no later one would have more time for it.
        boolean fresh = host.tasksStarted() == 0 && elapsed <= deadlines.length() / 4;
        outOfTime |= elapsed >= deadlines.warnAt() || (!fresh && !deadlines.fits(elapsed, expected));
        if (outOfTime) {
            agent.setStarting(false);
        }
    }

    @Override
    public void ended(Task task) {
        learn(task);
        if (!task.state().isDone()) {
            Attempt attempt = Objects.requireNonNull(task.latest());
            host.notice("task " + task.id().index() + " is " + task.state().words() + ": "
                    + Objects.requireNonNull(attempt.ending()).outcome().describe());
        }
    }

    @Override
    public boolean mayLeave(Agent agent, Moment now) {
        int started = host.tasksStarted();
        Retries retries = setup.spec().policy().retries();
        long patience = patience(
                host.lifetime.linger(),
                started == 0,
                run.source().counts(),
                setup.manifest().lease(),
                retries);
        return run.source().isOver()
                || (agent.running() == 0
                        && (outOfTime
                                || started >= host.lifetime.mostTasks()
                                || host.hasIdled(patience, now, this::otherNodeIsBusy)));
    }

    private boolean otherNodeIsBusy() {
        try {
            Predicate<String> inAllocation = host.allocationLog.agentsOf(host.number);
            job.refresh();
            return job.agents().stream()
                    .anyMatch(other -> other.alive()
                            && !other.tasks().isEmpty()
                            && inAllocation.test(agentName(
                                    other.heartbeat().host(), other.heartbeat().pid())));
        } catch (StorageException e) {
            return false;
        }
    }

    private static DirectoryJoin admit(PoolAgent host, DirectorySubmission setup) {
        JobSpec spec = setup.spec();
        if (!Files.isDirectory(OsPaths.of(spec.origin().runDirectory()))) {
            throw new UsageException("it has no " + spec.origin().runDirectory() + ", where the tasks run");
        }
        if (spec.needs().deviceCount() > 0 && host.wasGrantedNoGpu()) {
            throw lacksGpu(host);
        }
        JobSpec inAllocation =
                spec.withTerms(spec.devices(), spec.needs(), spec.policy().with(Policy.Trait.IN_ALLOCATION));
        DirectoryJoin join = new DirectoryJoin(
                host.workspace, new DirectorySubmission(setup.directory(), setup.manifest(), inAllocation));
        if (join.admission().terms().policy().has(Policy.Trait.CPU_STANDS_IN)) {
            throw lacksGpu(host);
        }
        TimeLimits limits = spec.policy().limits();
        host.learnTimeLimit(limits.grace());
        host.deadlines().ifPresent(known -> known.requireFit(limits.timeout()));
        return join;
    }

    private void leave() {
        job.refresh();
        Counts counts = job.outstanding();
        boolean workRemains = counts.of(TaskState.QUEUED) > 0;
        boolean worked = host.tasksStarted() > 0;
        // An agent that started none of the waiting tasks counts as failed, or the pool would replace it for ever.
        if (worked || !workRemains) {
            host.report(AllocationLog.Event.DOWN, "");
        } else {
            host.report(AllocationLog.Event.FAILED, "started no task on " + Machine.host());
        }
        host.config.batchSystem(host.workspace.environment()).ifPresent(batch -> {
            if (outOfTime && workRemains && worked && !host.loop.isInterrupted()) {
                host.notice("asking for this allocation to be requeued, as work remains");
                host.report(AllocationLog.Event.REQUEUE, "");
            } else if (counts.unsettled() == 0) {
                host.allocationLog.cancelRequeue(host.number);
                Allocations.stop(host.workspace, batch, host.allocationLog, Pool.Scope.UNUSED);
            }
        });
    }

    private void learn(Task task) {
        if (task.state() == TaskState.SUCCEEDED && task.latest() != null) {
            durations.addLast(task.latest().worked(0));
            if (durations.size() > TASKS_TIMED) {
                durations.removeFirst();
            }
        }
    }

    private static UsageException lacksGpu(PoolAgent host) {
        return new UsageException(host.noGpu());
    }
}

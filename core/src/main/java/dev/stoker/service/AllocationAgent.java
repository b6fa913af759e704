package dev.stoker.service;

import dev.stoker.agent.Agent;
import dev.stoker.agent.AgentListener;
import dev.stoker.json.Json;
import dev.stoker.json.SpecJson;
import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.Job;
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
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import dev.stoker.os.Self;
import dev.stoker.os.Signals;
import dev.stoker.pool.Slurm;
import dev.stoker.pool.Tags;
import dev.stoker.pool.Tenure;
import dev.stoker.source.directory.Manifest;
import dev.stoker.source.directory.SharedDirectory;
import dev.stoker.source.directory.SharedJob;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumSet;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The agent of a shared job in an allocation. Under Slurm it hands its tasks back before its end time, and requeues itself. */
public final class AllocationAgent implements AgentListener {
    private static final int TASKS_TIMED = 32;

    private final Workspace workspace;
    private final @Nullable Slurm slurm;
    private final AllocationClock clock;
    private final Deque<Long> durations = new ArrayDeque<>();

    private long busyAt = Machine.monotonicMillis();
    private int started;
    private boolean outOfTime;

    private AllocationAgent(Workspace workspace, PoolSite site) {
        this.workspace = workspace;
        slurm = site instanceof PoolSite.Slurm ? new Slurm(workspace.environment()) : null;
        clock = new AllocationClock(workspace, site);
    }

    /** {@code cutOff} is how long the directory may be out of reach, or 0 for ever. */
    public static void serve(Workspace workspace, String directoryName, int number, long cutOff) {
        if (cutOff > 0) {
            CutOff.after(cutOff, OsPaths.of(directoryName + "/pool/" + number));
        }
        SharedDirectory directory = new SharedDirectory(directoryName);
        Manifest manifest = SharedSetup.existing(directory);
        directory.requireOwn(manifest);
        Tags tags = PoolRun.tags(directory, manifest);
        Json order = tags.order(number);
        PoolRequest.Stay stay = PoolRequest.Stay.of(order.object("stay"));

        if (!tags.arrive(number)) {
            workspace.note("leaving, as the pool no longer needs this allocation");
            return;
        }
        SharedSetup setup = new SharedSetup(directory, manifest, SpecJson.spec(order.object("spec")));
        AllocationAgent agent = new AllocationAgent(workspace, Providers.site(order.object("site")));
        SharedJoin join;
        try {
            join = agent.admit(setup);
        } catch (UsageException e) {
            tags.note(
                    number,
                    Tags.Event.UNFIT,
                    "no task fits the allocation on " + Machine.host() + ": " + e.getMessage());
            tags.note(number, Tags.Event.FAILED, "could run no task");
            throw e;
        }
        int slots = slots(
                setup.spec(), join.admission().devices().size(), Cores.allowed().size());
        tags.note(number, Tags.Event.AGENT, Machine.host() + " " + Self.pid());
        tags.note(
                number,
                Tags.Event.UP,
                Integer.toString(stay.mostTasks() == PoolRequest.NO_LIMIT ? slots : stay.mostTasks()));
        agent.work(join, setup, stay);
        SharedJob job = new SharedJob(directory, manifest);
        job.refresh();
        Counts counts = job.outstanding();
        boolean workRemains = counts.of(TaskState.QUEUED) > 0;
        // One that could start none of the waiting tasks counts as dead, or it would be replaced for ever.
        if (agent.started > 0 || !workRemains) {
            tags.note(number, Tags.Event.DOWN, "");
        } else {
            tags.note(number, Tags.Event.FAILED, "started no task on " + Machine.host());
        }
        Slurm slurm = agent.slurm;
        if (slurm != null && agent.outOfTime && workRemains && agent.started > 0) {
            agent.requeue(slurm);
        }
        if (slurm != null && counts.unsettled() == 0) {
            PoolRun.stop(workspace, slurm, tags, true);
        }
    }

    /** How many tasks an agent runs at once, as far as that is known before any has run. */
    static int slots(JobSpec spec, int gpus, int cores) {
        int thousandths = spec.needs().thousandths();
        int parallel = spec.policy().parallel();
        if (thousandths == 0) {
            return parallel > 0 ? parallel : cores;
        }
        int fitting = Math.max(1, gpus * Needs.WHOLE / thousandths);
        return parallel > 0 ? Math.min(parallel, fitting) : fitting;
    }

    /** The milliseconds for which an agent stays without a task. A {@code fresh} one has started none. */
    static long patience(long linger, boolean fresh, Counts counts, long lease, Retries retries) {
        // A new agent needs a moment to read its GPUs, and a whole lease to tell whether other claims are dead.
        long warmUp = 5 * Units.SECOND + (counts.of(TaskState.RUNNING) > 0 ? lease : 0);
        long patience = Math.max(linger, fresh ? warmUp : Units.SECOND / 2);
        // Each agent waits out a retry delay from when it first sees it, so a successor would do no better.
        return retries.count() > 0 && counts.of(TaskState.QUEUED) > 0
                ? Math.max(patience, warmUp + retries.delayAfter(retries.count()))
                : patience;
    }

    @Override
    public void started(Job job, Task task) {
        started++;
    }

    @Override
    public void ended(Job job, Task task) {
        Attempt attempt = Objects.requireNonNull(task.latest());
        learn(task);
        if (task.state() != TaskState.SUCCEEDED) {
            notice("task " + task.id().index() + " is " + task.state().words() + ": "
                    + Objects.requireNonNull(attempt.ending()).outcome().describe());
        }
    }

    @Override
    public void notice(String message) {
        workspace.note(message);
    }

    private SharedJoin admit(SharedSetup setup) {
        JobSpec spec = setup.spec();
        if (!Files.isDirectory(OsPaths.of(spec.origin().runDirectory()))) {
            throw new UsageException("it has no " + spec.origin().runDirectory() + ", where the tasks run");
        }
        JobSpec inAllocation =
                spec.withTerms(spec.devices(), spec.needs(), spec.policy().with(Policy.Trait.IN_ALLOCATION));
        SharedJoin join = new SharedJoin(workspace, new SharedSetup(setup.directory(), setup.manifest(), inAllocation));
        if (join.admission().terms().policy().has(Policy.Trait.CPU_STANDS_IN)) {
            throw new UsageException(
                    "it has no GPU; " + (slurm == null ? "use machines that have one" : "add --gres=gpu:1 to --sbatch")
                            + ", or give -g 0");
        }
        TimeLimits limits = spec.policy().limits();
        clock.learn(limits.grace());
        clock.tenure().flatMap(known -> known.misfit(limits.timeout())).ifPresent(misfit -> {
            throw new UsageException(misfit);
        });
        return join;
    }

    /** With the submitter gone, nothing else would bring the job another allocation, so an outage is waited out. */
    private void requeue(Slurm cluster) {
        notice("requeueing this allocation, as work remains");
        while (true) {
            try {
                cluster.requeue().ifPresent(refusal -> notice("Slurm refuses: " + refusal));
                return;
            } catch (StorageException e) {
                Poll.pause(AllocationClock.ASKING_INTERVAL);
            }
        }
    }

    private void work(SharedJoin join, SharedSetup setup, PoolRequest.Stay stay) {
        if (clock.tenure().isPresent()) {
            new SharedJob(setup.directory(), setup.manifest()).visit(EnumSet.of(TaskState.SUCCEEDED), task -> {
                learn(task);
                return durations.size() < TASKS_TIMED;
            });
        }
        try (DirectoryRun run = join.start(stay.mostTasks(), stay.mostHandBacks())) {
            notice("working on " + join.admission().describe()
                    + clock.tenure()
                            .map(known -> " for " + Units.duration(known.warnAt()))
                            .orElse(""));
            Signals.on(signal -> run.interrupt(), "TERM", "INT");
            long timeout = setup.spec().policy().limits().timeout();
            run.execute(
                    this,
                    agent -> keepTime(agent, timeout),
                    agent -> mayLeave(agent, stay, run.counts(workspace), setup));
            outOfTime &= !run.isInterrupted();
        }
    }

    private void keepTime(Agent agent, long timeout) {
        Tenure tenure = clock.tenure().orElse(null);
        if (tenure == null) {
            return;
        }
        long elapsed = clock.elapsed();
        // A fresh allocation is the best chance that any task will get.
        long expected = timeout > 0
                ? timeout
                : durations.stream().mapToLong(Long::longValue).max().orElse(0);
        outOfTime |= elapsed >= tenure.warnAt()
                || (!tenure.fits(elapsed, expected) && (started > 0 || elapsed > tenure.length() / 4));
        if (outOfTime) {
            agent.setStarting(false);
        }
        clock.enforce(agent);
    }

    private boolean mayLeave(Agent agent, PoolRequest.Stay stay, Counts counts, SharedSetup setup) {
        long now = Machine.monotonicMillis();
        busyAt = agent.running() > 0 ? now : busyAt;
        long patience = patience(
                stay.linger(),
                started == 0,
                counts,
                setup.manifest().lease(),
                setup.spec().policy().retries());
        return agent.running() == 0 && (outOfTime || started >= stay.mostTasks() || now - busyAt >= patience);
    }

    private void learn(Task task) {
        if (task.state() == TaskState.SUCCEEDED && task.latest() != null) {
            durations.addLast(task.latest().elapsed(0));
            if (durations.size() > TASKS_TIMED) {
                durations.removeFirst();
            }
        }
    }
}

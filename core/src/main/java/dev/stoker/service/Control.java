package dev.stoker.service;

import dev.stoker.agent.Agent;
import dev.stoker.agent.Allocator;
import dev.stoker.model.Command;
import dev.stoker.model.Job;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Needs;
import dev.stoker.model.Origin;
import dev.stoker.model.Policy;
import dev.stoker.model.TaskState;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Machine;
import dev.stoker.os.Poll;
import dev.stoker.source.queue.Queue;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** What users ask of stored jobs. Each request is stored first; a wake-up only shortens the wait. */
public final class Control {
    private static final long WAIT_INTERVAL = 50;
    private static final long REVIVAL_INTERVAL = 2 * Units.SECOND;

    private final Workspace workspace;
    private final Queue queue;
    private final Inspector inspector;

    public Control(Workspace workspace) {
        this.workspace = workspace;
        queue = workspace.queue();
        inspector = new Inspector(workspace).settled();
    }

    /** Returns how many tasks it concerns. Running ones show as cancelled once their processes are gone. */
    public int cancel(Inspector.Target target) {
        long job = target.job().id();
        int count = change(job, () -> queue.transitions().cancel(target.scope()));
        BooleanSupplier nothingToEnd = () -> queue.tasks().running().stream()
                .noneMatch(attempt -> attempt.task().job() == job && attempt.stop() != null);
        BooleanSupplier done = () -> nothingToEnd.getAsBoolean() || workspace.isServed(job);
        if (!done.getAsBoolean()) {
            // Nobody else would send the signals.
            try (Allocator allocator = workspace.allocator();
                    Agent agent = workspace.agent(candidate -> candidate.id() == job, allocator, workspace::note)) {
                agent.setStarting(false);
                agent.runUntil(() -> {}, done);
            }
            workspace.locks().unlock(job);
        }
        Notifier.runDue(workspace);
        return count;
    }

    public int hold(Inspector.Target target) {
        return change(target.job().id(), () -> queue.transitions().hold(target.scope()));
    }

    public int unhold(Inspector.Target target) {
        int count = change(target.job().id(), () -> queue.transitions().unhold(target.scope()));
        if (count > 0 && !target.job().foreground()) {
            new AgentControl(workspace).summon();
        }
        return count;
    }

    public void setPriority(Job job, int priority) {
        queue.request(() -> {
            queue.jobs().setPriority(job.id(), priority);
            return true;
        });
    }

    /**
     * Queues what did not succeed, under new terms if {@code amend} changes them, and returns how many tasks that is.
     * A job whose {@code run} has gone passes to the background agent.
     */
    public int retry(Inspector.Target target, UnaryOperator<Terms> amend, boolean resnapshot) {
        Job job = target.job();
        queue.transitions().failedParent(job.id()).ifPresent(parent -> {
            throw new UsageException(
                    "job " + job.id() + " comes after job " + parent + ", which did not succeed; retry that one first");
        });
        JobSpec spec = amended(job, amend, resnapshot);
        int count = change(job.id(), () -> {
            Job current = queue.jobs().get(job.id());
            boolean staysWithRun = current.foreground() && !current.isFinished() && workspace.isServed(job.id());
            queue.jobs().amend(job.id(), spec, staysWithRun);
            if (!staysWithRun) {
                queue.jobs().endStream(job.id());
            }
            return queue.transitions().retry(target.scope());
        });
        Job now = queue.jobs().get(job.id());
        if (!now.isFinished() && !now.foreground()) {
            new AgentControl(workspace).summon();
        }
        return count;
    }

    /** Blocks until the target has ended or nothing can end it, and returns how its job then stands. */
    public Inspector.JobStatus await(Inspector.Target target) {
        long revivedAt = Long.MIN_VALUE;
        boolean warned = false;
        while (true) {
            Inspector.JobStatus status = inspector.status(target.job().id());
            Integer index = target.index();
            if (index == null
                    ? status.job().isFinished()
                    : inspector.task(status.job(), index).state().isSettled()) {
                return status;
            }
            if (status.unattended()
                    && status.job().foreground()
                    && status.counts().of(TaskState.RUNNING) == 0) {
                // It may have ended between the two looks.
                return inspector.status(target.job().id());
            }
            if (status.unattended()) {
                workspace.settle();
            }
            long now = Machine.monotonicMillis();
            if (status.unattended() && !status.job().foreground() && now >= revivedAt + REVIVAL_INTERVAL) {
                revivedAt = now;
                if (!new AgentControl(workspace).revive() && !warned) {
                    warned = true;
                    workspace.note("the agent was stopped; queued tasks wait for `stoker agent start`");
                }
            }
            Poll.pause(WAIT_INTERVAL);
        }
    }

    private int change(long job, Supplier<Integer> step) {
        return queue.request(() -> {
            int count = step.get();
            queue.transitions().conclude(job, System.currentTimeMillis());
            return count;
        });
    }

    private JobSpec amended(Job job, UnaryOperator<Terms> amend, boolean resnapshot) {
        JobSpec spec = job.spec();
        Terms before = new Terms(spec.devices(), spec.needs(), spec.policy());
        Terms asked = amend.apply(before);
        if (spec.policy().has(Policy.Trait.CPU_STANDS_IN)
                && (!asked.devices().isAny() || asked.needs().deviceCount() > 0)) {
            Needs needs = asked.needs().deviceCount() > 0
                    ? asked.needs()
                    : asked.needs().withThousandths(Needs.WHOLE);
            asked = new Terms(asked.devices(), needs, asked.policy().without(Policy.Trait.CPU_STANDS_IN));
        }
        boolean staysWithRun = job.foreground() && workspace.isServed(job.id());
        AgentSettings agent = staysWithRun ? AgentSettings.DEFAULT : AgentSettings.stored(queue);
        // The mask that counts is the submitter's, which the job's devices already reflect.
        Terms terms = Admission.of(workspace, asked, agent, Map.of()).terms();
        spec = spec.withTerms(terms.devices(), terms.needs(), terms.policy());
        if (resnapshot) {
            Origin old = spec.origin();
            Optional<Command> first = job.tasks() == 0
                    ? Optional.empty()
                    : Optional.of(inspector.task(job, 0).command());
            spec = spec.withOrigin(Snapshots.freeze(
                    workspace, Origins.of(old.directory(), old.umask(), first, workspace.environment())));
            workspace.note("the job runs in a new snapshot: " + spec.origin().runDirectory());
        }
        return spec;
    }
}

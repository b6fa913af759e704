package dev.stoker.service;

import dev.stoker.model.Attempt;
import dev.stoker.model.Command;
import dev.stoker.model.Job;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Needs;
import dev.stoker.model.Origin;
import dev.stoker.model.Policy;
import dev.stoker.model.StokerException;
import dev.stoker.model.StopReason;
import dev.stoker.model.TaskState;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Machine;
import dev.stoker.os.Poll;
import dev.stoker.source.queue.Queue;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** What users ask of stored jobs. Each request is stored first; a wake-up only shortens the wait. */
public final class Control {

    private final Workspace workspace;
    private final Queue queue;
    private final QueueKind kind;
    private final Inspector inspector;

    public Control(Workspace workspace) {
        this.workspace = workspace;
        queue = workspace.queue();
        kind = workspace.kind();
        inspector = new Inspector(workspace).settled();
    }

    /** Returns how many tasks it concerns. Running ones show as cancelled once their processes are gone. */
    public int cancel(Inspector.Target target) {
        if (target.job().isShared()) {
            int count = new SharedJobs().of(target.job().directory()).cancel(target.index());
            if (target.index() == null) {
                new Allocations(workspace, target.job()).cancel();
            }
            return count;
        }
        long job = target.job().id();
        int count = Ballast.spendOn(
                workspace.home(),
                () -> change(job, () -> {
                    int cancelled = queue.transitions().cancel(target.scope());
                    // The user's word replaces the proof that a silent agent's tasks are dead.
                    kind.abandonSilent(target::includes);
                    return cancelled;
                }));
        kind.endUnattended(target.job());
        Notifier.runDue(workspace);
        return count;
    }

    public int hold(Inspector.Target target) {
        Inspector.inQueue(target.job(), "hold");
        return change(target.job().id(), () -> queue.transitions().hold(target.scope()));
    }

    public int unhold(Inspector.Target target) {
        Inspector.inQueue(target.job(), "unhold");
        int count = change(target.job().id(), () -> queue.transitions().unhold(target.scope()));
        if (count > 0 && !target.job().foreground()) {
            kind.summon(target.job());
        }
        return count;
    }

    public void setPriority(Job job, int priority) {
        Inspector.inQueue(job, "a priority");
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
        if (target.job().isShared()) {
            return retryShared(target, resnapshot || !amend.apply(Terms.DEFAULT).equals(Terms.DEFAULT));
        }
        // An earlier target of the same command may have changed the job.
        Job job = queue.jobs().get(target.job().id());
        queue.transitions().failedParent(job.id()).ifPresent(parent -> {
            throw new UsageException(
                    "job " + job.id() + " comes after job " + parent + ", which did not succeed; retry that one first");
        });
        JobSpec spec = amended(job, amend, resnapshot);
        awaitCancelled(target);
        int count = change(job.id(), () -> {
            Job current = queue.jobs().get(job.id());
            boolean staysWithRun = current.foreground() && !current.isFinished() && workspace.isServed(job.id());
            queue.jobs().amend(job.id(), spec, staysWithRun);
            if (!staysWithRun && !kind.isFollowed(job)) {
                queue.jobs().endStream(job.id());
            }
            int queued = queue.jobs().counts(job.id()).of(TaskState.QUEUED);
            kind.abandonSilent(target::includes);
            return queue.jobs().counts(job.id()).of(TaskState.QUEUED)
                    - queued
                    + queue.transitions().retry(target.scope());
        });
        Job now = queue.jobs().get(job.id());
        if (!now.isFinished() && !now.foreground()) {
            kind.summon(now);
        }
        return count;
    }

    /** Blocks until the target has ended or nothing can end it, and returns how its job then stands. */
    public Inspector.JobStatus await(Inspector.Target target) {
        long revivedAt = Long.MIN_VALUE;
        boolean warned = false;
        while (true) {
            Inspector.JobStatus status = inspector.patiently(() -> inspector.status(target.job()));
            if (inspector.patiently(() -> inspector.hasEnded(target, status))) {
                return status;
            }
            if (status.unattended()
                    && status.job().foreground()
                    && !status.job().isShared()
                    && status.counts().of(TaskState.RUNNING) == 0) {
                // It may have ended between the two looks.
                return inspector.status(target.job());
            }
            if (status.unattended()) {
                inspector.patiently(inspector::settled);
            }
            long now = Machine.monotonicMillis();
            if (status.unattended() && !status.job().foreground() && now >= revivedAt + QueueKind.REVIVAL_INTERVAL) {
                revivedAt = now;
                Optional<String> obstacle = kind.revive();
                if (obstacle.isPresent() && !warned) {
                    warned = true;
                    workspace.note(obstacle.get());
                }
            }
            if (status.unattended() && status.job().isShared() && !warned) {
                warned = true;
                workspace.note(inspector.whyWaiting(status));
            }
            Poll.pause(status.job().isShared() ? Units.SECOND : kind.pace());
        }
    }

    /** A task that is being cancelled still shows as running, and a retry would pass it over. */
    private void awaitCancelled(Inspector.Target target) {
        Predicate<Attempt> cancelled = attempt -> attempt.stop() == StopReason.CANCELLED && target.includes(attempt);
        BooleanSupplier ending = () -> queue.tasks().running().stream().anyMatch(cancelled);
        if (ending.getAsBoolean()) {
            workspace.note(target + ": waiting for cancelled tasks to end");
        }
        while (ending.getAsBoolean()) {
            if (!kind.endUnattended(target.job())) {
                throw new StokerException("nothing is retried, because the queue cannot be written");
            }
            // What is silent now is out of this machine's reach, or its agent is frozen.
            if (kind.silent().stream().anyMatch(cancelled)) {
                queue.request(() -> workspace.lab().abandonSilent(cancelled));
            }
            Poll.pause(kind.pace());
        }
    }

    private int retryShared(Inspector.Target target, boolean changesTerms) {
        if (changesTerms) {
            throw new UsageException(
                    "in a shared directory each machine has its own needs and limits; give them to `stoker run --shared`");
        }
        int count = new SharedJobs().of(target.job().directory()).retry(target.index());
        Inspector.JobStatus status = inspector.status(target.job());
        if (status.unattended()) {
            workspace.note(inspector.whyWaiting(status));
        }
        return count;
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
        // A drop-in's terminal is gone by the time its job is retried.
        Terms before = new Terms(spec.devices(), spec.needs(), spec.policy().without(Policy.Trait.SHARES_OUTPUT));
        Terms asked = amend.apply(before);
        if (spec.policy().has(Policy.Trait.CPU_STANDS_IN)
                && (!asked.devices().isAny() || asked.needs().deviceCount() > 0)) {
            Needs needs = asked.needs().deviceCount() > 0
                    ? asked.needs()
                    : asked.needs().withThousandths(Needs.WHOLE);
            asked = new Terms(asked.devices(), needs, asked.policy().without(Policy.Trait.CPU_STANDS_IN));
        }
        boolean staysWithRun = job.foreground() && workspace.isServed(job.id());
        AgentSettings agent = staysWithRun ? AgentSettings.DEFAULT : AgentSettings.stored(workspace.localQueue());
        // The mask that counts is the submitter's, which the job's devices already reflect.
        Terms terms = Admission.forQueue(workspace, asked, agent, Map.of()).terms();
        spec = terms.applyTo(spec);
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

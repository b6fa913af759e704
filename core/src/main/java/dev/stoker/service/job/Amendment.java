package dev.stoker.service.job;

import dev.stoker.model.Command;
import dev.stoker.model.Job;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Needs;
import dev.stoker.model.Origin;
import dev.stoker.model.Policy;
import dev.stoker.model.RunSettings;
import dev.stoker.service.admission.Admission;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.snapshot.OriginReader;
import dev.stoker.service.snapshot.Snapshots;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** The changes that {@code stoker retry} makes to a stored job's spec. */
final class Amendment {
    private Amendment() {}

    /** Refuses new terms that cannot be met. */
    static JobSpec of(Workspace workspace, Job job, UnaryOperator<RunSettings> amend) {
        JobSpec spec = job.spec();
        // A drop-in's terminal is gone by the time its job is retried.
        RunSettings before =
                new RunSettings(spec.devices(), spec.needs(), spec.policy().without(Policy.Trait.SHARES_OUTPUT));
        RunSettings asked = amend.apply(before);
        if (spec.policy().has(Policy.Trait.CPU_STANDS_IN)
                && (!asked.devices().isAny() || asked.needs().deviceCount() > 0)) {
            Needs needs = asked.needs().deviceCount() > 0
                    ? asked.needs()
                    : asked.needs().withThousandths(Needs.WHOLE);
            asked = new RunSettings(asked.devices(), needs, asked.policy().without(Policy.Trait.CPU_STANDS_IN));
        }
        boolean staysWithRun = job.foreground() && workspace.isServed(job.id());
        AgentSettings agent = staysWithRun ? AgentSettings.DEFAULT : AgentSettings.stored(workspace.localQueue());
        // No environment: the submitter's CUDA_VISIBLE_DEVICES is already in the job's devices.
        RunSettings terms =
                Admission.forQueue(workspace, asked, agent, Map.of()).terms();
        return terms.applyTo(spec);
    }

    static JobSpec inNewSnapshot(Workspace workspace, Job job, JobSpec spec) {
        Origin old = spec.origin();
        Optional<Command> first = job.tasks() == 0
                ? Optional.empty()
                : Optional.of(workspace.queue().tasks().get(job, 0).command());
        return spec.withOrigin(Snapshots.freeze(
                workspace,
                OriginReader.of(old.directory(), old.umask(), first, workspace.environment())
                        .under(old.conditions())));
    }
}

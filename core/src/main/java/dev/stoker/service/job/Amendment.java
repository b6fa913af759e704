package dev.stoker.service.job;

import dev.stoker.model.Command;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Needs;
import dev.stoker.model.Origin;
import dev.stoker.model.Policy;
import dev.stoker.model.RunSettings;
import dev.stoker.model.Setting;
import dev.stoker.model.SettingValues;
import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import dev.stoker.service.admission.Admission;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.snapshot.OriginReader;
import dev.stoker.service.snapshot.Snapshots;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The changes that {@code set} or {@code retry} is to make to a stored job: new values, and settings to take back. */
public record Amendment(SettingValues given, List<Setting<?>> unset) {
    public static final Amendment NONE = new Amendment(SettingValues.NONE, List.of());

    /** What can be changed. */
    public static List<Setting<?>> settings() {
        return Stream.concat(JobSettings.changeable().stream(), Stream.of(JobSettings.PRIORITY))
                .toList();
    }

    /** {@code unset} has the names of flags, with or without their dashes. */
    public static Amendment of(SettingValues given, List<String> unset) {
        List<Setting<?>> settings =
                unset.stream().<Setting<?>>map(Amendment::named).toList();
        settings.stream().filter(given::has).findFirst().ifPresent(both -> {
            throw new UsageException(both + " is both given and unset; leave out one of the two");
        });
        return new Amendment(given, settings);
    }

    public boolean isEmpty() {
        return equals(NONE);
    }

    public RunSettings applyTo(RunSettings terms) {
        return withoutUnset(terms).with(given);
    }

    public int priority(Job job) {
        return given.has(JobSettings.PRIORITY) || unset.contains(JobSettings.PRIORITY)
                ? given.get(JobSettings.PRIORITY)
                : job.priority();
    }

    /** Refuses new terms that cannot be met. */
    RunSettings terms(Workspace workspace, Job job) {
        RunSettings asked = applyTo(termsOf(job.spec()));
        if (asked.policy().has(Policy.Trait.CPU_STANDS_IN)
                && (!asked.devices().isAny() || asked.needs().deviceCount() > 0)) {
            Needs needs = asked.needs().deviceCount() > 0
                    ? asked.needs()
                    : asked.needs().withThousandths(Needs.WHOLE);
            asked = new RunSettings(asked.devices(), needs, asked.policy().without(Policy.Trait.CPU_STANDS_IN));
        }
        boolean staysWithRun = job.foreground() && workspace.isServed(job.id());
        AgentSettings agent = staysWithRun ? AgentSettings.DEFAULT : AgentSettings.stored(workspace.localQueue());
        // No environment: the submitter's CUDA_VISIBLE_DEVICES is already in the job's devices.
        return Admission.forQueue(workspace, asked, agent, Map.of()).terms();
    }

    static RunSettings termsOf(JobSpec spec) {
        return new RunSettings(spec.devices(), spec.needs(), spec.policy());
    }

    static Origin newSnapshot(Workspace workspace, Job job) {
        Origin old = job.spec().origin();
        Optional<Command> first = job.tasks() == 0
                ? Optional.empty()
                : Optional.of(workspace.queue().tasks().get(job, 0).command());
        return Snapshots.freeze(
                workspace,
                OriginReader.of(old.directory(), old.umask(), first, workspace.environment())
                        .under(old.conditions()));
    }

    private RunSettings withoutUnset(RunSettings terms) {
        SettingValues values = terms.needs().settings().with(terms.policy().settings());
        if (unset.contains(JobSettings.FAST) && terms.policy().has(JobSettings.FAST)) {
            values = values.without(JobSettings.WARM).without(JobSettings.MPS);
            values = terms.needs().learnsVram() ? values.without(JobSettings.VRAM) : values;
        }
        for (Setting<?> setting : unset) {
            values = values.without(setting);
        }
        return new RunSettings(
                unset.stream().anyMatch(JobSettings.devices()::contains) ? DeviceChoice.ANY : terms.devices(),
                Needs.of(values),
                new Policy(values, terms.policy().traits()));
    }

    private static Setting<?> named(String name) {
        String bare = name.replaceFirst("^-+", "");
        return settings().stream()
                .filter(setting -> setting.field().equals(bare.replace('-', '_'))
                        || setting.letter().equals("-" + bare))
                .findFirst()
                .orElseThrow(() -> new UsageException("--unset " + Shell.quote(name) + " is no setting; choose from "
                        + settings().stream()
                                .map(setting -> setting.flag().substring(2))
                                .collect(Collectors.joining(", "))));
    }
}

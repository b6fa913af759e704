package dev.stoker.agent;

import dev.stoker.container.Image;
import dev.stoker.model.Command;
import dev.stoker.model.Conditions;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.JobSpec;
import dev.stoker.model.StorageException;
import dev.stoker.os.Marks;
import dev.stoker.os.Rlimit;
import dev.stoker.process.Bash;
import dev.stoker.process.Keeper;
import dev.stoker.process.Launcher;
import dev.stoker.process.TaskConditions;
import dev.stoker.process.TaskProcesses;
import dev.stoker.warm.WarmLauncher;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The launcher of each job that an agent serves. */
final class Launchers {
    private final Path directory;
    private final AgentListener listener;
    private final Set<Long> begun = new HashSet<>();
    private boolean marksChecked;
    private final Map<Long, Launcher> byJob = new HashMap<>();

    Launchers(Path directory, AgentListener listener) {
        this.directory = directory;
        this.listener = listener;
    }

    /** How one job's commands become what its keepers run. */
    record JobLauncher(Launcher launcher, String setup) {
        Keeper.Order order(Command command, Map<String, String> environment, Launcher.Place place) {
            List<String> arguments = Bash.arguments(setup, launcher.prepare(command, environment), environment);
            return launcher.order(arguments, environment, place);
        }
    }

    /** {@code spec} is the job's when the task was claimed. */
    JobLauncher of(ServedJob served, JobSpec spec) {
        Job job = served.job();
        if (begun.add(job.id())) {
            warn(job);
        }
        if (Image.isIn(spec.policy())) {
            return new JobLauncher(
                    served.image().launcher(spec.origin()), spec.policy().get(JobSettings.SETUP));
        }
        boolean gains = job.spec().policy().has(JobSettings.WARM)
                && WarmLauncher.obstacle(job).isEmpty();
        return new JobLauncher(
                gains ? byJob.computeIfAbsent(job.id(), _ -> warm()) : Launcher.COLD,
                job.spec().policy().get(JobSettings.SETUP));
    }

    /** Passes on what the launchers have to say, and closes those of jobs that are no longer served. */
    void keepFor(Collection<ServedJob> served) {
        if (begun.size() > served.size()) {
            begun.retainAll(served.stream().map(each -> each.job().id()).collect(Collectors.toSet()));
        }
        byJob.entrySet().removeIf(entry -> {
            entry.getValue().notices().forEach(listener::notice);
            boolean over = served.stream().noneMatch(each -> each.job().id() == entry.getKey());
            if (over) {
                entry.getValue().close();
            }
            return over;
        });
    }

    /** The submitter has heard this too, unless the agent is a later one or on another machine. */
    private void warn(Job job) {
        if (!marksChecked && !Marks.fitIn(Rlimit.own(Rlimit.FILE_LOCKS).hard())) {
            listener.notice("warning: " + TaskProcesses.WITHOUT_MARKS);
        }
        marksChecked = true;
        Conditions wanted = job.spec().origin().conditions();
        List<String> lacks = wanted.isKnown() ? TaskConditions.shortfalls(wanted, TaskConditions.own()) : List.of();
        if (!lacks.isEmpty()) {
            listener.notice("warning: this agent can give the tasks of job " + job.reference() + " only "
                    + String.join(", ", lacks));
        }
    }

    private Launcher warm() {
        try {
            return new WarmLauncher(directory);
        } catch (StorageException e) {
            listener.notice("--warm: tasks start cold: " + e.getMessage());
            return Launcher.COLD;
        }
    }
}

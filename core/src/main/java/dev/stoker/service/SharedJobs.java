package dev.stoker.service;

import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.TaskState;
import dev.stoker.source.directory.SharedDirectory;
import dev.stoker.source.directory.SharedJob;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The jobs in shared directories that one command looks at. What has been read of each is kept for the next look. */
public final class SharedJobs {
    private static final int TASKS_TIMED = 32;

    private final Map<String, SharedJob> opened = new HashMap<>();

    /** An agent that is alive, or that died without leaving. {@code age} is that of its heartbeat, in milliseconds. */
    public record Machine(String host, int pid, boolean alive, long age, List<Integer> tasks) {}

    /** {@code timeLeft} is in milliseconds, and null while nothing runs or nothing has succeeded. */
    public record Machines(List<Machine> all, @Nullable Long timeLeft) {}

    SharedJobs() {}

    Optional<Job> find(String directory) {
        SharedDirectory shared = new SharedDirectory(directory);
        return directory.isEmpty()
                ? Optional.empty()
                : shared.manifest().map(manifest -> {
                    // The directory may have been removed and used again.
                    opened.computeIfPresent(
                            shared.name(), (_, old) -> old.job(false).createdAt() == manifest.createdAt() ? old : null);
                    return of(shared.name()).job(false);
                });
    }

    SharedJob of(String directory) {
        return opened.computeIfAbsent(directory, name -> {
            SharedDirectory shared = new SharedDirectory(name);
            return new SharedJob(shared, SharedSetup.existing(shared));
        });
    }

    Inspector.JobStatus status(String directory) {
        SharedJob job = of(directory);
        Counts counts = job.refresh();
        boolean finished = counts.unsettled() == 0;
        return new Inspector.JobStatus(
                job.job(finished), counts, !finished && job.agents().stream().noneMatch(SharedJob.Agent::alive));
    }

    Machines machines(Inspector.JobStatus status) {
        SharedJob job = of(status.job().directory());
        List<Machine> machines = job.agents().stream()
                .filter(agent -> !status.job().isFinished())
                .map(agent -> new Machine(
                        agent.heartbeat().host(),
                        agent.heartbeat().pid(),
                        agent.alive(),
                        agent.heartbeat().age(),
                        agent.tasks()))
                .toList();
        int running = machines.stream()
                .filter(Machine::alive)
                .mapToInt(machine -> machine.tasks.size())
                .sum();
        List<Long> times = new ArrayList<>();
        if (running > 0) {
            job.visit(
                    EnumSet.of(TaskState.SUCCEEDED),
                    task -> times.addAll(Stream.ofNullable(task.latest())
                                    .map(attempt -> attempt.elapsed(0))
                                    .toList())
                            && times.size() < TASKS_TIMED);
        }
        if (times.isEmpty()) {
            return new Machines(machines, null);
        }
        long mean = times.stream().mapToLong(Long::longValue).sum() / times.size();
        // The running tasks are half done, on average.
        return new Machines(machines, mean * (2L * status.counts().unsettled() - running) / (2L * running));
    }
}

package dev.stoker.service.job;

import dev.stoker.model.Job;
import dev.stoker.model.UsageException;
import dev.stoker.os.OsPaths;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The queue's jobs together with those of the shared directories that the user has named. */
public final class Overview {
    private final Inspector inspector;
    private final List<String> directories;

    public Overview(Inspector inspector, List<String> directories) {
        this.inspector = inspector;
        this.directories = directories;
    }

    /** Refuses a directory that holds no job. One that is removed later is just left out. */
    public Overview checked() {
        for (String directory : directories) {
            if (directory.isEmpty()) {
                throw new UsageException("--shared is empty; give it a directory");
            }
            // The slash keeps a job of that name from being meant.
            inspector.job(directory.contains("/") ? directory : directory + "/");
        }
        return this;
    }

    /** The latest jobs and every unfinished one, oldest first, and then the directories'. */
    public List<JobStatus> jobs(int latest) {
        return Stream.concat(inspector.inQueue(latest).stream(), shared()).toList();
    }

    /** The latest that the filter accepts. With {@code before} above 0, only jobs of the queue with a lower id. */
    public List<JobStatus> jobs(JobFilter filter, long before, int latest) {
        if (filter.isNone()) {
            return before == 0 ? jobs(latest) : inspector.jobsBefore(before, latest);
        }
        List<JobStatus> queued = inspector.accepted(filter, before == 0 ? Long.MAX_VALUE : before, latest);
        return before != 0
                ? queued
                : Stream.concat(queued.stream(), shared().filter(status -> filter.accepts(status.job())))
                        .toList();
    }

    public List<Job> sharedJobs() {
        return shared().map(JobStatus::job).toList();
    }

    /** Each directory once, whether a pool made it or the user named it. */
    private Stream<JobStatus> shared() {
        Map<Path, JobStatus> jobs = new LinkedHashMap<>();
        inspector.ofPools().forEach(status -> jobs.put(place(status.job()), status));
        for (String directory : directories) {
            inspector
                    .findDirectory(directory)
                    .ifPresent(found -> jobs.computeIfAbsent(place(found.job()), _ -> found.status()));
        }
        return jobs.values().stream();
    }

    private static Path place(Job job) {
        return OsPaths.of(job.directory()).normalize();
    }
}

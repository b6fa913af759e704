package dev.stoker.service;

import dev.stoker.model.Job;
import dev.stoker.model.TaskState;
import dev.stoker.model.UsageException;
import dev.stoker.os.OsPaths;
import dev.stoker.source.directory.SharedDirectory;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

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
        directories.forEach(this::job);
        return this;
    }

    /** The latest jobs and every unfinished one, oldest first, and then the directories'. */
    public List<Inspector.JobStatus> jobs(int latest) {
        Map<String, Inspector.JobStatus> jobs = new LinkedHashMap<>();
        inspector
                .jobs(latest, EnumSet.allOf(TaskState.class))
                .forEach(status -> jobs.put(identity(status.job()), status));
        for (String directory : directories) {
            if (new SharedDirectory(directory).manifest().isPresent()) {
                Job job = job(directory);
                jobs.computeIfAbsent(identity(job), identity -> inspector.status(job));
            }
        }
        return List.copyOf(jobs.values());
    }

    public List<Job> sharedJobs() {
        return jobs(0).stream()
                .map(Inspector.JobStatus::job)
                .filter(Job::isShared)
                .toList();
    }

    /** The slash keeps a job of that name from being meant. */
    private Job job(String directory) {
        if (directory.isEmpty()) {
            throw new UsageException("--shared is empty; give it a directory");
        }
        return inspector.job(directory.contains("/") ? directory : directory + "/");
    }

    private static String identity(Job job) {
        return job.isShared()
                ? OsPaths.text(OsPaths.of(job.directory()).toAbsolutePath().normalize())
                : job.reference();
    }
}

package dev.stoker.service;

import dev.stoker.model.Job;
import dev.stoker.model.TaskState;
import dev.stoker.os.OsPaths;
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

    /** The latest jobs and every unfinished one, oldest first, and then the directories'. */
    public List<Inspector.JobStatus> jobs(int latest) {
        Map<String, Inspector.JobStatus> jobs = new LinkedHashMap<>();
        inspector
                .jobs(latest, EnumSet.allOf(TaskState.class))
                .forEach(status -> jobs.put(identity(status.job()), status));
        for (String directory : directories) {
            // The slash keeps a job of that name from being meant.
            Job job = inspector.job(directory.contains("/") ? directory : directory + "/");
            jobs.computeIfAbsent(identity(job), identity -> inspector.status(job));
        }
        return List.copyOf(jobs.values());
    }

    public List<Job> sharedJobs() {
        return jobs(0).stream()
                .map(Inspector.JobStatus::job)
                .filter(Job::isShared)
                .toList();
    }

    private static String identity(Job job) {
        return job.isShared()
                ? OsPaths.text(OsPaths.of(job.directory()).toAbsolutePath().normalize())
                : job.reference();
    }
}

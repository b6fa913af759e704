package dev.stoker.model;

import java.util.Map;
import java.util.Set;

/**
 * What users have paused.
 *
 * @param jobs those that start nothing, and whose running tasks are to be paused
 * @param attempts whether each is to be paused, by id, whatever holds for its job
 */
public record PauseRequests(Set<Long> jobs, Map<Long, Boolean> attempts) {
    public static final PauseRequests NONE = new PauseRequests(Set.of(), Map.of());

    public boolean cover(Attempt attempt) {
        return attempts.getOrDefault(attempt.id(), jobs.contains(attempt.task().job()));
    }

    /** Why a job that is paused as a whole starts nothing. */
    public static String describe(Job job) {
        return "the job is paused; `stoker unpause " + Shell.quote(job.reference()) + "` lets it go on";
    }
}

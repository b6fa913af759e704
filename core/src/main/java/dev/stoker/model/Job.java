package dev.stoker.model;

/**
 * A stored job.
 *
 * @param tasks how many it has so far
 * @param streaming whether more may come
 * @param foreground whether it belongs to a {@code run} and not to the background agent
 * @param finishedAt 0 while it goes on
 * @param learnedVram the most memory that one of its tasks is known to need on a device, or 0
 */
public record Job(
        long id,
        JobSpec spec,
        int priority,
        int tasks,
        boolean streaming,
        boolean foreground,
        long createdAt,
        long finishedAt,
        long learnedVram) {
    public boolean isFinished() {
        return finishedAt != 0;
    }

    public TaskId task(int index) {
        return new TaskId(id, index);
    }
}

package dev.stoker.model;

/**
 * A stored job.
 *
 * @param tasks how many it has so far
 * @param streaming whether more may come
 * @param foreground whether it belongs to a {@code run} and not to the background agent
 * @param finishedAt 0 while it goes on, and -1 if the time is unknown
 * @param directory the shared directory that holds it, or empty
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
        long learnedVram,
        String directory) {
    /** The job of a shared directory, which has the id 0 on every machine. */
    public static Job shared(String directory, JobSpec spec, int tasks, long createdAt, boolean finished) {
        return new Job(0, spec, 0, tasks, false, true, createdAt, finished ? -1 : 0, 0, directory);
    }

    public boolean isShared() {
        return !directory.isEmpty();
    }

    /** What users call it: its id, or its directory. */
    public String reference() {
        return isShared() ? Text.printable(directory) : Long.toString(id);
    }

    public boolean isFinished() {
        return finishedAt != 0;
    }

    public TaskId task(int index) {
        return new TaskId(id, index, directory);
    }

    public Job with(Policy.Trait trait) {
        return new Job(
                id,
                spec.withTerms(spec.devices(), spec.needs(), spec.policy().with(trait)),
                priority,
                tasks,
                streaming,
                foreground,
                createdAt,
                finishedAt,
                learnedVram,
                directory);
    }
}

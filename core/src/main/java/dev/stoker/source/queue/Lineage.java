package dev.stoker.source.queue;

import dev.stoker.model.Inputs;
import dev.stoker.model.Job;
import dev.stoker.model.Text;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Which jobs repeat or follow which. */
public final class Lineage {
    /** A row of {@code inputs}, so that it goes when its job does. It holds the original's id in decimal. */
    private static final String ORIGINAL = "RERUN_OF";

    private static final int JOBS_SEARCHED = 200;
    private static final int MOST_PRECEDENTS = 3;

    private final Database database;

    public Lineage(Queue queue) {
        database = queue.database();
    }

    /** See {@link JobStore.Draft#digest}. */
    public String digest(long job) {
        return database.one("SELECT digest FROM jobs WHERE id = ?", row -> row.getString(1), job)
                .orElse("");
    }

    /** The job of which this one is a rerun. It may have been removed. */
    public Optional<Long> original(long job) {
        return database.one(
                "SELECT block FROM inputs WHERE job = ? AND kind = ?",
                row -> Long.valueOf(Text.decode(row.getBytes(1))),
                job,
                ORIGINAL);
    }

    /** Gives a new job the lines and rows of its original. Call it inside the transaction that creates the job. */
    public void copyInputs(long original, long job) {
        for (Inputs.Kind kind : Inputs.Kind.values()) {
            database.update(
                    "INSERT INTO inputs SELECT ?, kind, first, block FROM inputs WHERE job = ? AND kind = ?",
                    job,
                    original,
                    kind.name());
        }
    }

    public void setOriginal(long job, long original) {
        database.update("INSERT INTO inputs VALUES (?, ?, 0, ?)", job, ORIGINAL, Text.encode(Long.toString(original)));
    }

    /** A few earlier jobs with the same tasks in the same directory, newest first. The search is bounded, for long queues. */
    public List<Long> precedents(Job job) {
        List<Long> recent = database.list(
                "SELECT id FROM jobs WHERE id < ?1 AND id >= ?2 AND directory = ?3 AND finished_at <> 0 AND digest NOT IN ('', 'grown')"
                        + " AND digest = (SELECT digest FROM jobs WHERE id = ?1) ORDER BY id DESC LIMIT ?4",
                row -> row.getLong(1),
                job.id(),
                job.id() - JOBS_SEARCHED,
                Text.encode(job.spec().origin().directory()),
                MOST_PRECEDENTS);
        return Stream.concat(recent.stream(), original(job.id()).stream())
                .distinct()
                .toList();
    }
}

package dev.stoker.source.queue;

import dev.stoker.model.Attempt;
import dev.stoker.model.Curve;
import dev.stoker.model.Inputs;
import dev.stoker.model.Job;
import dev.stoker.model.PauseRequests;
import dev.stoker.model.Score;
import dev.stoker.model.StopReason;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.Work;
import dev.stoker.os.Disk;
import dev.stoker.os.OsPaths;
import dev.stoker.source.Source;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** What an agent does alike on both kinds of queue. */
public abstract class QueueSource implements Source {
    private static final int LOGS_PER_FOLDER = 1000;

    public final Queue queue;

    private final Database database;
    private final Map<Long, JobInputs> inputs = new HashMap<>();
    private long revision = -1;

    /** With the time of submission, since a database that is made anew gives the same id to another job. */
    private record JobInputs(long createdAt, Inputs inputs) {}

    public QueueSource(Queue queue) {
        this.queue = queue;
        database = queue.database();
    }

    public static Candidate candidate(ResultSet row) throws SQLException {
        return new Candidate(row.getInt(1), row.getInt(2), row.getBoolean(3));
    }

    @Override
    public boolean hasChanged() {
        return revision != storedRevision();
    }

    @Override
    public Work.Point point(Job job, int index) {
        JobInputs known = inputs.compute(
                job.id(),
                (id, old) -> old != null && old.createdAt == job.createdAt()
                        ? old
                        : new JobInputs(job.createdAt(), queue.jobs().inputs(id)));
        return job.spec().work().point(index, known.inputs);
    }

    @Override
    public Map<String, String> environment(Job job) {
        return queue.jobs().environment(job.id());
    }

    @Override
    public String log(TaskId task, int number) {
        Path folder = queue.layout().logs().resolve(task.job() + "/" + task.index() / LOGS_PER_FOLDER);
        String stem = task.index() + "." + number;
        String name = stem + ".log";
        // A queue that was replaced or restored uses ids again, and the logs of its forerunner are still here.
        for (int copy = 2; Files.exists(folder.resolve(name)); copy++) {
            name = stem + "-" + copy + ".log";
        }
        return OsPaths.text(Disk.privateDirectory(folder)) + "/" + name;
    }

    @Override
    public boolean hasSpace() {
        return Disk.freeBytes(Objects.requireNonNull(queue.layout().logs().getParent())) >= LEAST_SPACE;
    }

    @Override
    public void noteStop(Attempt attempt, StopReason reason) {
        queue.attempts().noteStop(attempt, reason);
    }

    @Override
    public void annotate(Attempt attempt) {
        queue.attempts().annotate(attempt);
    }

    @Override
    public void saveMetrics(Attempt attempt, TaskMetrics metrics, Map<String, Curve> curves) {
        queue.metrics().save(attempt, metrics, curves);
    }

    @Override
    public List<Score> scores(Job job) {
        return queue.metrics().scores(job.id());
    }

    @Override
    public void excuse(Job job, int index) {
        queue.attempts().excuse(job, index);
    }

    /** After this, {@link #hasChanged} is false until the next request. */
    public List<Job> unfinishedJobs() {
        revision = storedRevision();
        return queue.jobs().unfinished();
    }

    public void forget(long job) {
        inputs.remove(job);
        queue.jobs().forget(job);
    }

    private long storedRevision() {
        return database.number("SELECT value FROM counters WHERE name = 'revision'");
    }

    @Override
    public PauseRequests pauses() {
        return new PauseStore(queue).read();
    }
}

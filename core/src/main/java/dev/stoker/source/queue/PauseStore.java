package dev.stoker.source.queue;

import dev.stoker.model.Attempt;
import dev.stoker.model.PauseRequests;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Requests to pause, as counters named {@code pause JOB ATTEMPT}, where attempt 0 is the whole job. They end with the job. */
public final class PauseStore {
    private static final long WHOLE_JOB = 0;
    private final Database database;

    public PauseStore(Queue queue) {
        database = queue.database();
    }

    public PauseRequests read() {
        Set<Long> jobs = new HashSet<>();
        Map<Long, Boolean> attempts = new HashMap<>();
        for (Map.Entry<String, Long> row : database.list(
                "SELECT name, value FROM counters WHERE name LIKE 'pause %'",
                found -> Map.entry(found.getString(1), found.getLong(2)))) {
            String[] words = row.getKey().split(" ", -1);
            long attempt = Long.parseLong(words[2]);
            if (attempt == WHOLE_JOB) {
                jobs.add(Long.valueOf(words[1]));
            } else {
                attempts.put(attempt, row.getValue() != 0);
            }
        }
        return new PauseRequests(jobs, attempts);
    }

    public boolean isPaused(long job) {
        return database.number("SELECT value FROM counters WHERE name = ?", name(job, WHOLE_JOB)) != 0;
    }

    /** Call it inside a request. It replaces what was asked of single attempts. */
    public void setJob(long job, boolean paused) {
        database.update("DELETE FROM counters WHERE name LIKE ?", "pause " + job + " %");
        if (paused) {
            put(job, WHOLE_JOB, true);
        }
    }

    /** Call it inside a request. */
    public void setAttempts(List<Attempt> attempts, boolean paused) {
        attempts.forEach(attempt -> put(attempt.task().job(), attempt.id(), paused));
    }

    private void put(long job, long attempt, boolean paused) {
        String name = name(job, attempt);
        database.update("DELETE FROM counters WHERE name = ?", name);
        database.update("INSERT INTO counters VALUES (?, ?)", name, paused ? 1L : 0L);
    }

    private static String name(long job, long attempt) {
        return "pause " + job + " " + attempt;
    }
}

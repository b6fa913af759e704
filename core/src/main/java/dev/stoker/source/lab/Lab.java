package dev.stoker.source.lab;

import dev.stoker.json.Json;
import dev.stoker.model.Attempt;
import dev.stoker.model.Ending;
import dev.stoker.model.Job;
import dev.stoker.model.Outcome;
import dev.stoker.model.RetryState;
import dev.stoker.model.StopReason;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.Usage;
import dev.stoker.os.ByteLocks;
import dev.stoker.os.FileBell;
import dev.stoker.source.postgres.Address;
import dev.stoker.source.queue.AttemptStore;
import dev.stoker.source.queue.Queue;
import dev.stoker.source.queue.TaskStore;
import dev.stoker.source.queue.Transitions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.function.Predicate;

/** What only a queue on PostgreSQL has: agents on many machines, their leases, and logs and notes in the database. */
public final class Lab {
    /** An agent that has not been heard from for this long, by the database's clock, is silent. */
    public static final long LEASE = 30 * Units.SECOND;

    static final String HEARD = "seen_at > now() - interval '" + LEASE + " milliseconds'";

    private static final String SILENT =
            "NOT EXISTS (SELECT 1 FROM agents WHERE agents.id = a.agent AND " + HEARD + ")";
    private static final int MOST_MACHINES = 2000;

    private static final String NOTIFICATION_KEY = "hashtextextended('stoker notify ' || current_user, ?)";

    private final Set<Long> notifying = new HashSet<>();
    private final Queue queue;
    private final Postgres database;
    private final LabLogs logs;

    /**
     * One of the role's agents.
     *
     * @param scope the one job that it serves, or 0 for all
     * @param running how many tasks it has
     * @param reasons why it does not start the tasks of a job, by the job's id
     * @param sheet what it last published about its machine
     */
    public record Member(String host, String tag, long scope, boolean silent, int running, Json reasons, String sheet) {
        public boolean serves(long job) {
            return !silent && (scope == 0 || scope == job);
        }
    }

    /** What an agent of any role last published. Nothing in it is to be trusted. */
    public record Publication(String role, String host, long age, String sheet) {}

    /** A running attempt, and the agent that has it. */
    public record Custody(Attempt attempt, long agent) {}

    /** Tasks of a job whose attempts have started or ended, and where to go on from. */
    public record Changes(List<Attempt> attempts, String cursor) {}

    /** Connects. Of the layout it uses the logs and the bell. Closing {@link #queue} disconnects. */
    public Lab(Queue.Layout layout, Address address) {
        database = new Postgres(address);
        database.checkSchema();
        database.setUp(() -> LabSchema.upgradePrivate(database));
        queue = new Queue(layout, database);
        logs = new LabLogs(database);
    }

    public Queue queue() {
        return queue;
    }

    /** Prepares a database for a lab, in which each role keeps its own jobs. It can be repeated. */
    public static void initialise(Address address) {
        try (Postgres database = new Postgres(address)) {
            LabSchema.openToLab(database);
        }
    }

    public String addressWithoutPassword() {
        return database.address().portable();
    }

    /** The queue as seen by a new agent. */
    public LabSource join(LabSource.Duty duty, ByteLocks locks) {
        return new LabSource(this, database, duty, locks);
    }

    /** From now on, each request of this role wakes this machine's agents. */
    public void listen() {
        database.listen(() -> FileBell.ring(queue.layout().bell()));
    }

    public List<Member> members() {
        return database.list(
                "SELECT g.host, tag, scope, NOT g." + HEARD + ","
                        + " (SELECT count(*) FROM attempts WHERE agent = g.id AND ending IS NULL), reasons, coalesce(sheet, '')"
                        + " FROM agents g LEFT JOIN machines ON agent = g.id WHERE serving = 1 ORDER BY g.host, g.seen_at DESC",
                row -> new Member(
                        row.getString(1),
                        row.getString(2),
                        row.getLong(3),
                        row.getBoolean(4),
                        row.getInt(5),
                        Json.parse(row.getString(6)),
                        row.getString(7)));
    }

    public boolean hasAgentFor(long job) {
        return database.number(
                        "SELECT 1 FROM agents WHERE serving = 1 AND scope IN (0, ?) AND " + HEARD + " LIMIT 1", job)
                == 1;
    }

    /** The latest report of each machine that has sent one within a day. */
    public List<Publication> machines() {
        return database.list(
                "SELECT DISTINCT ON (host) owner, host, (extract(epoch FROM now() - seen_at) * 1000)::int8, sheet FROM all_machines"
                        + " WHERE seen_at BETWEEN now() - interval '1 day' AND now() + interval '1 minute' ORDER BY host, seen_at DESC LIMIT ?",
                row -> new Publication(
                        row.getString(1), row.getString(2), Math.max(0, row.getLong(3)), row.getString(4)),
                MOST_MACHINES);
    }

    /** The running attempts whose agents are silent. */
    public List<Attempt> silent() {
        return running(SILENT).stream().map(Custody::attempt).toList();
    }

    /** The running attempts that agents of one home started. */
    public List<Custody> runningFrom(String home) {
        return running("home = ?", home);
    }

    /** Records that an allocation has ended, which the caller must know for certain. Its tasks run again, at no cost in retries. */
    public void declareDead(String tag) {
        if (!tag.isEmpty()
                && database.number(
                                "SELECT (SELECT count(*) FROM agents WHERE tag = ?1) + count(*) FROM attempts WHERE ending IS NULL AND tag = ?1",
                                tag)
                        > 0) {
            queue.request(() -> {
                running("tag = ?", tag).forEach(each -> abandon(each.attempt, "its machine is gone"));
                database.update("DELETE FROM machines WHERE agent IN (SELECT id FROM agents WHERE tag = ?)", tag);
                return database.update(
                        "DELETE FROM agents g WHERE tag = ? AND NOT EXISTS (SELECT 1 FROM attempts WHERE agent = g.id AND ending IS NULL)",
                        tag);
            });
        }
    }

    /**
     * Takes the dead agents of a home off the list, and ends the stream that a dead {@code run} was feeding.
     *
     * @return the running attempts that they have left
     */
    public List<Custody> markDeadAgents(String home, LongPredicate lives) {
        record Row(long id, long scope, boolean serving) {}
        List<Custody> orphans = new ArrayList<>();
        for (Row agent : database.list(
                "SELECT id, scope, serving FROM agents WHERE home = ?",
                row -> new Row(row.getLong(1), row.getLong(2), row.getBoolean(3)),
                home)) {
            if (lives.test(agent.id)) {
                continue;
            }
            if (agent.serving) {
                queue.request(() -> {
                    database.update("UPDATE agents SET serving = 0 WHERE id = ?", agent.id);
                    database.update("DELETE FROM machines WHERE agent = ?", agent.id);
                    queue.jobs().endStream(agent.scope);
                    return queue.transitions().conclude(agent.scope, System.currentTimeMillis());
                });
            }
            orphans.addAll(running("agent = ?", agent.id));
        }
        return orphans;
    }

    /** Whether a {@code run} still follows the job. */
    public boolean hasRun(long job) {
        return database.number("SELECT 1 FROM agents WHERE serving = 1 AND scope = ? AND " + HEARD + " LIMIT 1", job)
                == 1;
    }

    /** Gives up on those attempts of silent agents that {@code chosen} accepts, and counts them. Call it in a request. */
    public int abandonSilent(Predicate<Attempt> chosen) {
        List<Attempt> given = silent().stream().filter(chosen).toList();
        given.forEach(
                attempt -> abandon(attempt, "its agent on " + attempt.location().host() + " went silent"));
        return given.size();
    }

    /** Ends the jobs whose last agent died after it stored the last result and before it ended the job. */
    public void concludeSettled() {
        List<Long> settled = database.list("""
                SELECT id FROM jobs j WHERE finished_at = 0 AND streaming = 0
                  AND (rest NOT IN ('queued', 'held') OR tasks <= (SELECT coalesce(sum(c.tasks), 0) FROM counts c WHERE c.job = j.id))
                  AND NOT EXISTS (SELECT 1 FROM tasks WHERE state IN ('queued', 'held', 'running') AND job = j.id)""", row -> row.getLong(1));
        settled.forEach(job -> queue.request(() -> queue.transitions().conclude(job, System.currentTimeMillis())));
    }

    /** The cursor from which {@link #changes} reports what happens from now on. */
    public String now() {
        return database.one("SELECT pg_current_snapshot()::text", row -> row.getString(1))
                .orElseThrow();
    }

    /** Agents commit in any order, so the cursor is a snapshot and not a number. */
    public Changes changes(long job, String cursor) {
        return database.reading(() -> new Changes(
                database.list(
                        "SELECT " + TaskStore.ATTEMPT
                                + " FROM attempts a WHERE job = ?1 AND changed >= pg_snapshot_xmin(?2::pg_snapshot)"
                                + " AND NOT pg_visible_in_snapshot(changed, ?2::pg_snapshot)"
                                // Rows that were restored from another server carry its transaction ids, which may lie
                                // ahead.
                                + " AND pg_visible_in_snapshot(changed, pg_current_snapshot()) ORDER BY changed, idx, number",
                        queue.tasks()::attempt,
                        job,
                        cursor),
                now()));
    }

    /** Brings a local copy of what the database has of an attempt's output up to date. */
    public void fetchLog(Attempt attempt, Path copy) {
        logs.fetch(attempt, copy);
    }

    /** The milliseconds since a running attempt last wrote, as far as its agent has told. */
    public Optional<Long> outputAge(Attempt attempt) {
        return logs.outputAge(attempt);
    }

    /** The right to run a job's {@code --notify} command, if nobody has it. It ends with this connection at the latest. */
    public boolean tryLockNotification(long job) {
        return !notifying.contains(job)
                && database.number("SELECT pg_try_advisory_lock(" + NOTIFICATION_KEY + ")::int", job) == 1
                && notifying.add(job);
    }

    public void unlockNotification(long job) {
        notifying.remove(job);
        if (database.connection() != null) {
            database.number("SELECT pg_advisory_unlock(" + NOTIFICATION_KEY + ")::int", job);
        }
    }

    public List<String> noteNames(String folder) {
        return database.list("SELECT name FROM notes WHERE folder = ?", row -> row.getString(1), folder);
    }

    public Optional<String> note(String folder, String name) {
        return database.one(
                "SELECT text FROM notes WHERE folder = ? AND name = ?",
                row -> Text.decode(row.getBytes(1)),
                folder,
                name);
    }

    /** True for exactly one caller. */
    public boolean createNote(String folder, String name, String text) {
        return database.update(
                        "INSERT INTO notes VALUES (?, ?, ?) ON CONFLICT DO NOTHING", folder, name, Text.encode(text))
                > 0;
    }

    public void removeNote(String folder, String name) {
        database.update("DELETE FROM notes WHERE folder = ? AND name = ?", folder, name);
    }

    List<Custody> running(String condition, Object... values) {
        return database.list(
                "SELECT " + TaskStore.ATTEMPT + ", agent FROM attempts a WHERE ending IS NULL AND " + condition,
                row -> new Custody(queue.tasks().attempt(row), row.getLong(10)),
                values);
    }

    private void abandon(Attempt attempt, String cause) {
        long now = System.currentTimeMillis();
        Outcome outcome = attempt.stop() == StopReason.CANCELLED || attempt.stop() == StopReason.PRUNED
                ? new Outcome.Stopped(attempt.stop())
                : new Outcome.Lost(cause);
        Job job = queue.jobs().get(attempt.task().job());
        RetryState next = queue.attempts().finish(job, attempt, new Ending(outcome, now, Usage.UNKNOWN));
        if (next != null) {
            queue.transitions().passOn(attempt.task(), next.state());
        }
        if (AttemptStore.haltsJob(job, next)) {
            queue.transitions().cancel(Transitions.Scope.of(job.id()));
        }
        queue.transitions().conclude(job.id(), now);
    }
}

package dev.stoker.source.lab;

import dev.stoker.json.Json;
import dev.stoker.model.Units;
import dev.stoker.os.Machine;
import dev.stoker.os.Moment;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/** An agent's lease, and what it tells the lab about itself. */
final class AgentLease {
    private static final long INTERVAL = 5 * Units.SECOND;
    private static final int MOST_REASONS = 500;

    private final Postgres database;
    private final LabSource.Duty duty;
    private final long id;
    private final NavigableMap<Long, String> reasons = new TreeMap<>();
    private Moment renewedAt = Moment.LONG_AGO;
    private boolean untold;

    AgentLease(Postgres database, LabSource.Duty duty, long id) {
        this.database = database;
        this.duty = duty;
        this.id = id;
    }

    /** An empty reason takes the last one back. */
    void explain(long job, String reason) {
        untold |= !reason.equals(
                Objects.requireNonNullElse(reason.isEmpty() ? reasons.remove(job) : reasons.put(job, reason), ""));
    }

    void keepReasonsOf(Set<Long> jobs) {
        reasons.keySet().retainAll(jobs);
    }

    /** Renews the lease if that is due, and says whether it was. */
    boolean renew() {
        Moment now = Moment.now();
        boolean due = now.since(renewedAt) >= INTERVAL;
        Json sheet = due ? duty.sheet() : null;
        if (due || untold) {
            Json told = new Json();
            reasons.entrySet().stream()
                    .limit(MOST_REASONS)
                    .forEach(reason -> told.put(reason.getKey().toString(), reason.getValue()));
            database.update(
                    "INSERT INTO agents VALUES (?, ?, ?, ?, ?, ?, ?, now()) ON CONFLICT (owner, id) DO UPDATE SET reasons = excluded.reasons, seen_at = now()",
                    id,
                    Machine.host(),
                    duty.home(),
                    duty.tag(),
                    duty.scope(),
                    duty.isServing(),
                    told.toString());
            untold = false;
        }
        if (sheet != null) {
            database.update(
                    "INSERT INTO machines VALUES (?, ?, ?, now()) ON CONFLICT (owner, agent) DO UPDATE SET sheet = excluded.sheet, seen_at = now()",
                    id,
                    Machine.host(),
                    sheet.toString());
        }
        renewedAt = due ? now : renewedAt;
        return due;
    }

    /** Whether this agent has the lowest id among those with a valid lease. */
    boolean isFirst() {
        return database.number("SELECT min(id) FROM agents WHERE serving = 1 AND " + Lab.HEARD) == id;
    }

    /** An agent that leaves running tasks keeps its lease, so that they do not show as silent during a restart. */
    void leave() {
        database.update("UPDATE agents SET serving = 0 WHERE id = ?", id);
        database.update(
                "DELETE FROM agents g WHERE (id = ? OR seen_at < now() - interval '1 day') AND NOT EXISTS (SELECT 1 FROM attempts WHERE agent = g.id AND ending IS NULL)",
                id);
        database.update(
                "DELETE FROM machines m WHERE agent = ? OR NOT EXISTS (SELECT 1 FROM agents WHERE id = m.agent)", id);
    }
}

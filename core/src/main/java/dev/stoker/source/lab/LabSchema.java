package dev.stoker.source.lab;

import dev.stoker.model.StokerException;
import dev.stoker.model.StorageException;
import dev.stoker.source.queue.Database;
import dev.stoker.source.queue.TaskStore;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The queue's tables on PostgreSQL. Each row has an owner, which leads every key and which row-level security enforces.
 * Stoker works through views of the connecting role's rows, so that the SQL is that of SQLite, and so that a superuser's
 * agent, which no policy binds, still runs only its own jobs.
 *
 * <p>In a lab, the tables belong to the database's owner, who can therefore dump them. The views belong to another role,
 * so the policies bind everyone who goes through them.
 */
final class LabSchema {
    static final int VERSION = 1;
    static final int LOCK_CLASS = 0x53746F00;

    private static final String OWNER = "stoker_owner";
    private static final int OLDEST_SERVER = 130_000;

    private static final List<Table> TABLES = List.of(
            new Table("counters", "name", "name text, value bigint"),
            new Table("jobs", "id", """
                    id bigint, name bytea, directory bytea, digest text, priority int, tasks int, streaming int,
                    foreground int, created_at bigint, finished_at bigint DEFAULT 0, learned_vram bigint DEFAULT 0,
                    rest text DEFAULT 'queued', first_untouched int DEFAULT 0, waiting text DEFAULT '',
                    notify_due int DEFAULT 0, edition bigint DEFAULT 0"""),
            new Table("specs", "job", "job bigint, spec text, environment bytea"),
            new Table("inputs", "job, kind, first", "job bigint, kind text, first int, block bytea"),
            new Table("dependencies", "job, parent", "job bigint, parent bigint, needs_success int"),
            new Table("tasks", "job, idx", """
                    job bigint, idx int, state text, attempts int DEFAULT 0, failures int DEFAULT 0,
                    mishaps int DEFAULT 0, alone int DEFAULT 0, not_before bigint DEFAULT 0"""),
            new Table("attempts", "job, idx, number", """
                    job bigint, idx int, number int, id bigint, started_at bigint, seat text, log text, stop text NULL,
                    ending text NULL, ended_at bigint NULL, agent bigint DEFAULT 0, home text DEFAULT '',
                    tag text DEFAULT '', changed xid8 DEFAULT pg_current_xact_id()"""),
            new Table("borrowed_logs", "lender, job", "job bigint, lender bigint"),
            // A row for each connection, so that agents do not wait for each other to count.
            new Table("counts", "job, state, backend", "job bigint, state text, tasks int, backend int DEFAULT 0"),
            new Table("logs", "attempt, first", "attempt bigint, first bigint, job bigint, bytes bytea"),
            new Table("agents", "id", """
                    id bigint, host text, home text, tag text, scope bigint, serving int, reasons text,
                    seen_at timestamptz"""),
            new Table("machines", "agent", "agent bigint, host text, sheet text, seen_at timestamptz"),
            new Table("notes", "folder, name", "folder text, name text, text bytea"));

    private static final String NOTEWORTHY_INDEX =
            "CREATE INDEX IF NOT EXISTS noteworthy_attempts ON all_attempts (owner, job, idx, number) WHERE "
                    + TaskStore.NOTEWORTHY;

    private static final String REST = """
            CREATE INDEX ON all_jobs (owner, id) WHERE finished_at = 0;
            CREATE INDEX ON all_jobs (owner, id) WHERE notify_due = 1;
            CREATE INDEX ON all_dependencies (owner, parent);
            CREATE INDEX ON all_tasks (owner, state, job, not_before DESC, idx);
            CREATE INDEX ON all_attempts (owner, agent) WHERE ending IS NULL;
            CREATE INDEX ON all_attempts (owner, job, changed);
            CREATE INDEX ON all_attempts (owner, ended_at) WHERE ended_at IS NOT NULL;
            CREATE INDEX ON all_logs (owner, job);
            ALTER TABLE all_machines ADD CHECK (length(sheet) <= 1048576 AND length(host) <= 255);
            CREATE POLICY public_rows ON all_machines FOR SELECT USING (true);

            CREATE FUNCTION count_new_tasks() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
              INSERT INTO stoker.counts AS c SELECT job, state, count(*), pg_backend_pid() FROM added GROUP BY job, state
                ON CONFLICT (owner, job, state, backend) DO UPDATE SET tasks = c.tasks + excluded.tasks;
              RETURN NULL;
            END $$;
            CREATE FUNCTION count_changed_tasks() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
              INSERT INTO stoker.counts AS c SELECT job, state, sum(change), pg_backend_pid()
                FROM (SELECT job, state, 1 AS change FROM added UNION ALL SELECT job, state, -1 FROM removed) changes
                GROUP BY job, state
                ON CONFLICT (owner, job, state, backend) DO UPDATE SET tasks = c.tasks + excluded.tasks;
              RETURN NULL;
            END $$;
            CREATE FUNCTION stamp_attempt() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
              new.changed = pg_current_xact_id();
              RETURN new;
            END $$;
            CREATE TRIGGER count_new AFTER INSERT ON all_tasks REFERENCING NEW TABLE AS added
              FOR EACH STATEMENT EXECUTE FUNCTION count_new_tasks();
            CREATE TRIGGER count_changed AFTER UPDATE ON all_tasks REFERENCING OLD TABLE AS removed NEW TABLE AS added
              FOR EACH STATEMENT EXECUTE FUNCTION count_changed_tasks();
            CREATE TRIGGER stamp BEFORE UPDATE OF ending ON all_attempts FOR EACH ROW EXECUTE FUNCTION stamp_attempt();

            CREATE TABLE format (version int NOT NULL);
            INSERT INTO format VALUES (%d);
            ALTER TABLE format ENABLE ROW LEVEL SECURITY;
            CREATE POLICY public_rows ON format FOR SELECT USING (true)""".formatted(VERSION);

    /** A column is NOT NULL unless it says NULL. The owner comes last, so that an INSERT need not name it. */
    private record Table(String name, String key, String columns) {
        String definition() {
            String strict = Stream.of(columns.split(",\\s+", -1))
                    .map(column -> column.endsWith(" NULL") ? column : column + " NOT NULL")
                    .collect(Collectors.joining(", "));
            return """
                    CREATE TABLE all_%1$s (%2$s, owner name NOT NULL DEFAULT current_user, PRIMARY KEY (owner, %3$s));
                    ALTER TABLE all_%1$s ENABLE ROW LEVEL SECURITY;
                    CREATE POLICY own_rows ON all_%1$s USING (owner = current_user);
                    CREATE VIEW %1$s AS SELECT * FROM all_%1$s WHERE owner = current_user WITH CHECK OPTION
                    """.formatted(name, strict, key);
        }
    }

    private LabSchema() {}

    /** Makes the schema in a database that the role owns, and refuses one that is newer or not to be trusted. */
    static void prepare(Postgres database) {
        if (!exists(database)) {
            if (database.number(
                            "SELECT pg_has_role(datdba, 'USAGE')::int FROM pg_database WHERE datname = current_database()")
                    == 0) {
                throw new StokerException("there is no queue in " + database.address()
                        + " yet; its administrator makes one with `stoker queue init`");
            }
            alone(database, () -> create(database));
        }
        // Whoever owns the tables can read and change every job, and has its triggers run by every user.
        database.one("""
                SELECT rolname FROM pg_namespace n JOIN pg_roles r ON r.oid = nspowner
                WHERE nspname = 'stoker' AND rolname NOT IN (current_user, ?) AND NOT rolsuper""", row -> row.getString(1), OWNER).ifPresent(owner -> {
            throw new StokerException("the queue in " + database.address() + " is the private one of role " + owner
                    + "; an administrator opens it to the lab with `stoker queue init`");
        });
        if (database.number("SELECT has_schema_privilege('stoker', 'USAGE')::int") == 0) {
            throw new StokerException("the queue in " + database.address()
                    + " is closed to this role; an administrator opens it to the lab with `stoker queue init`");
        }
        refuseNewer(database);
    }

    /**
     * Lets the owner of a private queue from Stoker 0.1.0 dump it. Each statement locks one table, briefly. If one is
     * busy, a later command goes on.
     */
    static void upgradePrivate(Postgres database) {
        if (database.number(
                        "SELECT (relforcerowsecurity AND pg_get_userbyid(relowner) = current_user AND relacl IS NULL)::int FROM pg_class WHERE oid = 'stoker.format'::regclass")
                == 0) {
            return;
        }
        try {
            Stream.concat(
                            tableNames().map(table -> "ALTER TABLE " + table + " NO FORCE ROW LEVEL SECURITY"),
                            Stream.of(NOTEWORTHY_INDEX))
                    .forEach(statement ->
                            database.within("BEGIN; SET LOCAL lock_timeout = '1s'", () -> database.update(statement)));
        } catch (StorageException e) {
            // The queue works as it is.
        }
    }

    /** Hands the views to a role that cannot log in, and lets everyone who can connect keep rows of their own. */
    static void openToLab(Postgres database) {
        if (database.number(
                        "SELECT (rolsuper OR (rolcreaterole AND pg_has_role(datdba, 'USAGE')))::int FROM pg_roles, pg_database WHERE rolname = current_user AND datname = current_database()")
                == 0) {
            throw new StokerException("`stoker queue init` needs a superuser, or the database's owner with CREATEROLE; "
                    + database.address() + " is neither");
        }
        alone(database, () -> {
            create(database);
            refuseNewer(database);
            boolean canLogIn = database.one(
                            "SELECT rolcanlogin FROM pg_roles WHERE rolname = ?", row -> row.getBoolean(1), OWNER)
                    .orElseGet(() -> {
                        database.update("CREATE ROLE " + OWNER + " NOLOGIN");
                        return false;
                    });
            if (canLogIn) {
                throw new StokerException(
                        "the role " + OWNER + " can log in, so it must not own the queue; make it NOLOGIN");
            }
            handOver(database);
        });
    }

    private static void handOver(Postgres database) {
        if (database.number("SELECT rolsuper::int FROM pg_roles WHERE rolname = current_user") == 0) {
            database.update("GRANT " + OWNER + " TO CURRENT_USER");
        }
        database.update("ALTER SCHEMA stoker OWNER TO " + OWNER);
        database.list("""
                SELECT 'TABLE ' || oid::regclass FROM pg_class WHERE relnamespace = 'stoker'::regnamespace AND relkind = 'v'
                UNION ALL SELECT 'FUNCTION ' || oid::regprocedure FROM pg_proc WHERE pronamespace = 'stoker'::regnamespace""", row -> row.getString(1))
                .forEach(object -> database.update("ALTER " + object + " OWNER TO " + OWNER));
        String keeper = database.one(
                        "SELECT datdba::regrole::text FROM pg_database WHERE datname = current_database()",
                        row -> row.getString(1))
                .orElseThrow();
        // Policies do not bind a table's owner, so views that have the owner's rights need them forced.
        boolean forced = database.number(
                        "SELECT pg_has_role(?::name, datdba, 'USAGE')::int FROM pg_database WHERE datname = current_database()",
                        OWNER)
                == 1;
        tableNames()
                .forEach(table -> database.update(
                        "ALTER TABLE %1$s OWNER TO %2$s, %3$s ROW LEVEL SECURITY; GRANT SELECT, INSERT, UPDATE, DELETE ON %1$s TO %4$s"
                                .formatted(table, keeper, forced ? "FORCE" : "NO FORCE", OWNER)));
        database.update(NOTEWORTHY_INDEX);
        database.update("GRANT USAGE ON SCHEMA stoker TO PUBLIC; GRANT SELECT ON format, all_machines TO PUBLIC");
        TABLES.forEach(
                table -> database.update("GRANT SELECT, INSERT, UPDATE, DELETE ON " + table.name + " TO PUBLIC"));
    }

    /** The lock is taken before the transaction begins, so that this sees the catalogue as its last holder left it. */
    private static void alone(Postgres database, Runnable steps) {
        database.connected(() -> {
            database.update("SELECT pg_advisory_lock(?, 0)", LOCK_CLASS);
            try {
                return database.within("BEGIN", () -> {
                    steps.run();
                    return true;
                });
            } finally {
                if (database.connection() != null) {
                    database.update("SELECT pg_advisory_unlock(?, 0)", LOCK_CLASS);
                }
            }
        });
    }

    private static void create(Postgres database) {
        if (database.number("SELECT current_setting('server_version_num')::int") < OLDEST_SERVER) {
            throw new StokerException("the queue needs PostgreSQL 13 or later");
        }
        if (!exists(database)) {
            database.update("CREATE SCHEMA stoker");
            TABLES.forEach(table -> database.update(table.definition()));
            database.update(REST);
            database.update(NOTEWORTHY_INDEX);
        }
    }

    /** {@code format} comes last, so that it shows whether a change has reached them all. */
    private static Stream<String> tableNames() {
        return Stream.concat(TABLES.stream().map(table -> "all_" + table.name), Stream.of("format"));
    }

    private static boolean exists(Postgres database) {
        return database.number("SELECT count(*) FROM pg_namespace WHERE nspname = 'stoker'") > 0;
    }

    private static void refuseNewer(Postgres database) {
        Database.refuseNewer(database.address().toString(), database.number("SELECT version FROM format"), VERSION);
    }
}

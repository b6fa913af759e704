package dev.stoker.source.sqlite;

import dev.stoker.os.OsPaths;
import dev.stoker.source.queue.Database;
import dev.stoker.source.queue.TaskStore;
import java.util.stream.Stream;

/**
 * The queue's tables. A task gets a row only once something happens to it; until then it is in its job's
 * {@code rest} state, so a job of any size is stored, held or cancelled by one write.
 */
final class Schema {
    static final int VERSION = 1;

    private static final String TABLES = """
            CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID

            CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID

            CREATE TABLE jobs (
              id INTEGER PRIMARY KEY,
              name BLOB NOT NULL,
              directory BLOB NOT NULL,
              digest TEXT NOT NULL,
              priority INTEGER NOT NULL,
              tasks INTEGER NOT NULL,
              streaming INTEGER NOT NULL,
              foreground INTEGER NOT NULL,
              created_at INTEGER NOT NULL,
              finished_at INTEGER NOT NULL DEFAULT 0,
              learned_vram INTEGER NOT NULL DEFAULT 0,
              rest TEXT NOT NULL DEFAULT 'queued',
              first_untouched INTEGER NOT NULL DEFAULT 0,
              waiting TEXT NOT NULL DEFAULT '',
              notify_due INTEGER NOT NULL DEFAULT 0,
              edition INTEGER NOT NULL DEFAULT 0)

            CREATE INDEX jobs_by_name ON jobs (name)

            CREATE INDEX jobs_by_directory ON jobs (directory)

            CREATE INDEX unfinished_jobs ON jobs (id) WHERE finished_at = 0

            CREATE INDEX jobs_to_notify ON jobs (id) WHERE notify_due = 1

            CREATE TABLE specs (job INTEGER PRIMARY KEY, spec TEXT NOT NULL, environment BLOB NOT NULL)

            CREATE TABLE inputs (
              job INTEGER NOT NULL, kind TEXT NOT NULL, first INTEGER NOT NULL, block BLOB NOT NULL,
              PRIMARY KEY (job, kind, first))

            CREATE TABLE dependencies (
              job INTEGER NOT NULL, parent INTEGER NOT NULL, needs_success INTEGER NOT NULL,
              PRIMARY KEY (job, parent)) WITHOUT ROWID

            CREATE INDEX dependents ON dependencies (parent)

            CREATE TABLE tasks (
              job INTEGER NOT NULL, idx INTEGER NOT NULL, state TEXT NOT NULL,
              attempts INTEGER NOT NULL DEFAULT 0,
              failures INTEGER NOT NULL DEFAULT 0,
              mishaps INTEGER NOT NULL DEFAULT 0,
              alone INTEGER NOT NULL DEFAULT 0,
              not_before INTEGER NOT NULL DEFAULT 0,
              PRIMARY KEY (job, idx)) WITHOUT ROWID

            CREATE INDEX tasks_by_state ON tasks (state, job, not_before, idx)

            CREATE TABLE attempts (
              job INTEGER NOT NULL, idx INTEGER NOT NULL, number INTEGER NOT NULL,
              id INTEGER NOT NULL, started_at INTEGER NOT NULL, seat TEXT NOT NULL, log TEXT NOT NULL,
              stop TEXT, ending TEXT, ended_at INTEGER,
              PRIMARY KEY (job, idx, number)) WITHOUT ROWID

            CREATE INDEX attempts_by_end ON attempts (ended_at) WHERE ended_at IS NOT NULL

            CREATE TABLE borrowed_logs (job INTEGER NOT NULL, lender INTEGER NOT NULL, PRIMARY KEY (lender, job)) WITHOUT ROWID

            CREATE TABLE counts (
              job INTEGER NOT NULL, state TEXT NOT NULL, tasks INTEGER NOT NULL,
              PRIMARY KEY (job, state)) WITHOUT ROWID

            CREATE TRIGGER count_new_task AFTER INSERT ON tasks BEGIN
              INSERT INTO counts VALUES (new.job, new.state, 1) ON CONFLICT DO UPDATE SET tasks = tasks + 1;
            END

            CREATE TRIGGER count_changed_task AFTER UPDATE OF state ON tasks BEGIN
              UPDATE counts SET tasks = tasks - 1 WHERE job = old.job AND state = old.state;
              INSERT INTO counts VALUES (new.job, new.state, 1) ON CONFLICT DO UPDATE SET tasks = tasks + 1;
            END""";

    private Schema() {}

    /** Refuses a newer queue before anything is written to it. */
    static void prepare(Sqlite database) {
        long found = database.number("PRAGMA user_version");
        Database.refuseNewer(OsPaths.text(database.file()), found, VERSION);
        database.chooseJournal();
        if (found == 0) {
            database.transaction(() -> {
                if (database.number("PRAGMA user_version") == 0) {
                    Stream.of(TABLES.split("\n\n", -1)).forEach(database::update);
                    database.update("PRAGMA user_version = " + VERSION);
                }
                return true;
            });
        }
        // Stoker 0.1.0 can use a queue that has this index, so the version stays.
        database.addIndex("noteworthy_attempts", "attempts (job, idx, number) WHERE " + TaskStore.NOTEWORTHY);
    }
}

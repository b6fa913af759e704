package dev.stoker.e2e.lab;

import static dev.stoker.e2e.support.Sandbox.gate;
import static dev.stoker.e2e.support.Sandbox.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.ClassServer;
import dev.stoker.e2e.support.LabFixture;
import dev.stoker.e2e.support.Postgres;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.model.Shell;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The database's owner dumps a queue and restores it, whichever release made it. */
class LabBackupIT extends LabFixture {
    @RegisterExtension
    static final ClassServer SERVER = new ClassServer();

    private static final String FIRST_RELEASE = Shell.quote(Sandbox.PROJECT + "/cli/src/test/formats/0.1.0/lab.sql");

    @BeforeAll
    static void addRoles() {
        SERVER.get()
                .sql("admin", "postgres", "CREATE ROLE stoker_owner; CREATE ROLE member LOGIN")
                .succeeds();
    }

    @Override
    public Postgres server() {
        return SERVER.get();
    }

    @Test
    void aRestoredQueueGoesOnAndShowsNoLogThatWasWrittenAfterTheBackup() {
        box.shell(
                        "stoker run --ids a -- echo first && pg_dump -Fc -f backup \"$STOKER_QUEUE\" && stoker run --ids a -- echo forgotten")
                .succeeds();
        sql("SET client_min_messages = error; DROP SCHEMA stoker CASCADE");

        box.shell("pg_restore --exit-on-error -d \"$STOKER_QUEUE\" backup").succeeds();

        box.start("run", "--ids", "a", "-c", "echo second; " + gate("go"));
        until(() -> assertThat(
                        box.shell("STOKER_HOME=$PWD/elsewhere stoker why 2").out())
                .containsPattern("last output \\w+ ago:\n  \\| second\n"));
        assertThat(box.shell("stoker logs 2; STOKER_HOME=$PWD/elsewhere stoker logs 1")
                        .lines())
                .containsExactly("second", "first");
    }

    @Test
    void aLabsQueueOfTheFirstReleaseIsDumpedByTheDatabasesOwnerAfterInit() {
        box.shell("psql -Xq -v ON_ERROR_STOP=1 -f " + FIRST_RELEASE + " " + url("admin", database))
                .succeeds();
        String rows =
                "SELECT owner, id FROM stoker.all_jobs ORDER BY id; SELECT state, sum(tasks) FROM stoker.all_counts GROUP BY 1 ORDER BY 1";
        String before = sql(rows);
        String copy = server().newDatabase();

        box.shell(
                        "stoker queue init --queue %s && pg_dump -Fc -f backup %s && pg_restore --exit-on-error --no-owner -d %s backup && stoker queue init --queue %s"
                                .formatted(
                                        url("admin", database),
                                        url(database, database),
                                        url(copy, copy),
                                        url("admin", copy)))
                .succeeds();

        assertThat(server().sql("admin", copy, rows).out().strip())
                .isEqualTo(before)
                .contains("member|3");
        box.environment.put("STOKER_QUEUE", server().url("member", copy));
        assertThat(box.shell("stoker logs sweep.2; stoker submit -- true").lines())
                .containsExactly("acc=3 é \"x\"", "4");
        assertThat(server().sql("member", copy, "INSERT INTO stoker.specs VALUES (9, '', '', 'other')")
                        .err())
                .contains("row-level security");
    }

    @Test
    void aPrivateQueueOfTheFirstReleaseIsDumpedOnceStokerHasOpenedIt() {
        box.shell(
                        "sed -E '/^(GRANT|REVOKE) /d; s/OWNER TO stoker_owner/OWNER TO %1$s/; s/\\<member\\>/%1$s/' %2$s | psql -Xq -v ON_ERROR_STOP=1 %3$s"
                                .formatted(database, FIRST_RELEASE, url("admin", database)))
                .succeeds();
        assertThat(box.shell("pg_dump \"$STOKER_QUEUE\"").exits(1).err()).contains("row-level security");

        assertThat(jobs()).hasSize(3);

        assertThat(box.shell("pg_dump \"$STOKER_QUEUE\"").succeeds().out())
                .contains("noteworthy_attempts", "code_digest");
    }

    private String url(String role, String name) {
        return Shell.quote(server().url(role, name));
    }
}

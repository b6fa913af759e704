package dev.stoker.e2e.lab;

import static dev.stoker.e2e.support.Sandbox.gate;
import static dev.stoker.e2e.support.Sandbox.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.ClassServer;
import dev.stoker.e2e.support.LabFixture;
import dev.stoker.e2e.support.Postgres;
import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Started;
import dev.stoker.model.Shell;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Getting into a lab's queue, and what colleagues cannot do there. */
class LabAccessIT extends LabFixture {
    @RegisterExtension
    static final ClassServer SERVER = new ClassServer();

    @BeforeAll
    static void addRoles() {
        Stream.of("alice", "bob").forEach(SERVER.get()::addRole);
    }

    @Override
    public Postgres server() {
        return SERVER.get();
    }

    @Test
    void racingFirstUsesMakeOneSchemaAndANewerOneIsRefused() {
        assertThat(box.shell("for n in 1 2 3 4; do stoker submit -- true & done; wait")
                        .lines())
                .containsExactlyInAnyOrder("1", "2", "3", "4");
        assertThat(refusal("stoker status --queue " + quoted("bob")))
                .contains("private one of role " + database, "stoker queue init");
        sql("UPDATE stoker.format SET version = 2");
        assertThat(refusal("stoker status")).contains("format 2 from a newer Stoker");
    }

    @Test
    void colleaguesSeeTheMachinesAndNothingOfEachOthersJobs() {
        assertThat(refusal("stoker status --queue " + quoted("alice")))
                .contains("there is no queue", "stoker queue init");
        assertThat(refusal("stoker queue init --queue " + quoted("alice"))).contains("needs a superuser");
        box.shell("stoker queue init --queue " + quoted("admin") + " && stoker --queue " + quoted("admin")
                        + " queue init")
                .succeeds();
        assertThat(
                        sql("SELECT DISTINCT relkind, rolname, relrowsecurity FROM pg_class JOIN pg_roles r ON r.oid = relowner WHERE relnamespace = 'stoker'::regnamespace AND relkind IN ('r', 'v') ORDER BY 1")
                                .lines())
                .containsExactly("r|" + database + "|t", "v|stoker_owner|f");

        box.environment.put("STOKER_QUEUE", server().url("alice", database));
        box.shell("TOKEN=secret stoker submit --name thesis -c 'echo private; " + gate("go") + "'")
                .succeeds();
        agentOn("bobs", "STOKER_QUEUE=" + quoted("bob") + " exec", "--ids b");
        agentOn("roots", "STOKER_QUEUE=" + quoted("admin") + " exec", "--ids r");
        assertThat(box.stoker("why", "1").out()).contains("no agent of yours");
        box.shell(at("gpu1", "stoker reserve --ids spare --note demo")).succeeds();
        agentOn("gpu1", "--ids a");
        until(() -> assertThat(box.stoker("logs", "1").out()).isEqualTo("private\n"));

        for (String view : sql("SELECT viewname FROM pg_views WHERE schemaname = 'stoker'")
                .lines()
                .toList()) {
            String hers = " WHERE owner = 'alice' RETURNING 1";
            assertThat(asBob(
                                    "SELECT 1 FROM %1$s WHERE owner = 'alice'; DELETE FROM %1$s%2$s; UPDATE %1$s SET owner = 'bob'%2$s"
                                            .formatted("stoker." + view, hers))
                            .succeeds()
                            .out())
                    .isEmpty();
            assertThat(asBob((view.equals("machines") ? "TRUNCATE" : "TABLE") + " stoker.all_" + view)
                            .err())
                    .contains("permission denied");
        }
        assertThat(asBob("INSERT INTO stoker.specs VALUES (9, '', '', 'alice')").err())
                .contains("row-level security");
        assertThat(asBob(
                                "INSERT INTO stoker.specs VALUES (1, '', ''); UPDATE stoker.specs SET owner = 'alice', job = 9")
                        .err())
                .contains("row-level security");
        assertThat(asBob("UPDATE stoker.format SET version = 9").err()).contains("permission denied");
        assertThat(asBob("SELECT count(*) FROM stoker.jobs WHERE encode(name, 'escape')::int = 0")
                        .succeeds()
                        .out())
                .as("a condition whose error would show another's row")
                .isEqualTo("0\n");
        asBob("INSERT INTO stoker.machines VALUES (1, 'junk', '[', now())").succeeds();

        box.environment.put("STOKER_QUEUE", server().url("bob", database));
        assertThat(jobs()).isEmpty();
        until(() -> assertThat(box.stoker("gpus").out()).contains("bobs", "gpu1", "job 1 thesis", "demo"));
        Result sheet = box.stoker("gpus", "--json");
        assertThat(sheet.json().objects("machines", machine -> machine.string("host") + " " + machine.string("role")))
                .containsExactly("bobs bob", "gpu1 alice", "roots admin");
        assertThat(sheet.err()).contains("what bob says of junk is left out");
    }

    @Test
    void anOwnerWhoMayCreateRolesOpensAPrivateQueueToTheLab() {
        box.submit("--name", "kept", "--", "true");
        sql("ALTER ROLE " + database + " CREATEROLE");
        box.stoker("queue", "init").succeeds();
        assertThat(jobs()).extracting(job -> job.string("name")).containsExactly("kept");
        assertThat(box.shell("stoker submit --queue " + quoted("bob") + " -- true")
                        .succeeds()
                        .lines())
                .containsExactly("1");
    }

    @Test
    void passwordsComeFromWherePsqlFindsThem() {
        box.environment.put("STOKER_QUEUE", server().tcpUrl(database, database));
        assertThat(refusal("stoker status")).contains("wants a password", ".pgpass");
        assertThat(refusal("PGPASSWORD=wrong stoker status"))
                .contains("password authentication failed")
                .doesNotContain("wrong");
        box.write(
                "../.pgpass",
                "\uFEFF# lab\r\nelsewhere:*:*:*:no\r\n127.0.0.1:" + server().port + ":*:" + database + ":"
                        + Postgres.PASSWORD.replace(":", "\\:") + "\r\n");
        assertThat(refusal("chmod 644 ~/.pgpass; stoker status")).contains("chmod 600");
        box.shell("chmod 600 ~/.pgpass; PGHOST=127.0.0.1 PGPORT=%d PGUSER=%s stoker status --queue postgresql://"
                        .formatted(server().port, database))
                .succeeds();
        assertThat(refusal("stoker status --queue postgresql://me@127.0.0.1:" + Postgres.freePort() + "/lab"))
                .contains("cannot connect to the queue me@127.0.0.1", "refused");
    }

    @Test
    void aPasswordReachesNoTaskLogOrProcessList() {
        String url = server().tcpUrl(database + ":" + Postgres.PASSWORD, database);
        box.environment.put("STOKER_QUEUE", url);
        box.environment.put("PGPASSWORD", Postgres.PASSWORD);
        box.stoker("agent", "start", "--ids", "a").succeeds();
        int agent = agent().integer("pid");
        Started run = box.start("run", "--queue", url, "-c", "env; echo > started; " + gate("go") + "; false");
        box.awaitLines("started", 1);
        assertThat(box.shell("cat /proc/%d/{cmdline,environ} /proc/%d/cmdline".formatted(agent, run.pid()))
                        .out())
                .contains("--queue")
                .doesNotContain("s3cret");
        box.open("go");

        Result ended = run.end().exits(1);
        assertThat(ended.out() + ended.err())
                .contains("STOKER_QUEUE=postgresql://", "Resume with")
                .doesNotContain("s3cret");
        assertThat(sql("SELECT encode(environment, 'escape') FROM stoker.all_specs"))
                .contains("PATH=")
                .doesNotContain("s3cret");
        box.shell("grep -r s3cret " + box.home).exits(1);
    }

    private String quoted(String role) {
        return Shell.quote(server().url(role, database));
    }

    private Result asBob(String statements) {
        return server().sql("bob", database, statements);
    }

    private String refusal(String line) {
        String message = box.shell(line).exits(3).err();
        assertThat(message.lines()).hasSize(1);
        return message;
    }
}

package dev.stoker.e2e.lab;

import static dev.stoker.e2e.support.Sandbox.gate;
import static dev.stoker.e2e.support.Sandbox.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.stoker.e2e.support.LabFixture;
import dev.stoker.e2e.support.Namespace;
import dev.stoker.e2e.support.Postgres;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.model.Shell;
import dev.stoker.os.Processes;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Agents and a database that die, freeze and lose each other. */
class LabFaultsIT extends LabFixture {
    private static final String SILENT = "is silent, and it may still run there";

    private final Namespace network = new Namespace();
    private final Postgres server = new Postgres(network.enter(), "0.0.0.0");

    @Override
    public Postgres server() {
        return server;
    }

    @AfterEach
    void stop() {
        server.close();
        network.close();
    }

    @Test
    void resultsOfTasksThatEndWhileTheDatabaseIsDownArriveAfterwards() {
        Started agent = agentOn("gpu1", "--ids a");
        String job = box.submit("-p", "n=3,0", "-c", "echo $$ >> task; " + gate("go") + "; echo said {n}; exit {n}");
        int task = pidIn("task");
        Started follow = box.start("logs", "-f", job + ".0");
        awaitSql(
                "SELECT count(*) FROM pg_stat_activity WHERE application_name LIKE 'stoker%' AND query LIKE '%logs%'",
                "1");
        server.stop();
        box.open("go");
        awaitEnd(task);
        until(() -> assertThat(agent.err()).contains("paused"));
        until(() -> assertThat(follow.err()).contains("waiting: "));
        server.start("");

        box.stoker("wait", job).exits(1);
        assertThat(box.tasks(job))
                .extracting(each -> each.integer("exit_code"), each -> each.integer("attempts"))
                .containsExactly(tuple(3, 1), tuple(0, 1));
        assertThat(follow.end().succeeds().lines()).containsExactly("said 3");
    }

    @Test
    void theNextAgentOfAMachineAdoptsItsTasksAndProvesTheDeadOnesDead() {
        Started agent = agentOn("gpu1", "--ids a,b");
        String job = box.submit("-p", "n=0,1", "-c", "echo $PPID $$ >> task{n}; " + gate("go") + "; exit 4");
        String[] doomed = box.awaitLines("task1", 1).getFirst().split(" ", -1);
        box.awaitLines("task0", 1);
        kill(agent.pid());
        Stream.of(doomed).forEach(pid -> kill(Integer.parseInt(pid)));
        expireLeases();
        assertThat(box.stoker("status", job).out()).contains("silent", "Silent agents have 2 tasks");

        agentOn("gpu1", "--ids a,b");
        box.awaitLines("task1", 2);
        box.open("go");
        box.stoker("wait", job).exits(1);
        assertThat(box.tasks(job))
                .extracting(each -> each.integer("exit_code"), each -> each.integer("attempts"))
                .containsExactly(tuple(4, 1), tuple(4, 2));
    }

    @Test
    void aWaitingVerbNamesTheHolderOfTheLockAndAMachinesClockChangesNoDuration() {
        box.shell("gcc -shared -fPIC -o skew.so " + Shell.quote(Sandbox.PROJECT + "/testing/skew.c"))
                .succeeds();
        Started behind = agentOn("gpu1", "CLOCK_SKEW=-7200 LD_PRELOAD=$PWD/skew.so exec", "--ids a");
        String job = box.submit("--retries", "1", "--retry-delay", "1h", "-c", "echo >>ran; exit 1");
        until(() -> assertThat(sql(
                        "SELECT round(not_before / 3.6e6 - extract(epoch FROM now()) / 3600) FROM stoker.all_tasks"))
                .isEqualTo("1"));
        assertThat(sql("SELECT abs(started_at / 1000 - extract(epoch FROM now())) < 600 FROM stoker.all_attempts"))
                .isEqualTo("t");
        kill(behind.pid());

        Thread holder = Thread.startVirtualThread(
                () -> server.sql(
                        database,
                        database,
                        "SELECT pg_advisory_lock(1400139520, oid::int) FROM pg_roles WHERE rolname = current_user; SELECT pg_sleep(600)"));
        awaitSql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'", "1");
        Started cancel = box.start("cancel", job);
        until(() -> assertThat(cancel.err()).contains("waiting: psql (the server's process", "keeps the queue"));
        sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'");

        cancel.finish().succeeds();
        until(() -> assertThat(holder.isAlive()).isFalse());
    }

    @Test
    void aRetryFencesTheAttemptOfAFrozenAgent() {
        Started frozen = agentOn("gpu1", "--ids a");
        String job = box.submit("-c", "echo $$ >> task; [ $HOSTNAME = gpu2 ] || " + gate("never"));
        int first = pidIn("task");
        agentOn("gpu2", "--ids a");
        assertThat(box.stoker("retry", job).err()).doesNotContain("1 task");
        box.shell("kill -STOP " + frozen.pid()).succeeds();
        sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name LIKE 'stoker%'");
        expireLeases();
        assertThat(box.stoker("why", job).out()).contains("gpu1 " + SILENT);

        box.stoker("retry", job, "--wait").succeeds();
        frozen.signal(Processes.CONT);
        awaitEnd(first);
        assertThat(box.stoker("why", job).out())
                .contains("succeeded", "attempt 1: lost: its agent on gpu1 went silent", "attempt 2: exit 0");
    }

    @Test
    void throughAPartitionOnlyARepeatableTaskRunsTwice() {
        try (Namespace far = new Namespace()) {
            network.shell(
                            box,
                            "ip link add near type veth peer name far netns "
                                    + far.enter().replaceAll("\\D", "")
                                    + " && ip addr add 10.77.0.1/24 dev near && ip link set near up")
                    .succeeds();
            far.shell(box, "ip addr add 10.77.0.2/24 dev far && ip link set far up")
                    .succeeds();
            String url = server.tcpUrl(database, database).replace("0.0.0.0", "10.77.0.1");
            agentOn(
                    "gpu1",
                    "STOKER_QUEUE=" + url + " PGPASSWORD=" + Postgres.PASSWORD + " exec " + far.enter(),
                    "--ids a,b");
            String once = box.submit("-c", "echo $$ >> once; " + gate("go") + "; echo done; exit 6");
            String again =
                    box.submit("--repeatable", "-c", "echo $$ >> again; [ $HOSTNAME = gpu2 ] || " + gate("never"));
            int task = pidIn("once");
            int copy = pidIn("again");
            agentOn("gpu2", "--ids a,b");

            network.shell(box, "ip link set near down").succeeds();
            box.stoker("wait", again).succeeds();
            assertThat(box.stoker("why", once).out()).contains(SILENT);
            assertThat(onlyTask(once).flag("silent")).isTrue();
            assertThat(box.stoker("gpus").out()).contains("gpu1 (silent for");
            assertThat(Sandbox.isAlive(task)).isTrue();
            box.open("go");
            awaitEnd(task);

            network.shell(box, "ip link set near up").succeeds();
            box.stoker("wait", once).exits(1);
            awaitEnd(copy);
            assertThat(box.lines("once")).hasSize(1);
            assertThat(onlyTask(once).integer("exit_code")).isEqualTo(6);
            assertThat(box.stoker("logs", once).lines()).containsExactly("done");
            assertThat(box.states(again)).containsExactly("succeeded");
        }
    }

    /** The server commits the claim, and ends the connection while it waits for a standby that never answers. */
    @Test
    void aClaimWhoseReplyIsLostCostsItsTaskNothing() {
        String job = box.submit("-c", "echo $STOKER_ATTEMPT >> ran");
        sql("""
                ALTER SYSTEM SET synchronous_commit = local""");
        sql("ALTER SYSTEM SET synchronous_standby_names = absent");
        sql("""
                SELECT pg_reload_conf();
                SET synchronous_commit = local;
                CREATE SEQUENCE public.claims; GRANT ALL ON public.claims TO PUBLIC;
                CREATE FUNCTION public.stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                  IF nextval('public.claims') = 1 THEN SET LOCAL synchronous_commit = on; END IF; RETURN NULL; END $$;
                CREATE TRIGGER stall AFTER INSERT ON stoker.all_attempts EXECUTE FUNCTION public.stall()""");
        agentOn("gpu1", "--ids a");
        awaitSql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'", "t");

        box.stoker("wait", job).succeeds();
        assertThat(box.lines("ran")).containsExactly("1");
        assertThat(sql("SELECT last_value FROM public.claims")).isEqualTo("2");
    }
}

package dev.stoker.e2e.support;

import static dev.stoker.e2e.support.Sandbox.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Shell;
import dev.stoker.os.Self;
import org.junit.jupiter.api.BeforeEach;

/** A server for the class; for each test a database, and machines with a name, a home and a board of their own. */
public abstract class LabFixture extends QueueFixture {
    public String database = "";

    public abstract Postgres server();

    @BeforeEach
    void makeDatabase() {
        database = server().newDatabase();
        box.environment.put("STOKER_QUEUE", server().url(database, database));
    }

    /** A bash line that runs another on the named machine. */
    public String at(String host, String line) {
        return "exec unshare -um%s bash -ec %s"
                .formatted(
                        Self.uid() == 0 ? "" : "r",
                        Shell.quote("hostname %1$s; export STOKER_HOME=%2$s/%1$s STOKER_BOARD=%2$s/%1$s-board; %3$s"
                                .formatted(host, box.root, line)));
    }

    public Started agentOn(String host, String flags) {
        return agentOn(host, "exec", flags);
    }

    /** {@code launch} is what comes before the command. Returns once the lab knows the agent. */
    public Started agentOn(String host, String launch, String flags) {
        Started agent = box.startShell(at(host, launch + " stoker agent run " + flags));
        until(() -> assertThat(server().sql("admin", database, "SELECT host FROM stoker.all_machines")
                        .lines())
                .as(agent.err())
                .contains(host));
        return agent;
    }

    public String sql(String statements) {
        return server().sql("admin", database, statements).succeeds().out().strip();
    }

    /** Saves waiting for the lease of an agent that has been stopped. */
    public void expireLeases() {
        sql("UPDATE stoker.all_agents SET seen_at = seen_at - interval '1 minute'");
    }

    public void awaitSql(String query, String expected) {
        until(() -> assertThat(sql(query)).isEqualTo(expected));
    }
}

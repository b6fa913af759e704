package dev.stoker.e2e.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Namespace;
import dev.stoker.e2e.support.Postgres;
import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;

/** For the tests of a kind of pool: one network for the class, and a sandbox for each test. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class PoolFixture {
    /** A task that notes where it runs in the file ran, and waits for the gate go or go-TASK. */
    static final String GATED =
            " -c 'echo {task} $HOSTNAME {gpu} >>ran;" + " until [ -e go -o -e go-{task} ]; do sleep 0.05; done'";

    public Namespace network;
    public Sandbox box;
    Postgres server;

    @BeforeEach
    void openSandbox() {
        network = network == null ? new Namespace() : network;
        box = new Sandbox();
    }

    @AfterEach
    void closeSandbox() {
        if (box != null) {
            box.close();
        }
    }

    @AfterAll
    void closeNetwork() {
        if (server != null) {
            server.close();
        }
        if (network != null) {
            network.close();
        }
    }

    /** Gives the sandbox a lab's queue and its password. Agents have to get that from the file pgpass. */
    public void openQueue() {
        server = server == null ? new Postgres(network.enter(), "127.0.0.1") : server;
        String database = server.newDatabase();
        box.environment.put("STOKER_QUEUE", server.tcpUrl(database, database));
        box.environment.put("PGPASSWORD", Postgres.PASSWORD);
        box.write("pgpass", "*:*:*:*:" + Postgres.PASSWORD.replace(":", "\\:") + "\n");
        box.shell("chmod 600 pgpass").succeeds();
    }

    public String withPassword() {
        return "--setup 'export PGPASSFILE=" + box.work + "/pgpass'";
    }

    /** Of the tasks of the queue's first job. */
    List<String> statesInQueue() {
        return stoker("status 1 --json").json().objects("tasks", task -> task.string("state"));
    }

    /** {@code words} are shell words. */
    public Started start(String words) {
        return network.start(box, "exec stoker " + words);
    }

    Result stoker(String words) {
        return start(words).finish();
    }

    static void awaitMessage(Started command, String... parts) {
        Sandbox.until(() -> assertThat(command.err()).contains(parts));
    }

    /** The lines of the file ran without their task numbers. */
    List<String> awaitPlaces(int count) {
        return box.awaitLines("ran", count).stream()
                .map(line -> line.split(" ", 2)[1])
                .toList();
    }
}

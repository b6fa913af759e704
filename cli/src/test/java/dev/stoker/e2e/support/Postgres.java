package dev.stoker.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.model.Shell;
import dev.stoker.os.Self;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A real PostgreSQL of a test's own. Over its Unix socket everyone is trusted; over TCP a role's password is {@link
 * #PASSWORD}. The superuser is {@code admin}.
 */
public final class Postgres implements AutoCloseable {
    public static final String PASSWORD = "s3cret:pass";

    private static final AtomicInteger DATABASES = new AtomicInteger();

    public final int port = freePort();

    private final Sandbox box = new Sandbox();
    public final Path data = box.root.resolve("pg/data");
    final Path sockets = box.root.resolve("pg");

    private final String prefix;
    private final String listen;
    private Started server;

    public Postgres() {
        this("", "127.0.0.1");
    }

    /** {@code enter} is a prefix that runs the server in a namespace, where it listens on {@code listen}. */
    public Postgres(String enter, String listen) {
        this.listen = listen;
        String bin = box.shell("ls -d /usr/lib/postgresql/*/bin | sort -V | tail -n 1")
                .out()
                .strip();
        box.environment.merge("PATH", bin, (path, more) -> path + ":" + more);
        if (box.shell("type initdb psql").code() != 0) {
            box.close();
            assumeTrue(false, "PostgreSQL is not installed");
        }
        // The server refuses to run as root.
        boolean root = Self.uid() == 0;
        String unprivileged = root ? "setpriv --reuid nobody --regid nogroup --clear-groups " : "";
        prefix = enter + " " + unprivileged;
        box.shell(
                        "install -d %s %s && %sinitdb -N -E UTF8 -U admin --auth-local=trust --auth-host=scram-sha-256 --pwfile=%s -D %s"
                                .formatted(
                                        root ? "-o nobody" : "",
                                        sockets,
                                        unprivileged,
                                        box.write("password", PASSWORD),
                                        data))
                .succeeds();
        box.shell("echo 'host all all all scram-sha-256' >> " + data + "/pg_hba.conf")
                .succeeds();
        server = launch("");
    }

    /** Makes a database with an owner of the same name, and returns that name. */
    public String newDatabase() {
        String name = "db" + DATABASES.incrementAndGet();
        addRole(name);
        sql("admin", "postgres", "CREATE DATABASE " + name + " OWNER " + name).succeeds();
        return name;
    }

    public void addRole(String name) {
        sql("admin", "postgres", "CREATE ROLE " + name + " LOGIN PASSWORD '" + PASSWORD + "'")
                .succeeds();
    }

    /** Over the Unix socket, which needs no password and reaches across network namespaces. */
    public String url(String role, String database) {
        return "postgresql:///" + database + "?host=" + sockets + "&port=" + port + "&user=" + role;
    }

    /** Without the password. */
    public String tcpUrl(String role, String database) {
        return "postgresql://" + role + "@" + listen.split(",", -1)[0] + ":" + port + "/" + database;
    }

    public Result sql(String role, String database, String statements) {
        return box.shell(
                "psql -XAtq -v ON_ERROR_STOP=1 " + Shell.quote(url(role, database)) + " -c " + Shell.quote(statements));
    }

    /** As in a crash. */
    public void stop() {
        server.signal(3);
        server.end();
    }

    public void start(String options) {
        server = launch(options);
    }

    @Override
    public void close() {
        if (server.process().isAlive()) {
            stop();
        }
        box.close();
    }

    private Started launch(String options) {
        Started started = box.startShell("exec %s postgres -F -D %s -k %s -p %d -h %s -c shared_buffers=32MB %s"
                .formatted(prefix, data, sockets, port, listen, options));
        Sandbox.until(() -> assertThat(started.err()).contains("ready to accept connections"));
        return started;
    }

    public static int freePort() {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

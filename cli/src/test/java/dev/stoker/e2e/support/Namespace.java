package dev.stoker.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.model.Shell;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A network of its own that has only loopback, so nothing in it can reach another machine and any port is free. */
public final class Namespace implements AutoCloseable {
    private final Sandbox holder;
    private final int pid;
    private final List<Sandbox> servers = new ArrayList<>();

    public Namespace() {
        assumeTrue(Self.uid() == 0, "only root can make a network namespace");
        holder = new Sandbox();
        // Resolvers take a machine with no address but 127.0.0.1 for one without IPv4.
        Started sleeper = holder.startShell("exec unshare --net bash -c "
                + "'ip link set lo up && ip addr add 127.0.0.2/8 dev lo && echo up && exec sleep infinity'");
        Sandbox.until(() -> assertThat(sleeper.out()).as(sleeper.err()).isEqualTo("up\n"));
        pid = sleeper.pid();
    }

    /** The folder of a program on the PATH of the tests. Skips the test if there is none. */
    static String folderOf(String program) {
        Optional<Path> found = OsPaths.program(program, System.getenv(), Sandbox.PROJECT);
        assumeTrue(found.isPresent(), program + " is not on the PATH");
        return String.valueOf(found.orElseThrow().getParent());
    }

    /** The shell words that run the words after them in here. */
    public String enter() {
        return "nsenter --net=/proc/" + pid + "/ns/net ";
    }

    public Started start(Sandbox box, String script) {
        return box.startShell("exec " + enter() + "bash -c " + Shell.quote(script));
    }

    public Result shell(Sandbox box, String script) {
        return start(box, script).finish();
    }

    /** Starts a script as the first process of a machine: KILL to what is returned ends everything that it started. */
    Started boot(Sandbox box, String script) {
        return start(box, "exec unshare --pid --uts --fork --mount-proc --kill-child bash -c " + Shell.quote(script));
    }

    /** Closes a server's sandbox at the latest with the network, as when the server fails to come up. */
    void adopt(Sandbox server) {
        servers.add(server);
    }

    void awaitPort(String address) {
        Sandbox.until(() -> assertThat(shell(holder, "ss -Hltn").out()).contains(address + " "));
    }

    @Override
    public void close() {
        servers.forEach(Sandbox::close);
        holder.close();
    }
}

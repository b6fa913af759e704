package dev.stoker.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.model.Shell;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Machines named gpu1, gpu2 and so on, each with a real sshd, a home and processes of its own, and two GPUs that are
 * taken at their word. They see the sandbox's files. A host that was never started refuses connections.
 */
public final class Hosts {
    /** The options of a pool that make ssh know them. */
    public static final String OPTIONS = "--ssh '-F ssh/config' ";

    private final Namespace network;
    private final Sandbox box;

    /** Logs in as {@code user}, root or nobody. */
    public Hosts(Namespace network, Sandbox box, String user) {
        assumeTrue(Files.exists(Path.of("/usr/sbin/sshd")), "sshd is not installed");
        this.network = network;
        this.box = box;
        box.write(
                "ssh/config",
                """
                Host gpu*
                  HostName 127.0.0.1
                  User %s
                  IdentityFile %2$s/ssh/user
                  UserKnownHostsFile %2$s/ssh/known_hosts
                """.formatted(user, box.work)
                        + IntStream.rangeClosed(1, 9)
                                .mapToObj(n -> "Host gpu%d\n  Port 220%1$d\n  HostKeyAlias gpu%1$d\n".formatted(n))
                                .collect(Collectors.joining()));
        box.shell("cd ssh && for key in user host; do ssh-keygen -q -t ed25519 -N '' -f $key; done")
                .succeeds();
    }

    /** A host whose key ssh knows. KILL to what is returned is a power cut. */
    public Started start(int number, String preparation) {
        box.shell("echo gpu" + number + " $(<ssh/host.pub) >>ssh/known_hosts").succeeds();
        return startStranger(number, preparation);
    }

    /** {@code preparation} is a bash line for the host to run first, with mounts of its own. */
    public Started startStranger(int number, String preparation) {
        String name = "gpu" + number;
        Path home = box.work.resolve(name);
        box.write(name + ".passwd", """
                root:*:0:0::%1$s:/bin/bash
                nobody:*:65534:65534::%1$s:/bin/bash
                sshd:*:100:65534::/run/sshd:/usr/sbin/nologin
                """.formatted(home));
        box.write(name + ".shadow", "root:*:::::::\nnobody:*:::::::\n");
        box.write(name + "/.bashrc", "printf 'Welcome, with no line break'\n");
        box.write(name + ".conf", """
                ListenAddress 127.0.0.1:220%d
                HostKey %2$s/ssh/host
                AuthorizedKeysFile %2$s/ssh/user.pub
                StrictModes no
                PidFile none
                SetEnv STOKER_BOARD=%3$s/board CUDA_VISIBLE_DEVICES=0,1
                """.formatted(number, box.work, home));
        Started host = network.boot(box, """
                set -e
                echo %1$s >/proc/sys/kernel/hostname
                chown nobody %1$s
                mount --bind %1$s.passwd /etc/passwd
                mount --bind %1$s.shadow /etc/shadow
                mount -t tmpfs -o mode=755 none /run
                mkdir /run/sshd
                %2$s
                /usr/sbin/sshd -D -e -f "$PWD/%1$s.conf" & wait
                """.formatted(name, preparation));
        Sandbox.until(() -> assertThat(host.err()).contains("Server listening"));

        return host;
    }

    /** The command lines of a host's processes. */
    public String processes(int number) {
        return run(number, "ps -e -ww -o args");
    }

    public String run(int number, String line) {
        return network.shell(box, "ssh -F ssh/config gpu" + number + " " + Shell.quote(line))
                .succeeds()
                .out();
    }
}

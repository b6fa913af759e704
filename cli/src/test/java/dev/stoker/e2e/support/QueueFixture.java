package dev.stoker.e2e.support;

import static dev.stoker.e2e.support.Sandbox.gate;
import static dev.stoker.e2e.support.Sandbox.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.json.Json;
import dev.stoker.model.Shell;
import dev.stoker.os.Processes;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;

/** A sandbox for each test, and the steps that the tests of the background queue share. */
public abstract class QueueFixture {
    public final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    /** Submits a bash line for the one device {@code A}, with more options. */
    public String submitLine(String line, String... options) {
        return box.submit(Stream.concat(Stream.of("--ids", "A", "-c", line), Stream.of(options))
                .toArray(String[]::new));
    }

    /** Keeps device {@code A} busy until the gate {@code go} opens. */
    public String occupy(String... options) {
        String job = submitLine("echo > occupied; " + gate("go"), options);
        box.awaitLines("occupied", 1);
        return job;
    }

    /** Where the home keeps the files of the queue in use. */
    public Path place() {
        return Path.of(agent().string("log")).getParent();
    }

    public Json agent() {
        return box.stoker("agent", "status", "--json").json();
    }

    public int killAgent() {
        int pid = agent().integer("pid");
        kill(pid);
        return pid;
    }

    public static void kill(int pid) {
        assertThat(Processes.signal(pid, Processes.KILL)).isTrue();
        awaitEnd(pid);
    }

    public static void awaitEnd(int pid) {
        until(() -> assertThat(Sandbox.isAlive(pid)).as("process %d lives", pid).isFalse());
    }

    /** Waits for the pid that a task writes into a file. */
    public int pidIn(String file) {
        return Integer.parseInt(box.awaitLines(file, 1).getFirst());
    }

    public Json onlyTask(String job) {
        return box.tasks(job).getFirst();
    }

    public List<Json> jobs() {
        return box.stoker("status", "--json").json().objects("jobs", job -> job);
    }

    public long agentsStarted() {
        return Sandbox.read(box.home.resolve("agent.log"))
                .lines()
                .filter(line -> line.endsWith(" started"))
                .count();
    }

    /** Moves all later calls of Stoker into a private mount namespace, and returns the way to its root from outside. */
    public String enterNamespace(String mounts) {
        Started holder = box.startShell("exec unshare -rm bash -ec " + Shell.quote(mounts + "\necho ready; read -r"));
        until(() -> assertThat(holder.out()).as(holder.err()).contains("ready"));
        Path wrapper = box.write("../wrapper/stoker", """
                #!/bin/bash
                exec nsenter -t %d -U -m --preserve-credentials env -C "$PWD" %s "$@"
                """.formatted(
                holder.pid(), Shell.quote(Sandbox.PACKAGE.resolve("bin/stoker").toString())));
        assertThat(wrapper.toFile().setExecutable(true)).isTrue();
        box.environment.put("PATH", wrapper.getParent() + ":" + box.environment.get("PATH"));
        return "/proc/" + holder.pid() + "/root";
    }
}

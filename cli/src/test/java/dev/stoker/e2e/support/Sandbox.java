package dev.stoker.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stoker.json.Json;
import dev.stoker.model.Shell;
import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Processes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;

/**
 * The packaged Stoker with a home, a board and a working directory of its own. Closing it ends every process that
 * was started from it, which it knows by a variable in their environment.
 */
public final class Sandbox implements AutoCloseable {
    public static final Path PROJECT = Path.of(System.getProperty("stoker.project"));
    public static final Path PACKAGE = PROJECT.resolve("dist/stoker");

    private static final Duration PATIENCE = Duration.ofSeconds(180);
    private static final String OWNER = "STOKER_TEST_SANDBOX";

    /** Every user may enter it, but only this one may write. */
    public final Path root = temporaryDirectory();

    public final Path work = root.resolve("work");
    public final Path home = root.resolve("home");
    public final Path board = root.resolve("board");

    /** What commands get; a test may change it. */
    public final Map<String, String> environment = new HashMap<>();

    private final List<Process> started = new CopyOnWriteArrayList<>();
    private final AtomicInteger commands = new AtomicInteger();

    public Sandbox() {
        write(".keep", "");
        environment.putAll(Map.of(
                "PATH",
                PACKAGE.resolve("bin") + ":/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
                "HOME",
                root.toString(),
                "LANG",
                "C.UTF-8",
                "STOKER_HOME",
                home.toString(),
                "STOKER_BOARD",
                board.toString(),
                OWNER,
                root.toString()));
    }

    public static void until(ThrowingRunnable assertion) {
        // A look that starts a JVM would otherwise take the processor from what it waits for.
        long began = System.nanoTime();
        await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval((looks, _) -> Duration.ofMillis(
                        Math.clamp((System.nanoTime() - began) / 2_000_000 / Math.max(1, looks), 20, 1000)))
                .atMost(PATIENCE)
                .untilAsserted(assertion);
    }

    /** A bash command that blocks until {@link #open} is called with the same name. */
    public static String gate(String name) {
        return "until [ -e " + name + " ]; do sleep 0.1; done";
    }

    public static boolean isAlive(int pid) {
        return Processes.stat(pid).filter(Processes.Stat::alive).isPresent();
    }

    /** Empty if the file is not there. */
    public static String read(Path file) {
        try {
            return Text.decode(Files.readAllBytes(file));
        } catch (NoSuchFileException e) {
            return "";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Result stoker(String... arguments) {
        return start(arguments).finish();
    }

    public Started start(String... arguments) {
        return startShell(
                "exec stoker " + Stream.of(arguments).map(Shell::quoteAscii).collect(Collectors.joining(" ")));
    }

    /** Runs a bash script that has {@code stoker} on its PATH. */
    public Result shell(String script) {
        return startShell(script).finish();
    }

    public Started startShell(String script) {
        String name = "command-" + commands.incrementAndGet();
        Path stdout = root.resolve(name + ".out");
        Path stderr = root.resolve(name + ".err");
        // The build itself may run with Ctrl-C ignored, which children would inherit.
        ProcessBuilder builder = new ProcessBuilder(
                        "/usr/bin/env",
                        "--default-signal",
                        "/bin/bash",
                        write("../" + name, script).toString())
                .directory(work.toFile())
                .redirectOutput(stdout.toFile())
                .redirectError(stderr.toFile());
        builder.environment().clear();
        builder.environment().putAll(environment);
        try {
            Process process = builder.start();
            started.add(process);
            return new Started(process, stdout, stderr);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns the job's id. */
    public String submit(String... arguments) {
        return stoker(Stream.concat(Stream.of("submit"), Stream.of(arguments)).toArray(String[]::new))
                .succeeds()
                .out()
                .strip();
    }

    public Json job(String job) {
        return stoker("status", job, "--json").json();
    }

    public List<Json> tasks(String job) {
        return job(job).objects("tasks", task -> task);
    }

    public List<String> states(String job) {
        return tasks(job).stream().map(task -> task.string("state")).toList();
    }

    public void awaitStates(String job, String... expected) {
        until(() -> assertThat(states(job)).containsExactly(expected));
    }

    public Path write(String name, String content) {
        try {
            Path file = work.resolve(name).normalize();
            Files.createDirectories(file.getParent());
            return Files.write(file, Text.encode(content));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public void open(String gate) {
        write(gate, "");
    }

    public List<String> lines(String name) {
        return read(work.resolve(name)).lines().toList();
    }

    /** Waits until a file in the working directory has at least so many lines. */
    public List<String> awaitLines(String name, int count) {
        until(() -> assertThat(lines(name)).as(name).hasSizeGreaterThanOrEqualTo(count));
        return lines(name);
    }

    /** The living processes that were started from here. */
    public List<Integer> processes() {
        return Processes.all().stream()
                .filter(pid -> Disk.text(Path.of("/proc/" + pid + "/environ"))
                        .orElse("")
                        .contains(OWNER + "=" + root + "\0"))
                .toList();
    }

    @Override
    public void close() {
        started.forEach(Process::destroyForcibly);
        until(() -> {
            List<Integer> left = processes();
            left.forEach(pid -> Processes.signal(pid, Processes.KILL));
            assertThat(left).isEmpty();
        });
        Disk.removeTree(root);
    }

    private static Path temporaryDirectory() {
        try {
            Path directory = Files.createTempDirectory("stoker-test-").toRealPath();
            return Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

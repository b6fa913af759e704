package dev.stoker.service.home;

import dev.stoker.json.Json;
import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.os.Errno;
import dev.stoker.os.Fd;
import dev.stoker.os.Marks;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.os.Spawn;
import dev.stoker.source.directory.SharedDirectory;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/** Starts processes that survive logout: other main classes, which write to the home's agent log. */
public final class Detached {
    /** Where the child finds the one descriptor that it is handed. */
    public static final int HANDED_FD = 3;

    private static final int ENVIRONMENT_FD = 4;

    private Detached() {}

    /** Hands a main class the caller's environment and an order, for {@link #serve}. Returns the pid. */
    public static int spawn(Workspace workspace, Class<?> main, SharedDirectory directory, Json order) {
        Fd.Pipe orders = Fd.pipe(0);
        try (Fd writer = orders.writer()) {
            int pid;
            try (Fd reader = orders.reader()) {
                pid = spawn(workspace.home(), main, Self.javaEnvironment(), workspace.environment(), reader, _ -> {});
            }
            order.put("directory", OsPaths.text(directory.root()));
            Errno.check(writer.write(Text.encode(order.toString())), "start a background process");
            return pid;
        }
    }

    /**
     * Returns the pid, which {@code started} gets before the child can do anything.
     *
     * @param visible the JVM's environment, which {@code ps e} shows
     * @param own what the child takes for its environment; it goes through a pipe
     */
    public static int spawn(
            Home home,
            Class<?> main,
            Map<String, String> visible,
            Map<String, String> own,
            Fd handed,
            IntConsumer started) {
        List<String> command = new ArrayList<>(Self.java(main.getName()));
        command.add(1, "-Dstoker.environment.fd=" + ENVIRONMENT_FD);
        Fd.Pipe pipe = Fd.pipe(0);
        try (Fd writer = pipe.writer()) {
            int pid;
            try (Fd reader = pipe.reader();
                    Fd log = Fd.open(home.prepare().agentLog(), Fd.WRITE | Fd.CREATE | Fd.APPEND)) {
                Spawn child = new Spawn(command, visible)
                        .pass(1, log)
                        .pass(2, log)
                        .pass(HANDED_FD, handed)
                        .pass(ENVIRONMENT_FD, reader);
                // Unmarked, or a process that a task started would be ended with that task.
                pid = Marks.spawn(child, Marks.NONE);
            }
            started.accept(pid);
            Errno.check(writer.write(Self.environmentBlock(own)), "start a background process");
            return pid;
        }
    }

    /** Writes a line to stderr, which in such a process is the agent log. */
    static void log(String message) {
        System.err.println(Instant.now().toString().substring(0, 19) + "Z " + Text.printable(message));
    }

    /** Called by the child's main class: reads the order that {@link #spawn} sent, and does the work. */
    public static void serve(BiConsumer<Workspace, Json> work) {
        Map<String, String> environment = Self.environment();
        Json order = Json.parse(Text.decode(new Fd(HANDED_FD).readAll()));
        Consumer<String> log = message -> log(order.string("directory") + ": " + message);
        try (Workspace workspace = new Workspace(Home.of(environment), environment, log)) {
            work.accept(workspace, order);
        } catch (StokerException | UsageException e) {
            log.accept("cannot go on: " + e.getMessage());
            System.exit(3);
        }
    }
}

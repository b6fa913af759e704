package dev.stoker.service;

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
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Hands work to a process that survives logout: another main class with the caller's environment, and an order in JSON. */
final class Detached {
    private static final int ENVIRONMENT_FD = 3;
    private static final int ORDER_FD = 4;

    private Detached() {}

    /** Returns the pid. */
    static int spawn(Workspace workspace, Class<?> main, SharedDirectory directory, Json order) {
        List<String> command = new ArrayList<>(Self.java(main.getName()));
        command.add(1, "-Dstoker.environment.fd=" + ENVIRONMENT_FD);
        Fd.Pipe environment = Fd.pipe(0);
        Fd.Pipe orders = Fd.pipe(0);
        try (Fd environmentWriter = environment.writer();
                Fd orderWriter = orders.writer()) {
            int pid;
            try (Fd log = Fd.open(workspace.home().prepare().agentLog(), Fd.WRITE | Fd.CREATE | Fd.APPEND);
                    Fd environmentReader = environment.reader();
                    Fd orderReader = orders.reader()) {
                Spawn child = new Spawn(command, Self.javaEnvironment())
                        .pass(1, log)
                        .pass(2, log)
                        .pass(ENVIRONMENT_FD, environmentReader)
                        .pass(ORDER_FD, orderReader);
                pid = Marks.spawn(child, Marks.NONE);
            }
            Errno.check(
                    environmentWriter.write(Self.environmentBlock(workspace.environment())),
                    "start a background process");
            environmentWriter.close();
            order.put("directory", OsPaths.text(directory.root()));
            Errno.check(orderWriter.write(Text.encode(order.toString())), "start a background process");
            return pid;
        }
    }

    /** The other end: what the main class calls. */
    static void serve(BiConsumer<Workspace, Json> work) {
        Map<String, String> environment = Self.environment();
        Json order = Json.parse(Text.decode(new Fd(ORDER_FD).readAll()));
        Consumer<String> log = message -> BackgroundAgent.log(order.string("directory") + ": " + message);
        try (Workspace workspace = new Workspace(Home.of(environment), environment, log)) {
            work.accept(workspace, order);
        } catch (StokerException | UsageException e) {
            log.accept("cannot go on: " + e.getMessage());
            System.exit(3);
        }
    }
}

package dev.stoker.cli.handover;

import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Fd;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.service.daemon.BackgroundAgent;
import dev.stoker.service.home.Workspace;
import dev.stoker.view.Console;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Takes requests from a named pipe in the home, and serves them on threads that the agent's loop never waits for. */
public final class Listener implements BackgroundAgent.Service {
    private static final int VERSION = 1;
    private static final int WORKERS = 4;
    private static final int MOST_WAITING = 64;
    private static final int LONGEST_LINE = 256;

    private final Workspace agent;
    private final Dispatch dispatch;
    private final Fd requests;
    private volatile boolean closed;
    private final ThreadPoolExecutor workers = new ThreadPoolExecutor(
            WORKERS,
            WORKERS,
            1,
            TimeUnit.MINUTES,
            new ArrayBlockingQueue<>(MOST_WAITING),
            Thread.ofPlatform().daemon().name("stoker-request").factory());

    /** Parses and runs a command line with the agent's home and GPU readings, and returns the exit code. */
    public interface Dispatch {
        int execute(List<String> arguments, Console console, Workspace agent);
    }

    private Listener(Workspace agent, Dispatch dispatch, Fd requests) {
        this.agent = agent;
        this.dispatch = dispatch;
        this.requests = requests;
        workers.allowCoreThreadTimeOut(true);
    }

    /** For the holder of the agent's lock. Where the home has no room for a named pipe, commands just start their JVM. */
    public static BackgroundAgent.Service open(Workspace agent, Dispatch dispatch) {
        String lib = System.getProperty("stoker.lib");
        if (lib == null || agent.isLab()) {
            return () -> {};
        }
        Path pipe = agent.home().requests();
        try {
            Disk.discard(pipe);
            Fd.namedPipe(pipe).close();
            // Open for writing too, so that it never reads as ended.
            Listener listener = new Listener(agent, dispatch, Fd.open(pipe, Fd.READ_WRITE));
            // By this open file the launcher knows its own build, even if another was installed under the same path.
            Fd build = Fd.open(OsPaths.of(lib + "/stoker-cli.jar"), Fd.READ);
            Path address = pipe.resolveSibling("requests.address");
            Disk.discard(address);
            try (Fd file = Fd.open(address, Fd.WRITE | Fd.CREATE)) {
                file.write(Text.encode(
                        VERSION + " " + Self.pid() + " " + listener.requests.number() + " " + build.number() + "\n"));
            }
            Thread.ofPlatform().daemon().name("stoker-listener").start(listener::listen);
            return listener;
        } catch (StokerException e) {
            agent.note("submit and status will start a JVM each time: " + e.getMessage());
            return () -> {};
        }
    }

    /** Sends the commands that wait back to their own JVMs, and gives those being served a moment to finish. */
    @Override
    public void close() {
        workers.shutdown();
        try {
            workers.awaitTermination(1, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        closed = true;
        // Wakes the listening thread, since one that waits in a C call delays the JVM's exit.
        requests.write(Text.encode("\n"));
    }

    private void listen() {
        String rest = "";
        while (!closed) {
            String[] lines = (rest + Text.decode(requests.read(1 << 12))).split("\n", -1);
            rest = lines[lines.length - 1].length() > LONGEST_LINE ? "" : lines[lines.length - 1];
            for (int i = 0; i < lines.length - 1; i++) {
                Request.parse(lines[i], requests).ifPresent(this::take);
            }
        }
    }

    private void take(Request request) {
        try {
            workers.execute(() -> {
                if (workers.isShutdown()) {
                    request.decline();
                } else {
                    request.serve(agent, dispatch);
                }
            });
        } catch (RejectedExecutionException | OutOfMemoryError noThread) {
            request.decline();
        }
    }
}

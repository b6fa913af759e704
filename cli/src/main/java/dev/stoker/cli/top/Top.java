package dev.stoker.cli.top;

import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.Fd;
import dev.stoker.os.Moment;
import dev.stoker.os.Poll;
import dev.stoker.os.Processes;
import dev.stoker.os.Signals;
import dev.stoker.os.terminal.Terminal;
import dev.stoker.service.home.Workspace;
import dev.stoker.view.Console;
import dev.stoker.view.Style;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * {@code stoker top}. One thread reads keys, and another reads the queue and draws, so a queue that does not answer
 * cannot keep anyone from leaving.
 */
public final class Top {

    private static final long ESCAPE_PAUSE = 40;
    private static final int SNAPSHOT_ROWS = 60;
    private static final long SNAPSHOT_PAUSE = 200;

    /** A large queue is read less often, so that watching it takes at most this part of a core. */
    private static final int REST_FACTOR = 5;

    private final Workspace workspace;
    private final @Nullable String reference;
    private final Console console;
    private final Display display;
    private final BlockingQueue<Consumer<Session>> events = new LinkedBlockingQueue<>();
    private final CompletableFuture<Integer> ending = new CompletableFuture<>();
    private volatile Moment awakeAt = Moment.now();
    private Moment refreshAt = Moment.LONG_AGO;

    /** {@code reference} names the job to show, or is null for all. */
    public Top(Workspace workspace, @Nullable String reference, Console console) {
        this.workspace = workspace;
        this.reference = reference;
        this.console = console;
        display = new Display(console);
    }

    /** Shows a message from any thread. */
    public void tell(String message) {
        if (ending.isDone()) {
            console.note(message);
        } else {
            events.add(session -> {
                session.tell(message);
                refreshAt = Moment.LONG_AGO;
            });
        }
    }

    /** Prints the first page once. */
    public void print() {
        try (Changes changes = new Changes(workspace, console::note)) {
            Style style = new Style(1, false, false);
            int columns = console.stdoutStyle().columns();
            Session session = new Session(workspace, reference, changes, style);
            // The cores' load is the difference between two looks.
            Poll.pause(SNAPSHOT_PAUSE);
            session.lookAtMachine();
            session.refresh();
            String text = session.body(SNAPSHOT_ROWS, columns).stream()
                    .map(line ->
                            Style.fit(line.replaceFirst("^›", " "), columns).stripTrailing())
                    .collect(Collectors.joining("\n"));
            console.line(text.replaceAll("\n{3,}", "\n\n"));
        }
    }

    /** Runs until the user leaves, and returns the exit code. */
    public int run() {
        try (Changes changes = new Changes(workspace, this::tell)) {
            Signals.on(
                    signal -> {
                        // A second signal does not wait for changes that are under way.
                        if (!ending.complete(Processes.SIGNALLED + signal) && signal != Processes.HUP) {
                            display.close();
                            System.exit(Processes.SIGNALLED + signal);
                        }
                    },
                    "INT",
                    "TERM",
                    "HUP");
            Signals.on(_ -> redraw(), "WINCH", "CONT");
            catchSuspend();
            Thread viewer = Thread.ofPlatform().daemon().start(() -> view(changes));
            try {
                return ending.join();
            } catch (CompletionException e) {
                throw e.getCause() instanceof RuntimeException cause ? cause : e;
            } finally {
                display.close();
                redraw();
                awaitBriefly(viewer);
            }
        }
    }

    private void view(Changes changes) {
        try (Workspace own = workspace.sibling()) {
            Session session = new Session(own, reference, changes, console.stdoutStyle());
            session.refresh();
            display.open();
            Thread.ofPlatform().daemon().start(this::readKeys);
            Moment lookAt = Moment.LONG_AGO;
            while (!ending.isDone()) {
                awakeAt = Moment.now();
                if (lookAt.hasCome()) {
                    session.lookAtMachine();
                    lookAt = Moment.in(Units.SECOND);
                }
                turn(session);
                Consumer<Session> event = events.poll(lookAt.remaining(), TimeUnit.MILLISECONDS);
                for (; event != null && !ending.isDone(); event = events.poll()) {
                    try {
                        event.accept(session);
                    } catch (StokerException e) {
                        session.tell(String.valueOf(e.getMessage()));
                    }
                }
            }
        } catch (InterruptedException | RuntimeException | Error e) {
            ending.completeExceptionally(e);
        }
    }

    /** A queue that cannot be read is tried again, and meanwhile the last line says why the screen stands still. */
    private void turn(Session session) {
        Terminal.Size size = Terminal.size(1);
        try {
            if (!refreshAt.isAfter(awakeAt)) {
                Moment start = Moment.now();
                refreshAt = awakeAt.plus(Units.SECOND);
                session.refresh();
                Moment rested = start.plus(REST_FACTOR * start.age());
                refreshAt = rested.isAfter(refreshAt) ? rested : refreshAt;
            }
            display.draw(session.screen(size.rows(), size.columns()), size.columns());
        } catch (StokerException e) {
            session.tell(String.valueOf(e.getMessage()));
            display.drawLast(session.footer(size.columns()), size);
        }
    }

    private void readKeys() {
        Fd stdin = new Fd(0);
        Keys keys = new Keys();
        while (!ending.isDone()) {
            if (Poll.ready(List.of(stdin), keys.isUndecided() ? ESCAPE_PAUSE : Units.SECOND)
                    .isEmpty()) {
                keys.pause().forEach(this::press);
            } else if (!ending.isDone()) {
                byte[] bytes = stdin.read(4096);
                if (bytes.length == 0) {
                    ending.complete(Processes.SIGNALLED + Processes.HUP);
                }
                keys.read(Text.decode(bytes)).forEach(this::press);
            }
        }
    }

    private void press(String key) {
        if (key.equals("redraw")) {
            redraw();
        } else if (key.equals("q") && awakeAt.age() > 5 * Units.SECOND) {
            ending.complete(0);
        } else {
            events.add(session -> {
                if (!session.press(key)) {
                    ending.complete(0);
                }
            });
        }
    }

    private void redraw() {
        events.add(_ -> display.forget());
    }

    private void catchSuspend() {
        Signals.on(
                _ -> {
                    display.suspend(this::catchSuspend);
                    redraw();
                },
                "TSTP");
    }

    private static void awaitBriefly(Thread thread) {
        try {
            thread.join(Units.SECOND);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}

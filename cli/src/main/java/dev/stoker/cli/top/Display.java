package dev.stoker.cli.top;

import dev.stoker.os.lock.Suspension;
import dev.stoker.os.terminal.Keyboard;
import dev.stoker.os.terminal.Terminal;
import dev.stoker.view.Console;
import dev.stoker.view.Style;
import java.util.ArrayList;
import java.util.List;

/** The whole terminal, for as long as it is open. Any thread may close it, and nothing is drawn after that. */
final class Display implements AutoCloseable {
    /** The other screen, no cursor, pastes marked, and no wrapping, so a wrong guess of a width spoils one line only. */
    private static final String ENTER = "\033[?1049h\033[?25l\033[?2004h\033[?7l";

    private static final String LEAVE = "\033[0m\033[?7h\033[?2004l\033[?25h\033[?1049l";

    private final Console console;
    private final Keyboard keyboard = new Keyboard();
    private List<String> shown = List.of();
    private boolean open;
    private boolean closed;

    Display(Console console) {
        this.console = console;
    }

    synchronized void open() {
        if (closed) {
            return;
        }
        keyboard.take();
        open = true;
        forget();
        send(ENTER);
    }

    /** Makes the next drawing cover everything. */
    synchronized void forget() {
        shown = List.of();
    }

    /** Writes the lines that have changed. */
    synchronized void draw(List<String> lines, int columns) {
        if (!open) {
            return;
        }
        StringBuilder text = new StringBuilder();
        for (int row = 0; row < lines.size(); row++) {
            if (row >= shown.size() || !lines.get(row).equals(shown.get(row))) {
                String line = Style.fit(lines.get(row), columns);
                // On a full line, erasing the rest would take the last character too.
                text.append("\033[")
                        .append(row + 1)
                        .append("H")
                        .append(line)
                        .append(Style.width(line) < columns ? "\033[K" : "");
            }
        }
        shown = lines;
        send(text.toString());
    }

    /** Replaces the bottom line, and leaves the others as they are. */
    synchronized void drawLast(String line, Terminal.Size size) {
        List<String> lines = new ArrayList<>();
        for (int row = 0; row < size.rows() - 1; row++) {
            lines.add(row < shown.size() - 1 ? shown.get(row) : "");
        }
        lines.add(line);
        draw(lines, size.columns());
    }

    /** Gives the terminal back while the process is stopped. */
    synchronized void suspend(Runnable onReturn) {
        boolean wasOpen = open;
        leave();
        Suspension.stop();
        onReturn.run();
        if (wasOpen) {
            open();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        leave();
    }

    private void leave() {
        if (open) {
            open = false;
            send(LEAVE);
            keyboard.giveBack();
        }
    }

    private void send(String text) {
        console.write(text);
        console.flush();
    }
}

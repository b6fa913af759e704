package dev.stoker.view;

import dev.stoker.model.Units;
import dev.stoker.os.Poll;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Shows a view once, or again each second. */
public final class Watch {
    private Watch() {}

    /** On a terminal the view is redrawn; elsewhere it is printed again when it has changed. */
    public static void show(boolean watching, Console console, BooleanSupplier over, Consumer<Sink<String>> view) {
        if (!watching) {
            view.accept(console::line);
            return;
        }
        Style style = console.stdoutStyle();
        Screen screen = new Screen(style);
        List<String> previous = new ArrayList<>();
        repeat(true, console, over, () -> {
            List<String> lines = new ArrayList<>();
            view.accept(line -> lines.add(line) && lines.size() < 1000);
            if (style.coloured()) {
                console.write(screen.replace("", lines));
            } else if (!lines.equals(previous)) {
                console.line(String.join("\n", lines) + "\n");
            }
            previous.clear();
            previous.addAll(lines);
        });
    }

    public static void repeat(boolean watching, Console console, BooleanSupplier over, Runnable print) {
        while (true) {
            boolean last = !watching || over.getAsBoolean();
            print.run();
            console.flush();
            if (last || !console.isOpen()) {
                return;
            }
            Poll.pause(Units.SECOND);
        }
    }
}

package dev.stoker.cli.top;

import dev.stoker.service.job.Outline;
import java.util.List;
import java.util.Optional;

/** What fills the screen between the title and the line of keys. */
interface Page {
    /** Reads what has changed. */
    void refresh();

    String title();

    /** At most {@code rows} lines that are safe to show. */
    List<String> lines(int rows, int columns);

    /** Moves or scrolls by this many lines, as far as there are any. */
    void move(int lines);

    /** How many lines a page key moves. */
    int height();

    /** The job or task that keys act on. */
    default Optional<Outline.Entry> selected() {
        return Optional.empty();
    }

    /** The keys worth naming, each with its meaning after a space, the least needed last. */
    List<String> hints();
}

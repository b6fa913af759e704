package dev.stoker.view;

import dev.stoker.json.Json;
import dev.stoker.model.Text;
import dev.stoker.service.job.LogSearch;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** {@code stoker logs --grep}. */
public final class MatchView {
    private final Console console;
    private boolean found;

    public MatchView(Console console) {
        this.console = console;
    }

    /** Prints what {@code search} gives to its sink, and says whether that was anything. */
    public boolean print(boolean json, Consumer<Predicate<LogSearch.Match>> search) {
        if (json) {
            StatusJson.printWithList(
                    console,
                    new Json(),
                    "matches",
                    list -> search.accept(match -> {
                        found = true;
                        return list.add(json(match));
                    }));
        } else {
            boolean terminal = console.stdoutStyle().terminal();
            search.accept(match -> {
                found = true;
                return console.line(match.task() + ": " + (terminal ? Text.printable(match.text()) : match.text()));
            });
        }
        return found;
    }

    public static Json json(LogSearch.Match match) {
        return new Json()
                .put("task", match.task().toString())
                .put("attempt", match.attempt())
                .put("line", match.line())
                .put("text", match.text());
    }
}

package dev.stoker.cli.top;

import dev.stoker.view.Style;
import java.util.List;
import java.util.function.Supplier;

/** Lines to scroll through. Long ones are folded. */
final class TextPage implements Page {
    private final String title;
    private final Supplier<List<String>> source;
    private List<String> text = List.of();
    private int top;
    private int height = 1;

    /** The lines must be safe to show, and have no colours. */
    TextPage(String title, Supplier<List<String>> source) {
        this.title = title;
        this.source = source;
    }

    @Override
    public void refresh() {
        text = source.get();
    }

    @Override
    public String title() {
        return title;
    }

    @Override
    public List<String> lines(int rows, int columns) {
        List<String> folded = fold(text, columns);
        height = rows;
        top = Math.max(0, Math.min(top, folded.size() - rows));
        return folded.subList(top, Math.min(folded.size(), top + rows));
    }

    @Override
    public void move(int lines) {
        top = Math.clamp((long) top + lines, 0, Integer.MAX_VALUE);
    }

    @Override
    public int height() {
        return height;
    }

    @Override
    public List<String> hints() {
        return List.of("q back", "↑↓ scroll");
    }

    static List<String> fold(List<String> text, int columns) {
        return text.stream().flatMap(line -> Style.fold(line, columns).stream()).toList();
    }
}

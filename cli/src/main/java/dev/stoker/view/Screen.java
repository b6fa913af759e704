package dev.stoker.view;

import dev.stoker.os.terminal.Terminal;
import java.util.List;

/** Lines at the bottom of a terminal that are drawn again in place. */
final class Screen {
    private final Style style;
    private List<String> shown = List.of();

    Screen(Style style) {
        this.style = style;
    }

    /** The text that replaces the lines shown by {@code above}, which stays, and these lines below it. */
    String replace(String above, List<String> lines) {
        Terminal.Size size = Terminal.size(style.fd());
        List<String> fitted = lines.stream()
                .limit(Math.max(1, size.rows() - 1))
                .map(line -> Style.fit(line, size.columns() - 1))
                .toList();
        if (above.isEmpty() && fitted.equals(shown)) {
            return "";
        }
        // A window that has become narrower has wrapped the old lines.
        int rows = shown.stream()
                .mapToInt(line -> Math.max(1, Math.ceilDiv(Style.width(line), size.columns())))
                .sum();
        StringBuilder text = new StringBuilder(rows == 0 ? "" : "\r\033[" + rows + "A\033[J").append(above);
        fitted.forEach(line -> text.append(line).append('\n'));
        shown = fitted;
        return text.toString();
    }
}

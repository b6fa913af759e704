package dev.stoker.view;

import dev.stoker.model.TaskState;
import dev.stoker.os.Self;
import dev.stoker.os.terminal.Terminal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jline.utils.WCWidth;

/** How one output stream may look. Colour and redrawing are for terminals, and never with {@code NO_COLOR}. */
public record Style(int fd, boolean terminal, boolean coloured) {
    private static final int PIPE_COLUMNS = 80;
    private static final Pattern COLOUR = Pattern.compile("\\e\\[[0-9;]*m");
    private static final String RESET = "\033[0m";

    static Style of(int fd) {
        boolean terminal = Terminal.is(fd);
        Map<String, String> environment = Self.environment();
        boolean plain = !environment.getOrDefault("NO_COLOR", "").isEmpty() || "dumb".equals(environment.get("TERM"));
        return new Style(fd, terminal, terminal && !plain);
    }

    public int columns() {
        String stated = Self.environment().getOrDefault("COLUMNS", "");
        if (terminal) {
            return Terminal.size(fd).columns();
        }
        return stated.matches("[1-9]\\d{1,3}") ? Integer.parseInt(stated) : PIPE_COLUMNS;
    }

    public String state(TaskState state) {
        return paint(state, state.words());
    }

    public String paint(TaskState state, String text) {
        return switch (state) {
            case SUCCEEDED -> paint("32", text);
            case RUNNING -> paint("36", text);
            case FAILED, TIMED_OUT, LOST -> paint("31", text);
            case HELD, CANCELLED, SKIPPED -> paint("33", text);
            case PRUNED -> dim(text);
            case QUEUED -> text;
        };
    }

    public String dim(String text) {
        return paint("2", text);
    }

    public String bold(String text) {
        return paint("1", text);
    }

    public String bar(long done, long total, int length) {
        int filled = (int) (length * done / Math.max(1, total));
        return paint(TaskState.SUCCEEDED, "█".repeat(filled)) + dim("░".repeat(length - filled));
    }

    public String memory(String text) {
        return paint("35", text);
    }

    /** Swaps the colours of a whole line, whatever colours it had. */
    public String inverse(String text) {
        return paint("7", COLOUR.matcher(text).replaceAll(""));
    }

    /** Cuts a text without colours into pieces that fit, wherever that falls. */
    public static List<String> fold(String text, int columns) {
        List<String> pieces = new ArrayList<>();
        int start = 0;
        int used = 0;
        for (int at = 0; at < text.length(); at = text.offsetByCodePoints(at, 1)) {
            int width = width(text.codePointAt(at));
            if (used + width > columns && used > 0) {
                pieces.add(text.substring(start, at));
                start = at;
                used = 0;
            }
            used += width;
        }
        pieces.add(text.substring(start));
        return pieces;
    }

    /** The columns that a text takes, not counting its colours. */
    public static int width(String text) {
        String visible = text.indexOf('\033') < 0 ? text : COLOUR.matcher(text).replaceAll("");
        return visible.codePoints().map(Style::width).sum();
    }

    public static String pad(String text, int columns) {
        return text + " ".repeat(Math.max(0, columns - width(text)));
    }

    /** Breaks a text at spaces. A word that is too long, such as a path, stays whole. */
    public static List<String> wrap(String text, int columns) {
        List<String> lines = new ArrayList<>();
        for (String word : text.split(" ", -1)) {
            if (!lines.isEmpty() && width(lines.getLast()) + 1 + width(word) <= columns) {
                lines.add(lines.removeLast() + " " + word);
            } else {
                lines.add((lines.isEmpty() ? "" : "  ") + word);
            }
        }
        return lines;
    }

    /** Cuts a text that is too wide, and marks the cut. */
    public static String fit(String text, int columns) {
        if (width(text) <= columns) {
            return text;
        }
        Matcher colour = COLOUR.matcher(text);
        int used = 0;
        int at = 0;
        while (at < text.length()) {
            if (colour.region(at, text.length()).lookingAt()) {
                at = colour.end();
                continue;
            }
            used += width(text.codePointAt(at));
            if (used >= columns) {
                break;
            }
            at = text.offsetByCodePoints(at, 1);
        }
        return text.substring(0, at) + (columns > 0 ? "…" : "") + (text.indexOf('\033') < 0 ? "" : RESET);
    }

    private static int width(int codePoint) {
        return codePoint < 0x7F ? 1 : Math.max(0, WCWidth.wcwidth(codePoint));
    }

    private String paint(String code, String text) {
        return coloured && !text.isEmpty() ? "\033[" + code + "m" + text + RESET : text;
    }
}

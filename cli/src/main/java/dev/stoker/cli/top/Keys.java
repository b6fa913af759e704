package dev.stoker.cli.top;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns what a terminal sends into keys: a character, or a name such as {@code up}. Pasted text is no keys. */
final class Keys {
    private static final String PASTE_START = "\033[200~";
    private static final String PASTE_END = "\033[201~";
    private static final Pattern SEQUENCE = Pattern.compile("\\e(?:\\[[0-?]*[ -/]*[@-~]|O[@-~])");
    private static final Pattern UNFINISHED = Pattern.compile("\\e(?:\\[[0-?]{0,16}|O)?");

    private String pending = "";
    private boolean pasting;

    /** Whether what came last may be Escape or the start of another key, which only a pause tells. */
    boolean isUndecided() {
        return !pending.isEmpty() && !pasting;
    }

    List<String> pause() {
        boolean escape = isUndecided() && pending.equals("\033");
        pending = pasting ? pending : "";
        return escape ? List.of("escape") : List.of();
    }

    List<String> read(String input) {
        List<String> keys = new ArrayList<>();
        pending += input;
        while (!pending.isEmpty() && !UNFINISHED.matcher(pending).matches()) {
            Matcher sequence = SEQUENCE.matcher(pending);
            String sent = sequence.lookingAt() ? sequence.group() : pending.substring(0, 1);
            pending = pending.substring(sent.length());
            if (sent.equals(PASTE_START) || sent.equals(PASTE_END)) {
                pasting = sent.equals(PASTE_START);
            } else if (!pasting) {
                keys.add(name(sent));
            }
        }
        return keys;
    }

    private static String name(String sent) {
        return switch (sent.replace("\033O", "\033[")) {
            case "\033[A", "k" -> "up";
            case "\033[B", "j" -> "down";
            case "\033[5~", "b" -> "page up";
            case "\033[6~", " " -> "page down";
            case "\033[H", "\033[1~", "\033[7~", "g" -> "home";
            case "\033[F", "\033[4~", "\033[8~", "G" -> "end";
            case "\r", "\n", "\033[C" -> "enter";
            case "\033", "\033[D" -> "escape";
            case "\177", "\b" -> "backspace";
            case "\f" -> "redraw";
            default -> sent;
        };
    }
}

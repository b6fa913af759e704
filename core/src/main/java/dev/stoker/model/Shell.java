package dev.stoker.model;

import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;

/** Quoting for bash. */
public final class Shell {
    private static final String PLAIN_PUNCTUATION = "_@%+=:,./-";

    /** All but {@code time}, which does what the program would, even where that is not installed. */
    private static final Set<String> RESERVED_WORDS =
            Set.of("case coproc do done elif else esac fi for function if in select then until while".split(" "));

    private Shell() {}

    /** Whether bash reads the text as itself in any position but the first. */
    public static boolean isPlain(String text) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c >= 0x80 || !(Character.isLetterOrDigit(c) || PLAIN_PUNCTUATION.indexOf(c) >= 0)) {
                return false;
            }
        }
        return !text.isEmpty();
    }

    /** One word on one line, readable where possible. */
    public static String quote(String text) {
        return isPlain(text) ? text : forceQuote(text);
    }

    /** One word in printable ASCII, which means the same bytes under any locale. */
    public static String quoteAscii(String text) {
        return isPlain(text) ? text : "$'" + escapeForAnsiC(text) + "'";
    }

    public static String join(List<String> words) {
        StringJoiner line = new StringJoiner(" ");
        for (String word : words) {
            boolean readsAsSyntax = line.length() == 0 && (word.contains("=") || RESERVED_WORDS.contains(word));
            line.add(readsAsSyntax ? forceQuote(word) : quote(word));
        }
        return line.toString();
    }

    static String forceQuote(String text) {
        if (Text.hasRawBytes(text) || text.chars().anyMatch(Character::isISOControl)) {
            return "$'" + escapeForAnsiC(text) + "'";
        }
        return "'" + text.replace("'", "'\\''") + "'";
    }

    static String escapeForAnsiC(String text) {
        StringBuilder out = new StringBuilder();
        for (byte b : Text.encode(text)) {
            if (b == '\\' || b == '\'') {
                out.append('\\').append((char) b);
            } else if (b == '\n') {
                out.append("\\n");
            } else if (b >= ' ' && b < 0x7F) {
                out.append((char) b);
            } else {
                out.append("\\x").append(HexFormat.of().toHexDigits(b));
            }
        }
        return out.toString();
    }
}

package dev.stoker.input;

/** Follows bash's quotes through a command, just far enough to know what a line end means there. */
final class Quoting {
    private static final char NONE = ' ';
    private static final char ANSI_C = 'a';
    private static final char COMMENT = '#';
    private static final char SUBSTITUTION = '$';

    /** What is open, innermost last, each by its opening character or one of the constants. */
    private final StringBuilder open = new StringBuilder();

    private boolean escaping;
    private boolean afterDollar;
    private boolean startsWord = true;
    private int followed;

    void reset() {
        open.setLength(0);
        escaping = false;
        afterDollar = false;
        startsWord = true;
        followed = 0;
    }

    /** Catches up with a command that has grown. */
    void follow(byte[] command, int length) {
        while (followed < length) {
            step((char) (command[followed++] & 0xFF));
        }
    }

    /** Whether the last byte is a backslash that bash drops along with a newline. */
    boolean joinsNextLine() {
        return escaping && !inSingleQuotes();
    }

    /** Whether the last byte, a backslash, stays in the text along with a newline. */
    boolean keepsNextLine() {
        return innermost() == '\'' || (innermost() == ANSI_C && escaping);
    }

    void dropBackslash() {
        escaping = false;
        followed--;
    }

    boolean inQuotes() {
        return inSingleQuotes() || innermost() == '"';
    }

    private boolean inSingleQuotes() {
        return innermost() == '\'' || innermost() == ANSI_C;
    }

    /** Whether the next character is the line's own syntax: not quoted, escaped or in brackets. */
    boolean isOutside() {
        return !isNested() && !escaping;
    }

    boolean isNested() {
        return !open.isEmpty();
    }

    boolean inComment() {
        return innermost() == COMMENT;
    }

    /** Whether a dollar sign would start an expansion here. */
    boolean expands() {
        return !escaping && !inSingleQuotes() && !inComment();
    }

    void step(char c) {
        char context = innermost();
        if (context == COMMENT || context == '\'') {
            closeIf(context == '\'' && c == '\'');
        } else if (escaping) {
            escaping = false;
            afterDollar = false;
            startsWord = false;
        } else if (c == '\\') {
            escaping = true;
        } else {
            boolean endsSubstitution = context == SUBSTITUTION && c == ')';
            stepUnescaped(context, c);
            afterDollar = c == '$' && !afterDollar;
            startsWord = !endsSubstitution && " \t;&|()".indexOf(c) >= 0;
        }
    }

    private void stepUnescaped(char context, char c) {
        if (context == ANSI_C) {
            closeIf(c == '\'');
        } else if (c == closerOf(context)) {
            closeIf(true);
        } else if (context == '`') {
            // Bash joins the lines between backticks before it looks at their quotes.
            return;
        } else if (afterDollar && (c == '(' || c == '{')) {
            open.append(c == '(' ? SUBSTITUTION : c);
        } else if (c == '`' || c == '"') {
            open.append(c);
        } else if (context != '"') {
            stepUnquoted(context, c);
        }
    }

    private void stepUnquoted(char context, char c) {
        boolean inQuotedExpansion = context == '{' && open.length() > 1 && open.charAt(open.length() - 2) == '"';
        if (c == '\'' && !inQuotedExpansion) {
            open.append(afterDollar ? ANSI_C : c);
        } else if (context != '{' && (c == '(' || (c == COMMENT && startsWord))) {
            open.append(c);
        }
    }

    private static int closerOf(char context) {
        return switch (context) {
            case '"', '`' -> context;
            case '(', SUBSTITUTION -> ')';
            case '{' -> '}';
            default -> -1;
        };
    }

    private char innermost() {
        return open.isEmpty() ? NONE : open.charAt(open.length() - 1);
    }

    private void closeIf(boolean closes) {
        if (closes) {
            open.setLength(open.length() - 1);
        }
    }
}

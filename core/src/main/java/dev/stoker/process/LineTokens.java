package dev.stoker.process;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a bash line into words and operators. What is quoted, substituted or a test expression stays one word. */
final class LineTokens {
    private static final Pattern REDIRECTION = Pattern.compile("&>>?|<<<|<<-?|[<>]&|>[>|]|<>|[<>](?!\\()");
    private static final Pattern OPERATOR = Pattern.compile("&&|\\|[|&]?|;;?&|;;?|[&()\n]");

    /** In a substitution, these may bring parentheses and quotes that have no partner. */
    private static final Pattern UNPAIRED = Pattern.compile("(?<![\\w-])case\\s|(?<!<)<<(?!<)|(?<=[\\s(;])#");

    private final String line;
    private final List<Token> tokens = new ArrayList<>();
    private final List<Pattern> hereDocumentEnds = new ArrayList<>();
    private int at;
    private boolean understood = true;

    enum Kind {
        WORD,
        REDIRECTION,
        OPERATOR
    }

    /** {@code end} is the offset in the line just after the token. */
    record Token(Kind kind, String text, int end) {}

    private LineTokens(String line) {
        this.line = line;
    }

    /** Nothing if the line cannot be split with certainty. */
    static Optional<List<Token>> of(String line) {
        LineTokens reader = new LineTokens(line);
        while (reader.at < line.length()) {
            reader.readToken();
        }
        return reader.understood ? Optional.of(reader.tokens) : Optional.empty();
    }

    private void readToken() {
        int start = at;
        if (skip(" ") || skip("\t") || skip("\\\n")) {
            return;
        }
        if (line.startsWith("#", at)) {
            int end = line.indexOf('\n', at);
            at = end < 0 ? line.length() : end;
        } else if (skip("((")) {
            skipNested('(', ')', false);
            understood &= skip(")");
            add(Kind.WORD, start);
        } else if (skip(REDIRECTION)) {
            add(Kind.REDIRECTION, start);
        } else if (skip(OPERATOR)) {
            add(Kind.OPERATOR, start);
            if (line.charAt(start) == '\n') {
                skipHereDocuments();
            }
        } else {
            skipWord();
            if (line.substring(start, at).equals("[[")) {
                skipTest();
            }
            noteHereDocument(line.substring(start, at));
            add(Kind.WORD, start);
        }
    }

    private void add(Kind kind, int start) {
        tokens.add(new Token(kind, line.substring(start, at), at));
    }

    private void skipWord() {
        int start = at;
        while (at < line.length()) {
            boolean takesList = at > start && "=?*+@!".indexOf(line.charAt(at - 1)) >= 0;
            if (skip("<(") || skip(">(") || (takesList && skip("("))) {
                skipNested('(', ')', true);
            } else if (" \t\n;&|<>()".indexOf(line.charAt(at)) >= 0) {
                return;
            } else {
                skipPiece(false);
            }
        }
    }

    private void skipTest() {
        while (at < line.length()) {
            if (skip(" ]]")) {
                return;
            }
            skipPiece(false);
        }
        understood = false;
    }

    /** One character, or all that it opens. */
    private void skipPiece(boolean inDoubleQuotes) {
        if (skip("\\")) {
            at = Math.min(at + 1, line.length());
        } else if (skip("$(")) {
            skipNested('(', ')', !line.startsWith("(", at));
        } else if (skip("${")) {
            skipNested('\0', '}', false);
        } else if (skip("$[")) {
            skipNested('[', ']', false);
        } else if (skip("`")) {
            skipQuoted('`', true);
        } else if (!inDoubleQuotes && skip("$'")) {
            skipQuoted('\'', true);
        } else if (!inDoubleQuotes && skip("'")) {
            skipQuoted('\'', false);
        } else if (!inDoubleQuotes && skip("\"")) {
            while (at < line.length() && line.charAt(at) != '"') {
                skipPiece(true);
            }
            understood &= skip("\"");
        } else if (!skip("$$")) {
            at++;
        }
    }

    private void skipQuoted(char close, boolean escapes) {
        while (at < line.length() && line.charAt(at) != close) {
            at += escapes && line.charAt(at) == '\\' && at + 1 < line.length() ? 2 : 1;
        }
        understood &= skip(String.valueOf(close));
    }

    private void skipNested(char open, char close, boolean holdsCommands) {
        int depth = 1;
        while (at < line.length()) {
            char next = line.charAt(at);
            depth += next == open ? 1 : next == close ? -1 : 0;
            understood &= !(holdsCommands && matcher(UNPAIRED).lookingAt());
            skipPiece(false);
            if (depth == 0) {
                return;
            }
        }
        understood = false;
    }

    private void noteHereDocument(String word) {
        String before = tokens.isEmpty() ? "" : tokens.getLast().text();
        if (before.equals("<<") || before.equals("<<-")) {
            String indent = before.equals("<<") ? "" : "\t*";
            hereDocumentEnds.add(
                    Pattern.compile("(?md)^" + indent + Pattern.quote(word.replaceAll("['\"\\\\]", "")) + "$"));
        }
    }

    private void skipHereDocuments() {
        for (Pattern end : hereDocumentEnds) {
            Matcher found = matcher(end);
            at = found.find() ? Math.min(found.end() + 1, line.length()) : line.length();
        }
        hereDocumentEnds.clear();
    }

    private boolean skip(String text) {
        boolean found = line.startsWith(text, at);
        at += found ? text.length() : 0;
        return found;
    }

    private boolean skip(Pattern pattern) {
        Matcher matcher = matcher(pattern);
        boolean found = matcher.lookingAt();
        at = found ? matcher.end() : at;
        return found;
    }

    private Matcher matcher(Pattern pattern) {
        return pattern.matcher(line).region(at, line.length()).useTransparentBounds(true);
    }
}

package dev.stoker.model;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Fills the placeholders of a bash line so that each value stays one piece of text. It follows the line's quoting just
 * far enough to know how a value must be written where it stands.
 */
final class ShellTemplate {
    private static final Pattern HERE_DOCUMENT =
            Pattern.compile("<<(-?)[ \\t]*((?:'[^']*'|\"[^\"]*\"|\\\\.|[^\\s;&|<>()'\"\\\\])++)");
    private static final Pattern ENDS_IN_VARIABLE = Pattern.compile("\\$[A-Za-z_]\\w*\\z");
    private static final Pattern CASE_START = Pattern.compile("case\\s+(\"[^\"]*\"|\\S)++\\s+in\\s");
    private static final int LONGEST_VARIABLE = 256;

    private enum Context {
        BARE,
        PARENTHESES,
        /** Where a closing parenthesis ends a pattern. */
        CASE,
        BACKTICKS,
        BRACES,
        SINGLE,
        ANSI_C,
        DOUBLE,
        QUOTED_EXPANSION,
        ARITHMETIC,
        ARITHMETIC_GROUP,
        DOCUMENT,
        LITERAL_DOCUMENT
    }

    private record Document(String delimiter, boolean literal, boolean indented) {
        boolean endsAt(String line) {
            return delimiter.equals(indented ? line.replaceFirst("^\t+", "") : line);
        }
    }

    private final String text;
    private final Map<String, String> values;
    private final StringBuilder out = new StringBuilder();
    private final Deque<Context> contexts = new ArrayDeque<>(List.of(Context.BARE));
    private final Deque<Document> documents = new ArrayDeque<>();
    private int at;
    private int escapeEnd = -1;

    ShellTemplate(String text, Map<String, String> values) {
        this.text = text;
        this.values = values;
    }

    String fill() {
        while (at < text.length()) {
            if (endDocument()) {
                continue;
            }
            String name = Placeholders.nameAt(text, at);
            String value = name == null ? null : values.get(name);
            if (name != null && value != null) {
                at += name.length() + 2;
                write(value);
            } else {
                step();
            }
        }
        return out.toString();
    }

    private void step() {
        Context context = contexts.getFirst();
        if (context == Context.LITERAL_DOCUMENT) {
            copy(1);
        } else if (context != Context.SINGLE && sees("\\")) {
            stepOverEscape(context);
        } else if (context == Context.SINGLE || context == Context.ANSI_C) {
            leaveOrCopy("'");
        } else if (!enterExpansion(context)) {
            switch (context) {
                case DOUBLE -> leaveOrCopy("\"");
                case DOCUMENT -> copy(1);
                case QUOTED_EXPANSION -> {
                    if (!enter("\"", Context.DOUBLE)) {
                        leaveOrCopy("}");
                    }
                }
                case ARITHMETIC, ARITHMETIC_GROUP -> {
                    if (!enter("(", Context.ARITHMETIC_GROUP)) {
                        leaveOrCopy(context == Context.ARITHMETIC ? "))" : ")");
                    }
                }
                default -> stepUnquoted(context);
            }
        }
    }

    /** Inside quotes a backslash before a brace is just a backslash, as in a Windows path or a pattern. */
    private void stepOverEscape(Context context) {
        String name = at + 1 < text.length() ? Placeholders.nameAt(text, at + 1) : null;
        if (name != null && values.containsKey(name) && (context == Context.DOUBLE || context == Context.DOCUMENT)) {
            out.append('\\');
            copy(1);
        } else {
            escapeEnd = sees("\\\n") ? -1 : at + 2;
            copy(2);
        }
    }

    private boolean enterExpansion(Context context) {
        if (context == Context.BACKTICKS && sees("`")) {
            leaveOrCopy("`");
            return true;
        }
        boolean quoted =
                context == Context.DOUBLE || context == Context.DOCUMENT || context == Context.QUOTED_EXPANSION;
        return enter("$((", Context.ARITHMETIC)
                || enter("$(", Context.PARENTHESES)
                || enter("${", quoted ? Context.QUOTED_EXPANSION : Context.BRACES)
                || enter("`", Context.BACKTICKS);
    }

    private void stepUnquoted(Context context) {
        boolean startsWord = at == 0 || (at != escapeEnd && " \t\n;&|(".indexOf(text.charAt(at - 1)) >= 0);
        if (sees("#") && startsWord && context != Context.BRACES && context != Context.BACKTICKS) {
            copy(lineEnd() - at);
        } else if (startsWord
                && sees("case")
                && CASE_START.matcher(text).region(at, text.length()).lookingAt()) {
            enter("case", Context.CASE);
        } else if (startsWord && sees("esac") && context == Context.CASE) {
            leaveOrCopy("esac");
        } else if (sees("<<<")) {
            copy(3);
        } else if (sees("<<")) {
            announceDocument();
        } else if (sees("\n")) {
            copy(1);
            beginDocument();
        } else if (sees(context == Context.BRACES ? "}" : ")")
                && context != Context.BARE
                && context != Context.CASE
                && context != Context.BACKTICKS) {
            contexts.pop();
            copy(1);
        } else if (!enter("$'", Context.ANSI_C)
                && !enter("'", Context.SINGLE)
                && !enter("\"", Context.DOUBLE)
                && !enter("((", Context.ARITHMETIC)
                && !enter("(", Context.PARENTHESES)
                && (sees("{ ") || !enter("{", Context.BRACES))) {
            copy(1);
        }
    }

    private void announceDocument() {
        Matcher document = HERE_DOCUMENT.matcher(text).region(at, text.length());
        if (document.lookingAt()) {
            String delimiter = document.group(2).replaceAll("['\"\\\\]", "");
            documents.add(new Document(
                    delimiter,
                    !delimiter.equals(document.group(2)),
                    !document.group(1).isEmpty()));
            copy(document.end() - at);
        } else {
            copy(2);
        }
    }

    private void beginDocument() {
        if (!documents.isEmpty() && !contexts.contains(Context.DOCUMENT)) {
            contexts.push(documents.getFirst().literal ? Context.LITERAL_DOCUMENT : Context.DOCUMENT);
        }
    }

    private boolean endDocument() {
        Context context = contexts.getFirst();
        if ((context != Context.DOCUMENT && context != Context.LITERAL_DOCUMENT)
                || text.charAt(at - 1) != '\n'
                || !documents.getFirst().endsAt(text.substring(at, lineEnd()))) {
            return false;
        }
        copy(lineEnd() - at + 1);
        contexts.pop();
        documents.removeFirst();
        beginDocument();
        return true;
    }

    private void write(String value) {
        Context context = contexts.getFirst();
        boolean afterVariable = ENDS_IN_VARIABLE
                .matcher(out)
                .region(Math.max(0, out.length() - LONGEST_VARIABLE), out.length())
                .find();
        String written = switch (context) {
            case SINGLE -> value.replace("'", "'\\''");
            case ANSI_C -> Shell.escapeForAnsiC(value);
            case DOUBLE -> (afterVariable ? "\"\"" : "") + escapeForDoubleQuotes(value);
            case QUOTED_EXPANSION -> "\"" + escapeForDoubleQuotes(value) + "\"";
            case ARITHMETIC, ARITHMETIC_GROUP -> escape(value, "\\$`\"'()");
            case DOCUMENT -> (afterVariable ? "${_+}" : "") + keepTabs(escape(withinDocument(value), "\\$`"));
            case LITERAL_DOCUMENT -> withinDocument(value);
            default -> {
                // Digits before a redirection would name a descriptor, and a comma would split braces.
                boolean misread =
                        afterVariable || sees(">") || sees("<") || (context == Context.BRACES && value.contains(","));
                yield misread ? Shell.forceQuote(value) : Shell.quote(value);
            }
        };
        out.append(contexts.contains(Context.BACKTICKS) ? escapeForBackticks(written) : written);
    }

    /** Brace expansion takes the quotes inside a quoted expansion for closing ones, so separators step out of them. */
    private String escapeForDoubleQuotes(String value) {
        String escaped = escape(value, "\\$`\"");
        boolean nested = contexts.stream().limit(2).anyMatch(Context.QUOTED_EXPANSION::equals);
        return nested && value.contains("{") ? escaped.replaceAll(",|\\.\\.", "\"$0\"") : escaped;
    }

    /** An empty expansion shields a tab from a here-document that strips its indentation. */
    private String keepTabs(String written) {
        return documents.getFirst().indented ? written.replace("\t", "${_+}\t") : written;
    }

    private String escapeForBackticks(String written) {
        List<Context> outward = List.copyOf(contexts);
        boolean inDoubleQuotes = outward.get(outward.indexOf(Context.BACKTICKS) + 1) == Context.DOUBLE;
        return escape(written, inDoubleQuotes ? "\\$`\"" : "\\$`");
    }

    private String withinDocument(String value) {
        Document document = documents.getFirst();
        if (value.lines().anyMatch(document::endsAt)) {
            throw new UsageException("a value contains the line '" + document.delimiter
                    + "', which would end the command's here-document; choose another delimiter");
        }
        return value;
    }

    private static String escape(String value, String special) {
        StringBuilder escaped = new StringBuilder();
        for (int i = 0; i < value.length(); i++) {
            char c = value.charAt(i);
            escaped.append(special.indexOf(c) >= 0 ? "\\" : "").append(c);
        }
        return escaped.toString();
    }

    private boolean enter(String opening, Context context) {
        if (!sees(opening)) {
            return false;
        }
        contexts.push(context);
        copy(opening.length());
        return true;
    }

    private void leaveOrCopy(String closing) {
        if (sees(closing)) {
            contexts.pop();
            copy(closing.length());
        } else {
            copy(1);
        }
    }

    private boolean sees(String expected) {
        return text.startsWith(expected, at);
    }

    private int lineEnd() {
        int end = text.indexOf('\n', at);
        return end < 0 ? text.length() : end;
    }

    private void copy(int length) {
        int end = Math.min(text.length(), at + length);
        out.append(text, at, end);
        at = end;
    }
}

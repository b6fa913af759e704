package dev.stoker.input;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A line of bash, split into its commands without running it. A subshell or a substitution stays one word. */
public final class ShellLine {
    private static final Set<String> OPENERS = Set.of("if", "while", "until", "{");
    private static final Set<String> HEADERS = Set.of("for", "select", "case");
    private static final Set<String> CLOSERS = Set.of("fi", "done", "esac", "}");
    private static final Set<String> CONNECTIVES = Set.of("then", "elif", "else", "do", "!", "time");
    private static final Pattern VARIABLE = Pattern.compile("\\$(?:\\{[#!]?)?([A-Za-z_]\\w*|[?!])");
    private static final int NOWHERE = Integer.MAX_VALUE;

    private final String text;
    private final List<Step> steps = new ArrayList<>();
    private final List<String> functions = new ArrayList<>();
    private final Map<String, Integer> variables = new LinkedHashMap<>();
    private List<String> words = new ArrayList<>();
    private int end;
    private int depth;
    private int functionDepth = NOWHERE;
    private int fallbackDepth = NOWHERE;
    private boolean namesFunction;
    private boolean awaitsTarget;
    private boolean awaitsCommand;
    private boolean hereDocument;
    private boolean inQuotes;

    /**
     * A simple command, with its words as typed and without its redirections.
     *
     * @param isFallback whether it runs only if the one before it fails
     */
    public record Step(List<String> words, boolean isFallback) {}

    private ShellLine(String text) {
        this.text = text;
    }

    public static ShellLine of(String text) {
        ShellLine line = new ShellLine(text);
        line.split();
        return line;
    }

    /** Those in the body of a function are left out. */
    public List<Step> steps() {
        return steps;
    }

    /** The line without its comment. */
    public String code() {
        return text.substring(0, end);
    }

    List<String> definedFunctions() {
        return functions;
    }

    /** Where the line first expands each variable. */
    Map<String, Integer> expansions() {
        return variables;
    }

    /** Whether bash would read on: a block, a quote or a bracket is open, or the line ends in an operator. */
    boolean isUnfinished() {
        return depth > 0 || inQuotes || awaitsCommand || functionDepth != NOWHERE;
    }

    boolean hasHereDocument() {
        return hereDocument;
    }

    private void split() {
        Quoting quoting = new Quoting();
        int start = 0;
        for (; end < text.length(); end++) {
            char c = text.charAt(end);
            // Most characters are inside a word, where they change nothing. A file may have millions of lines.
            if (isOrdinary(c) && isOrdinary(at(end - 1))) {
                continue;
            }
            boolean outside = quoting.isOutside();
            if (c == '$' && quoting.expands()) {
                noteExpansion();
            }
            quoting.step(c);
            if (outside && quoting.inComment()) {
                break;
            }
            hereDocument |= outside && c == '<' && at(end + 1) == '<' && at(end + 2) != '<' && at(end - 1) != '<';
            boolean separates = outside && separates(c);
            if (separates || (outside && (c == ' ' || c == '\t'))) {
                addWord(text.substring(start, end));
                start = end + 1;
            }
            if (separates) {
                endCommand(c);
            }
        }
        addWord(text.substring(start, end));
        endStep();
        inQuotes = end == text.length() && quoting.isNested();
    }

    private void noteExpansion() {
        Matcher variable = VARIABLE.matcher(text).region(end, text.length());
        if (variable.lookingAt() && at(end - 1) != '$') {
            variables.putIfAbsent(variable.group(1), end);
        }
    }

    private boolean separates(char c) {
        boolean redirects = at(end - 1) == '>' || at(end - 1) == '<' || (c == '&' && at(end + 1) == '>');
        return c == ';' || c == '\n' || c == ')' || ((c == '&' || c == '|') && !redirects);
    }

    private void endCommand(char separator) {
        if (separator == ')') {
            // What came before it is a pattern of a case.
            words.clear();
        }
        endStep();
        boolean second = at(end - 1) == '&' || at(end - 1) == '|';
        awaitsCommand = separator == '|' || (separator == '&' && second);
        if (separator == '|' && second) {
            fallbackDepth = Math.min(fallbackDepth, depth);
        } else if (depth <= fallbackDepth) {
            fallbackDepth = NOWHERE;
        }
    }

    private void addWord(String word) {
        if (word.isEmpty()) {
            return;
        }
        awaitsCommand = false;
        if (awaitsTarget) {
            awaitsTarget = false;
        } else if (!isRedirection(word) && !definesFunction(word) && !(words.isEmpty() && isKeyword(word))) {
            words.add(word);
            // A keyword may follow these without a semicolon.
            if (word.equals("]]") || (words.size() == 1 && word.startsWith("("))) {
                endStep();
            }
        }
    }

    private boolean isRedirection(String word) {
        int operator = skip(word, 0, "0123456789&");
        if (operator == word.length() || "<>".indexOf(word.charAt(operator)) < 0) {
            return false;
        }
        awaitsTarget = skip(word, operator, "<>&|") == word.length();
        return true;
    }

    private static int skip(String word, int from, String characters) {
        int index = from;
        while (index < word.length() && characters.indexOf(word.charAt(index)) >= 0) {
            index++;
        }
        return index;
    }

    private static boolean isOrdinary(char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '-' && c <= '9') || c == '_';
    }

    private boolean definesFunction(String word) {
        if (words.isEmpty() && word.equals("function")) {
            namesFunction = true;
            return true;
        }
        if (!namesFunction && words.size() > 1) {
            return false;
        }
        int brackets = word.endsWith("()") || word.endsWith("(){") ? word.lastIndexOf("()") : -1;
        boolean hasBrackets = brackets >= 0 && word.indexOf('=') < 0 && words.size() == (brackets == 0 ? 1 : 0);
        if (brackets == 0 && words.isEmpty() && functionDepth != NOWHERE) {
            depth += word.endsWith("{") ? 1 : 0;
            return true;
        }
        if (!namesFunction && !hasBrackets) {
            return false;
        }
        String name = brackets < 0 ? word : word.substring(0, brackets);
        functions.add(name.isEmpty() && !words.isEmpty() ? words.removeFirst() : name);
        namesFunction = false;
        functionDepth = Math.min(functionDepth, depth);
        depth += word.endsWith("{") ? 1 : 0;
        return true;
    }

    private boolean isKeyword(String word) {
        if (OPENERS.contains(word) || HEADERS.contains(word)) {
            depth++;
            return OPENERS.contains(word);
        }
        if (CLOSERS.contains(word)) {
            depth = Math.max(0, depth - 1);
            functionDepth = depth <= functionDepth ? NOWHERE : functionDepth;
            return true;
        }
        return CONNECTIVES.contains(word);
    }

    private void endStep() {
        if (words.isEmpty()) {
            return;
        }
        if (functionDepth == NOWHERE) {
            steps.add(new Step(words, fallbackDepth != NOWHERE));
        } else if (depth <= functionDepth) {
            // The function's body was a subshell.
            functionDepth = NOWHERE;
        }
        words = new ArrayList<>();
    }

    private char at(int index) {
        return index >= 0 && index < text.length() ? text.charAt(index) : ' ';
    }
}

package dev.stoker.cli.options;

import dev.stoker.model.Shell;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Recognises GNU parallel's ways to give a command its items, and writes the Stoker line that does the same. */
public final class ParallelHabits {
    private static final Pattern MARK = Pattern.compile("::::?\\+?");
    private static final Pattern SLOT = Pattern.compile("(?<!\\$)\\{(\\d?)}");
    private static final Pattern PATH_SLOT = Pattern.compile("(?<!\\$)\\{\\d?(\\.|/|//|/\\.)}");
    private static final Pattern OWN_BRACES =
            Pattern.compile("(?<![\\w.-])(parallel|env_parallel|xargs|find|fd|rush)(?![\\w./-])");
    private static final Pattern WORD = Pattern.compile("(?:'[^']*'|\"[^\"]*\"|\\S)++");

    private final List<String> flags;
    private final List<String> command;
    private final boolean isLine;
    private final Function<List<String>, String> typed;

    private ParallelHabits(
            List<String> flags, List<String> command, boolean isLine, Function<List<String>, String> typed) {
        this.flags = flags;
        this.command = command;
        this.isLine = isLine;
        this.typed = typed;
    }

    /**
     * The warning for a command line, if it needs one.
     *
     * @param line the value of {@code -c}, or empty
     * @param hasItems whether stdin may hold items that nothing reads
     * @param typed makes a line of bash of Stoker's arguments
     */
    public static Optional<String> warning(
            List<String> arguments, String line, boolean hasItems, Function<List<String>, String> typed) {
        int dashes = arguments.indexOf("--");
        if (dashes >= 0) {
            List<String> program = arguments.subList(dashes + 1, arguments.size());
            return new ParallelHabits(arguments.subList(0, dashes), program, false, typed).review(hasItems);
        }
        if (line.indexOf('{') < 0 && !line.contains(":::")) {
            return Optional.empty();
        }
        List<String> flags = new ArrayList<>(arguments);
        flags.removeAll(List.of("-c", "--command", line, "-c" + line, "--command=" + line));
        List<String> words =
                WORD.matcher(line).results().map(word -> word.group()).toList();
        return new ParallelHabits(flags, words, true, typed).review(hasItems);
    }

    private Optional<String> review(boolean hasItems) {
        int mark = nextMark(0);
        String text = String.join(" ", command.subList(0, mark));
        boolean piped = hasItems
                && text.contains("{")
                && (text.contains("{}") || PATH_SLOT.matcher(text).find());
        if (mark == 0
                || (mark == command.size() && !piped)
                || OWN_BRACES.matcher(text).find()) {
            return Optional.empty();
        }
        String finding = mark < command.size()
                ? "::: is GNU parallel's; Stoker passes it and the items after it to one task"
                : "Stoker neither reads piped items nor fills GNU parallel's {}, so one task runs as typed";
        Matcher path = PATH_SLOT.matcher(text);
        String advice = path.find()
                ? "Stoker has nothing for " + path.group() + "; put the values in a table, and give it to --params."
                : mark < command.size()
                        ? listed(mark)
                        : "For a task per item, pipe them into: { echo item; cat; } | "
                                + line(List.of("--params", "-"), List.of("item"), mark);
        return Optional.of("warning: " + finding + "\n" + advice);
    }

    private String listed(int first) {
        List<String> names = new ArrayList<>();
        List<String> parameters = new ArrayList<>();
        String feed = "";
        for (int mark = first; mark < command.size(); mark = nextMark(mark + 1)) {
            List<String> items = command.subList(mark + 1, nextMark(mark + 1));
            String name = nextMark(first + 1) == command.size() ? "item" : "item" + (names.size() + 1);
            names.add(name);
            if (command.get(mark).equals(":::") && !items.isEmpty()) {
                parameters.addAll(List.of(
                        "-p", name + "=" + items.stream().map(this::value).collect(Collectors.joining(","))));
            } else if (command.get(mark).equals("::::") && items.size() == 1 && feed.isEmpty()) {
                feed = "{ echo " + name + "; cat " + Shell.quote(items.getFirst()) + "; } | ";
                parameters.addAll(List.of("--params", "-"));
            } else {
                return "For a task per row, put the values in a table with a header, and give it to --params.";
            }
        }
        return "For a task per item, write: " + feed + line(parameters, names, first);
    }

    private String line(List<String> parameters, List<String> names, int end) {
        List<String> all = names.stream().map(name -> "{" + name + "}").toList();
        List<String> words = new ArrayList<>();
        for (String word : command.subList(0, end)) {
            if (word.equals("{}")) {
                words.addAll(all);
            } else {
                words.add(SLOT.matcher(word).replaceAll(slot -> fill(slot.group(1), all)));
            }
        }
        if (words.equals(command.subList(0, end))) {
            words.addAll(all);
        }
        List<String> arguments = new ArrayList<>(flags);
        arguments.addAll(parameters);
        // GNU parallel gives a quoted command to the shell.
        boolean needsShell = isLine || words.getFirst().contains(" ");
        arguments.add(needsShell ? "-c" : "--");
        arguments.addAll(needsShell ? List.of(String.join(" ", words)) : words);
        return typed.apply(arguments);
    }

    private static String fill(String position, List<String> all) {
        if (position.isEmpty()) {
            return String.join(" ", all);
        }
        int index = Integer.parseInt(position) - 1;
        return index >= 0 && index < all.size() ? all.get(index) : "$0";
    }

    /** An item as {@code -p} takes it. */
    private String value(String item) {
        if ((Shell.isPlain(item) && !item.contains(",") && !item.contains(".."))
                || (isLine && item.matches("['\"].*"))) {
            return item;
        }
        return item.contains("\"") ? "'" + item + "'" : '"' + item + '"';
    }

    private int nextMark(int from) {
        int mark = from;
        while (mark < command.size() && !MARK.matcher(command.get(mark)).matches()) {
            mark++;
        }
        return mark;
    }
}

package dev.stoker.input;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells a script from a list of commands: in a script, a line needs what an earlier one did to its shell. */
public final class ScriptCheck {
    private static final int MOST_NAMES = 10_000;
    private static final Pattern DIRECTIVE = Pattern.compile("#(SBATCH|PBS|BSUB)\\s+-");
    private static final Pattern OTHER_LANGUAGE =
            Pattern.compile("#!.*\\b(python[\\d.]*|perl|ruby|Rscript|julia|node)");
    private static final Pattern ASSIGNMENT = Pattern.compile("([A-Za-z_]\\w*)(\\[[^]]*])?\\+?=");
    private static final Pattern ACTIVATION = Pattern.compile("\"?(\\$\\(|`).*\\b(hook|init|env|shellenv|activate)\\b");
    private static final Set<String> DECLARATIONS = Set.of("export", "declare", "typeset", "readonly");
    private static final String VARIABLE = "variable";

    private final Map<String, Integer> variables = new HashMap<>();
    private final Map<String, Integer> functions = new HashMap<>();
    private @Nullable Dependence ifFollowed;
    private boolean begun;

    /**
     * Why the input is a script.
     *
     * @param reason what goes wrong with that line when each line has a shell of its own
     * @param interpreter the program that runs the whole script
     */
    public record Dependence(int line, String reason, String interpreter) {
        Dependence(int line, String reason) {
            this(line, reason, "bash");
        }
    }

    public Optional<Dependence> seeComment(int number, String comment) {
        Matcher directive = DIRECTIVE.matcher(comment);
        if (directive.lookingAt()) {
            return Optional.of(new Dependence(number, "#" + directive.group(1) + " options would be ignored"));
        }
        Matcher language = OTHER_LANGUAGE.matcher(comment);
        return number == 1 && language.lookingAt()
                ? Optional.of(new Dependence(number, "this is a " + language.group(1) + " script", language.group(1)))
                : Optional.empty();
    }

    /** Takes the commands in their order. The dependence may be one of the line before. */
    public Optional<Dependence> see(int number, ShellLine line) {
        Optional<Dependence> found =
                Optional.ofNullable(ifFollowed).or(() -> need(line).map(reason -> new Dependence(number, reason)));
        ifFollowed = effect(line)
                .map(effect -> new Dependence(number, Notes.excerpt(line.code().strip()) + " " + effect))
                .orElse(null);
        remember(number, line);
        begun = true;
        return found;
    }

    /** What the line does that makes sense only with the lines after it. */
    private static Optional<String> effect(ShellLine line) {
        if (line.hasHereDocument()) {
            return Optional.of("starts a here-document, whose lines would run as commands");
        }
        if (line.isUnfinished()) {
            return Optional.of("goes on in the next line");
        }
        boolean works = false;
        boolean prepares = !line.definedFunctions().isEmpty();
        Set<String> changed = new HashSet<>();
        for (ShellLine.Step step : line.steps()) {
            String setting = setting(step.words());
            if (setting == null) {
                // In `cd data || exit`, the cd is all that the line is for.
                works |= !step.isFallback();
                prepares &= step.isFallback();
            } else {
                // After the work, `cd ..` undoes a cd, and `code=$?` matters only if a later line reads it.
                boolean first = changed.add(setting);
                prepares |= !works || (first && !setting.equals(VARIABLE));
            }
        }
        return prepares ? Optional.of("would not reach the lines after it") : Optional.empty();
    }

    /** Which part of the shell's state a command changes, or null for one that does work. */
    private static @Nullable String setting(List<String> words) {
        int first = assignments(words);
        if (first == words.size()) {
            return VARIABLE;
        }
        String name = words.get(first);
        List<String> arguments = words.subList(first + 1, words.size());
        String verb = arguments.isEmpty() ? "" : arguments.getFirst();
        return switch (name) {
            case "cd", "pushd", "popd" -> "directory";
            case "source", ".", "workon", "deactivate" -> "environment";
            case "export", "unset" -> hasOperand(arguments) ? "environment" : null;
            case "conda", "mamba", "micromamba", "pyenv", "spack", "module", "ml" ->
                verb.matches("(de)?activate|(un)?load|add|purge|use|swap|switch|restore|reset") ? "environment" : null;
            case "eval" -> ACTIVATION.matcher(verb).lookingAt() ? "environment" : null;
            case "declare", "typeset", "readonly", "shopt", "ulimit", "umask", "alias", "trap" ->
                hasOperand(arguments) ? name : null;
            case "set" -> arguments.isEmpty() ? null : name;
            case "exec" -> arguments.isEmpty() ? name : null;
            default -> null;
        };
    }

    /** Without one, or with -p, these commands only print. */
    private static boolean hasOperand(List<String> arguments) {
        return !arguments.contains("-p") && arguments.stream().anyMatch(word -> !word.startsWith("-"));
    }

    /** What the line needs of an earlier one. */
    private Optional<String> need(ShellLine line) {
        for (Map.Entry<String, Integer> expansion : line.expansions().entrySet()) {
            String name = expansion.getKey();
            Integer origin = variables.get(name);
            if (origin != null && !sets(line.code().substring(0, expansion.getValue()), name)) {
                return Optional.of("$" + name + " would not have the value that line " + origin + " gives it");
            }
            if (begun && (name.equals("?") || name.equals("!")) && startsWithUseOf(line, "$" + name)) {
                return Optional.of("$" + name + " would know nothing of the line before");
            }
        }
        for (ShellLine.Step step : functions.isEmpty() ? List.<ShellLine.Step>of() : line.steps()) {
            String name = step.words()
                    .get(Math.min(assignments(step.words()), step.words().size() - 1));
            if (functions.containsKey(name) && !line.definedFunctions().contains(name)) {
                return Optional.of("the function " + name + " of line " + functions.get(name) + " would be unknown");
            }
        }
        return Optional.empty();
    }

    private static boolean startsWithUseOf(ShellLine line, String expansion) {
        // Inside a subshell or a substitution, it may be about a command in there.
        return !line.steps().isEmpty()
                && line.steps().getFirst().words().stream()
                        .anyMatch(word -> word.contains(expansion) && !word.matches("(?s).*[(`'].*"));
    }

    /** Whether this start of a line gives the variable a value. The {@code lr=} of {@code lr=$lr} does not. */
    private static boolean sets(String start, String name) {
        return Pattern.compile("(?<![\\w.+-])" + name + "(\\[[^]]*])?\\+?=(?!\"?$)"
                        + "|\\b(for|select|read|mapfile|readarray|printf -v)\\b[^;]*\\b" + name + "\\b")
                .matcher(start)
                .find();
    }

    private void remember(int number, ShellLine line) {
        if (variables.size() + functions.size() > MOST_NAMES) {
            return;
        }
        line.definedFunctions().forEach(name -> functions.put(name, number));
        for (ShellLine.Step step : line.steps()) {
            // In `A=1 ./fit`, only the program gets the variable.
            List<String> words = step.words();
            if (DECLARATIONS.contains(words.getFirst()) || assignments(words) == words.size()) {
                words.stream()
                        .map(ASSIGNMENT::matcher)
                        .filter(Matcher::lookingAt)
                        .forEach(assignment -> variables.put(assignment.group(1), number));
            }
        }
    }

    /** How many words at the start of a command are assignments. */
    private static int assignments(List<String> words) {
        int count = 0;
        while (count < words.size()
                && words.get(count).indexOf('=') > 0
                && ASSIGNMENT.matcher(words.get(count)).lookingAt()) {
            count++;
        }
        return count;
    }
}

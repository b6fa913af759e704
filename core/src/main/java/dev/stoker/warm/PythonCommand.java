package dev.stoker.warm;

import dev.stoker.model.Command;
import dev.stoker.model.Shell;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Recognises commands that start Python on a script or a module. The helper looks at the arguments more closely. */
public final class PythonCommand {
    private static final String NAME = "python(?:3(?:\\.\\d+)?)?";
    private static final String UNQUOTED = "[^\\s'\"\\\\`;&|<>()]";
    private static final String WORD = "(?:" + UNQUOTED + "++|'[^']*+'|\"[^\"\\\\`(]*+\")*+";
    private static final Pattern PROGRAM = Pattern.compile("(?:.*/)?" + NAME);
    private static final Pattern LINE_START = Pattern.compile("[ \\t]*(?:cd +" + WORD + " *&& *)?(?:[A-Za-z_]\\w*="
            + WORD + "[ \\t]+)*+(?:[\\w.~${}/+@-]*/)?" + NAME + "(?=[ \\t]+(?!-c)\\S)");

    /** A line that has put Python in the background may signal it by its pid, which is not that of a forked task. */
    private static final Pattern BACKGROUND = Pattern.compile("(?<![&<>|])&(?![&>])");

    private PythonCommand() {}

    /** Why the command cannot be forked warm; nothing if it may be. */
    public static Optional<String> obstacle(Command command) {
        boolean python = command instanceof Command.Argv(List<String> words)
                ? PROGRAM.matcher(words.getFirst()).matches()
                        && words.size() > 1
                        && !words.get(1).startsWith("-c")
                : LINE_START.matcher(command.shellLine()).lookingAt();
        if (!python) {
            return Optional.of("the command is not `python SCRIPT` or `python -m MODULE`");
        }
        return command instanceof Command.Argv
                        || !BACKGROUND.matcher(command.shellLine()).find()
                ? Optional.empty()
                : Optional.of("the line has an &");
    }

    /** Why no command can be forked warm in this environment; nothing if one may be. */
    static Optional<String> obstacle(Map<String, String> environment) {
        if (environment.containsKey("PYTHONHOME")) {
            return Optional.of("PYTHONHOME is set");
        }
        return environment.keySet().stream().anyMatch(name -> name.startsWith("BASH_FUNC_python"))
                ? Optional.of("python is a shell function")
                : Optional.empty();
    }

    /** The command with more arguments for the interpreter, ahead of its own. It must have no obstacle. */
    static Command withArguments(Command command, List<String> first) {
        if (command instanceof Command.Argv argv) {
            List<String> words = new ArrayList<>(argv.arguments());
            words.addAll(1, first);
            return new Command.Argv(words);
        }
        String line = command.shellLine();
        Matcher start = LINE_START.matcher(line);
        return start.lookingAt()
                ? new Command.Verbatim(start.group() + " " + Shell.join(first) + line.substring(start.end()))
                : command;
    }
}

package dev.stoker.process;

import dev.stoker.model.Command;
import dev.stoker.model.Shell;
import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** How a command becomes the arguments of a program. */
public final class Bash {
    private static final Set<String> OWN_WORDS = Set.of(
            (". : alias bg bind break builtin caller case cd command compgen complete compopt continue coproc declare"
                            + " dirs disown do done echo elif else enable esac eval exec exit export false fc fg fi for"
                            + " function getopts hash help history if in jobs kill let local logout mapfile popd printf"
                            + " pushd pwd read readarray readonly return select set shift shopt source suspend test then"
                            + " time times trap true type typeset ulimit umask unalias unset until wait while")
                    .split(" ", -1));

    /** Keeps every argument under the kernel's 128 KiB, even at three bytes a character. */
    private static final int LONGEST_ARGUMENT = 40_000;

    private static final String PATH = locate();

    private Bash() {}

    public static String path() {
        return PATH;
    }

    /**
     * A line that is just a program and plain words skips the shell, which would only {@code exec} it.
     *
     * @param setup a line to run first in the same shell, or empty
     */
    public static List<String> arguments(String setup, Command command, Map<String, String> environment) {
        if (command instanceof Command.Argv argv) {
            return setup.isEmpty() ? argv.arguments() : running(LineScript.of(setup, "exec -- " + argv.shellLine()));
        }
        String line = command.shellLine();
        List<String> words = List.of(line.split(" ", -1));
        if (setup.isEmpty()
                && isProgram(words.getFirst(), environment)
                && words.stream().allMatch(Shell::isPlain)) {
            return words;
        }
        return running(LineScript.of(setup, line));
    }

    private static List<String> running(String line) {
        // Without --norc, Debian's bash reads ~/.bashrc when it finds the variables of an SSH login.
        List<String> arguments = new ArrayList<>(List.of(PATH, "--norc", "-c"));
        if (line.length() <= LONGEST_ARGUMENT) {
            arguments.addAll(List.of("--", line, "bash"));
            return arguments;
        }
        arguments.addAll(List.of("eval \"set --; $(printf %s \"$@\")\"", "bash"));
        byte[] bytes = Text.encode(line);
        for (int at = 0; at < bytes.length; at += LONGEST_ARGUMENT) {
            arguments.add(Text.decode(bytes, at, Math.min(LONGEST_ARGUMENT, bytes.length - at)));
        }
        return arguments;
    }

    private static boolean isProgram(String word, Map<String, String> environment) {
        return !word.contains("=")
                && !word.startsWith("%")
                && !OWN_WORDS.contains(word)
                && !environment.containsKey("BASH_FUNC_" + word + "%%")
                && !environment.containsKey("BASH_ENV")
                && !environment.containsKey("SHELLOPTS");
    }

    private static String locate() {
        return Files.isExecutable(Path.of("/bin/bash"))
                ? "/bin/bash"
                : OsPaths.program("bash", Self.environment(), Path.of("/"))
                        .map(OsPaths::text)
                        .orElseThrow(() -> new StokerException("bash is not installed; Stoker runs tasks with it"));
    }
}

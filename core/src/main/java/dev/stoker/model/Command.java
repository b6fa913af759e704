package dev.stoker.model;

import java.util.List;
import java.util.Map;

/** What a task runs: exact arguments, or a line for bash. */
public sealed interface Command {
    /** The command as one line of bash. */
    String shellLine();

    /** The pieces of text in which placeholders may stand. */
    List<String> pieces();

    /** Puts values in place of their placeholders. Any other braces stay as typed. */
    Command fill(Map<String, String> values);

    record Argv(List<String> arguments) implements Command {
        @Override
        public String shellLine() {
            return Shell.join(arguments);
        }

        @Override
        public List<String> pieces() {
            return arguments;
        }

        @Override
        public Argv fill(Map<String, String> values) {
            return new Argv(arguments.stream()
                    .map(argument -> Placeholders.fill(argument, values))
                    .toList());
        }
    }

    /** A line in which braces are only ever the shell's. */
    record Verbatim(String shellLine) implements Command {
        @Override
        public List<String> pieces() {
            return List.of(shellLine);
        }

        @Override
        public Verbatim fill(Map<String, String> values) {
            return this;
        }
    }

    record Line(String text) implements Command {
        @Override
        public String shellLine() {
            return text;
        }

        @Override
        public List<String> pieces() {
            return List.of(text);
        }

        @Override
        public Line fill(Map<String, String> values) {
            return text.indexOf('{') < 0 ? this : new Line(new ShellTemplate(text, values).fill());
        }
    }
}

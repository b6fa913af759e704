package dev.stoker.api;

import dev.stoker.model.Axis;
import dev.stoker.model.Placeholders;
import java.util.List;
import java.util.stream.Stream;

/**
 * A program or a line of bash, with parameters for a sweep. It is immutable.
 *
 * {@snippet :
 * Command sweep = Command.of("python", "train.py", "--lr", "{lr}", "--seed", "{seed}")
 *         .withParameter("lr", List.of("1e-3", "1e-4"))
 *         .withParameter("seed", List.of(1, 2, 3));
 * }
 *
 * <p>The placeholders are the parameters' names, <code>{gpu}</code>, <code>{job}</code>, <code>{task}</code> and
 * <code>{port}</code>. A value stays one piece of text, whatever it holds.
 */
public final class Command {
    final dev.stoker.model.Command template;
    final List<Axis> axes;

    private Command(dev.stoker.model.Command template, List<Axis> axes) {
        template.pieces().forEach(piece -> Checks.text(piece, "a command"));
        this.template = template;
        this.axes = axes;
    }

    /**
     * {@return a command of exactly these arguments, which no shell parses}
     *
     * @param arguments the program, then its arguments
     */
    public static Command of(String... arguments) {
        return of(List.of(arguments));
    }

    /**
     * {@return a command of exactly these arguments, which no shell parses}
     *
     * @param arguments the program, then its arguments
     */
    public static Command of(List<String> arguments) {
        Checks.require(!arguments.isEmpty(), "a command needs a program");
        return new Command(new dev.stoker.model.Command.Argv(List.copyOf(arguments)), List.of());
    }

    /**
     * {@return a command that bash runs}
     *
     * @param line of bash
     */
    public static Command shell(String line) {
        Checks.require(!line.isBlank(), "a shell line cannot be blank");
        return new Command(new dev.stoker.model.Command.Line(line), List.of());
    }

    /**
     * {@return this command with a task for each value} Several parameters make a grid, in which the last varies
     * fastest.
     *
     * @param name of the placeholder
     * @param values each written by its {@code toString}
     */
    public Command withParameter(String name, List<?> values) {
        Checks.require(
                Placeholders.isName(name),
                "'" + name + "' is not a name; one starts with a letter and goes on with letters, digits, _, - or .");
        Checks.require(!values.isEmpty(), "the parameter " + name + " has no values");
        List<Axis.Segment> literals = values.stream()
                .<Axis.Segment>map(value -> new Axis.Literal(Checks.text(value.toString(), "a value")))
                .toList();
        return new Command(
                template,
                Stream.concat(axes.stream(), Stream.of(new Axis(name, literals)))
                        .toList());
    }

    @Override
    public String toString() {
        return template.shellLine();
    }
}

package dev.stoker.cli.options;

import java.util.Objects;
import java.util.Stack;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;

/** Takes another program's options as a value, even if they start like one of Stoker's. Repeats add up. */
public final class ForeignOptions implements CommandLine.IParameterConsumer {
    @Override
    public void consumeParameters(Stack<String> words, CommandLine.Model.ArgSpec option, CommandSpec command) {
        if (words.isEmpty()) {
            throw new ParameterException(
                    command.commandLine(),
                    "the options after " + ((CommandLine.Model.OptionSpec) option).longestName() + " are missing");
        }
        option.setValue(Objects.toString(option.getValue(), "") + " " + words.pop());
    }
}

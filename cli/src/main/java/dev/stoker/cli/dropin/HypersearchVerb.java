package dev.stoker.cli.dropin;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import dev.stoker.service.dropin.Hypersearch;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Stack;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

@Command(
        name = "simple_hypersearch",
        description = "Drop-in: prints a command for each point of a grid.",
        sortOptions = false,
        footer = {
            "%nExample:",
            "  simple_hypersearch 'train.py --lr {lr}' -p lr 0.1 0.01 |",
            "    simple_gpu_scheduler --gpus 0 1"
        })
public final class HypersearchVerb implements Verb {
    @Parameters(paramLabel = "PATTERN", description = "The command, with {NAME} for each value; {{ and }} give braces.")
    String pattern = "";

    @Option(
            names = {"-p", "--parameter"},
            paramLabel = "NAME VALUE...",
            parameterConsumer = NameAndValues.class,
            description = "A parameter and its values.")
    Map<String, List<String>> parameters = new LinkedHashMap<>();

    @Option(names = "--sampling-mode", paramLabel = "MODE", description = "shuffled_grid, the default, or grid.")
    String mode = "shuffled_grid";

    @Option(names = "--n-samples", paramLabel = "N", description = "Prints only the first N.")
    @Nullable
    String samples;

    @Option(names = "--seed", paramLabel = "S", description = "The seed of the order.")
    @Nullable
    String seed;

    static final class NameAndValues implements CommandLine.IParameterConsumer {
        @Override
        public void consumeParameters(Stack<String> words, CommandLine.Model.ArgSpec option, CommandSpec command) {
            List<String> taken = Argparse.values(words);
            if (taken.isEmpty()) {
                throw new ParameterException(command.commandLine(), "-p takes a name and its values");
            }
            ((HypersearchVerb) command.userObject()).parameters.put(taken.getFirst(), taken.subList(1, taken.size()));
        }
    }

    @Override
    public int run(Invocation call) {
        if (!mode.equals("grid") && !mode.equals("shuffled_grid")) {
            throw new UsageException("--sampling-mode takes shuffled_grid or grid, not " + Shell.quote(mode));
        }
        long drawn = seed == null
                ? ThreadLocalRandom.current().nextLong()
                : Argparse.integer("--seed", seed).longValue();
        Long order = mode.equals("grid") ? null : drawn;
        long most = samples == null
                ? Long.MAX_VALUE
                : (long) Argparse.integer("--n-samples", samples).doubleValue();
        if (parameters.containsValue(List.of())) {
            call.console().note("warning: a -p has a name and no values, so the grid is empty");
        }
        Hypersearch.print(pattern, parameters, order, most, call.console()::line);
        return ExitCode.SUCCESS;
    }
}

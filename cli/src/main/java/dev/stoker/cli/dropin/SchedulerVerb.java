package dev.stoker.cli.dropin;

import dev.stoker.agent.AgentListener;
import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Interruption;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.model.Counts;
import dev.stoker.model.Task;
import dev.stoker.model.Text;
import dev.stoker.service.dropin.DropIns;
import dev.stoker.service.run.Run;
import dev.stoker.view.Console;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Stack;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

@Command(
        name = "simple_gpu_scheduler",
        description = "Drop-in: runs each line of stdin on the next free GPU.",
        footer = {
            "%nExits with 0 whatever the commands return.",
            "%nExample:",
            "  simple_gpu_scheduler --gpus 0 1 2 < commands.txt"
        })
public final class SchedulerVerb implements Verb {
    @Option(
            names = "--gpus",
            required = true,
            arity = "1..*",
            parameterConsumer = Slots.class,
            paramLabel = "ID",
            description = "A slot for each: 0 1 2 or 0,1,2. An id may repeat, and 0,1 2,3 is two slots of two GPUs.")
    List<String> gpus = new ArrayList<>();

    /** Commas separate the slots only if there is a single word. A later --gpus replaces an earlier one. */
    static final class Slots implements CommandLine.IParameterConsumer {
        @Override
        public void consumeParameters(Stack<String> words, CommandLine.Model.ArgSpec option, CommandSpec command) {
            List<String> taken = Argparse.values(words);
            if (taken.isEmpty()) {
                throw new ParameterException(command.commandLine(), "--gpus names no GPU");
            }
            List<String> slots = taken.size() == 1
                    ? ids(taken.getFirst())
                    : taken.stream().map(word -> String.join(",", ids(word))).toList();
            ((SchedulerVerb) command.userObject()).gpus = slots.isEmpty() ? List.of("") : slots;
        }

        private static List<String> ids(String list) {
            return Stream.of(list.split(",", -1))
                    .map(String::strip)
                    .filter(id -> !id.isEmpty())
                    .toList();
        }
    }

    @Override
    public int run(Invocation call) {
        Console console = call.console();
        if (DropIns.hasNullStdin()) {
            return ExitCode.SUCCESS;
        }
        try (Run run = DropIns.scheduler(call.workspace(), gpus)) {
            Interruption interruption = new Interruption(run, console::note);
            run.execute(new AgentListener() {
                @Override
                public void starting(Task task) {
                    String line = task.command().shellLine();
                    String gpu =
                            Objects.requireNonNull(task.latest()).location().gpuList();
                    console.line("Processing command `"
                            + (console.stdoutStyle().terminal() ? Text.printable(line) : line) + "` on gpu " + gpu);
                    console.flush();
                }

                @Override
                public void notice(String message) {
                    console.note(message);
                }
            });
            Counts counts = run.counts(call.workspace());
            if (counts.failures() > 0) {
                console.note(counts.failures() + " of " + Text.count(counts.total(), "command")
                        + " failed; `stoker status " + run.job().id() + "` lists them");
            }
            return interruption.exitCode(run.isIncomplete() ? ExitCode.USAGE : ExitCode.SUCCESS);
        }
    }
}

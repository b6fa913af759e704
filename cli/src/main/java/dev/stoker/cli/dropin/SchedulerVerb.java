package dev.stoker.cli.dropin;

import dev.stoker.agent.AgentListener;
import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Interruption;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.model.Counts;
import dev.stoker.model.Task;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.service.dropin.DropIns;
import dev.stoker.service.run.Run;
import dev.stoker.view.Console;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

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
            split = ",",
            paramLabel = "ID",
            description = "The GPUs; an id that is repeated is a further slot.")
    List<String> gpus = new ArrayList<>();

    @Override
    public int run(Invocation call) {
        Console console = call.console();
        List<String> ids =
                gpus.stream().map(String::strip).filter(id -> !id.isEmpty()).toList();
        if (ids.isEmpty()) {
            throw new UsageException("--gpus names no GPU");
        }
        if (DropIns.hasNullStdin()) {
            return ExitCode.SUCCESS;
        }
        try (Run run = DropIns.scheduler(call.workspace(), ids)) {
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

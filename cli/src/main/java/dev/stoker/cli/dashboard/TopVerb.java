package dev.stoker.cli.dashboard;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.cli.top.Top;
import dev.stoker.os.Self;
import dev.stoker.os.terminal.Terminal;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "top",
        description = "Shows devices, cores and tasks on the whole screen, live.",
        footer = {
            "%nKeys open a log, cancel, retry and change priority; ? lists them and q quits.",
            "Without a terminal, it prints the view once.",
            "%nExamples:",
            "  stoker top",
            "  stoker top /nfs/embed"
        })
public final class TopVerb implements Verb {
    @Parameters(
            arity = "0..1",
            paramLabel = "JOB",
            description = "Only this job: an id, a name, last, or a shared directory.")
    @Nullable
    String job;

    @Override
    public int run(Invocation call) {
        Top top = new Top(call.workspace(), job, call.console());
        if (!Terminal.is(0)
                || !Terminal.is(1)
                || "dumb".equals(Self.environment().get("TERM"))) {
            top.print();
            return ExitCode.SUCCESS;
        }
        call.sendNotesTo(top::tell);
        return top.run();
    }
}

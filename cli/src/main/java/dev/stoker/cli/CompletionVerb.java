package dev.stoker.cli;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.model.Shell;
import dev.stoker.model.TaskState;
import dev.stoker.model.UsageException;
import dev.stoker.service.job.Inspector;
import java.util.EnumSet;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "completion",
        description = "Prints the completion script for bash or zsh.",
        footer = {"%nExample, for ~/.bashrc or ~/.zshrc:", "  source <(stoker completion bash)"})
final class CompletionVerb implements Verb {
    private static final int LATEST_JOBS = 50;

    @Parameters(arity = "0..1", paramLabel = "SHELL", description = "bash or zsh.")
    String shell = "bash";

    @Option(names = "--jobs", hidden = true, description = "Prints the ids and names that the script offers.")
    boolean jobs;

    @Override
    public int run(Invocation call) {
        if (jobs) {
            printJobs(call);
            return ExitCode.SUCCESS;
        }
        if (!shell.equals("bash") && !shell.equals("zsh")) {
            throw new UsageException("there is completion for bash and zsh, not for " + Shell.quote(shell));
        }
        // The script finds out by itself which of the two is reading it.
        call.console().line(CompletionScript.of(Main.commandLine().getCommandSpec()));
        return ExitCode.SUCCESS;
    }

    /** A name that would need quotes is left out, since the shell inserts an offer as it is. */
    private static void printJobs(Invocation call) {
        Stream<String> known = new Inspector(call.workspace())
                .jobs(LATEST_JOBS, EnumSet.allOf(TaskState.class)).stream()
                        .flatMap(status -> Stream.of(
                                status.job().reference(),
                                status.job().isShared()
                                        ? ""
                                        : status.job().spec().name()));
        Stream.concat(Stream.of("last"), known)
                .filter(Shell::isPlain)
                .distinct()
                .forEach(call.console()::line);
    }
}

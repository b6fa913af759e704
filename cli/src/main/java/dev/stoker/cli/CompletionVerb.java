package dev.stoker.cli;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "completion",
        description = "Prints the completion script for bash or zsh.",
        footer = {"%nExample, for ~/.bashrc or ~/.zshrc:", "  source <(stoker completion bash)"})
final class CompletionVerb implements Verb {
    @Parameters(arity = "0..1", paramLabel = "SHELL", description = "bash or zsh.")
    String shell = "bash";

    @Override
    public int run(Invocation call) {
        if (!shell.equals("bash") && !shell.equals("zsh")) {
            throw new UsageException("there is completion for bash and zsh, not for " + Shell.quote(shell));
        }
        // The script finds out by itself which of the two is reading it.
        call.console().line(AutoComplete.bash("stoker", Main.commandLine()));
        return ExitCode.SUCCESS;
    }
}

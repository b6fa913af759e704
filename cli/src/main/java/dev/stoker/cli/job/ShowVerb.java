package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.json.Json;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.service.job.JobStatus;
import dev.stoker.service.repeat.Recipe;
import dev.stoker.service.repeat.StoredJob;
import dev.stoker.view.Console;
import dev.stoker.view.RecipeView;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "show",
        description = "Prints the command that would submit a job again.",
        sortOptions = false,
        footer = {"%nExamples:", "  stoker show last", "  stoker show 12 --commands > commands.txt"})
public final class ShowVerb implements Verb {
    @Parameters(paramLabel = "JOB", description = "An id, a name, last, or a shared directory.")
    String reference = "";

    @Option(names = "--commands", description = "Prints the lines that its file or pipe gave instead.")
    boolean commands;

    @Option(names = "--table", description = "Prints the rows of its --params instead, as JSON Lines.")
    boolean table;

    @Option(names = "--json", description = "Prints JSON.")
    boolean json;

    @Override
    public int run(Invocation call) {
        if (commands ? table || json : table && json) {
            throw new UsageException("give just one of --commands, --table and --json");
        }
        JobStatus status = call.inspector().wholeJob(reference).status();
        StoredJob job = new StoredJob(call.workspace(), status.job());
        Console console = call.console();
        Stream<String> lines;
        if (commands) {
            lines = job.commands().map(console.stdoutStyle().terminal() ? Text::printable : line -> line);
        } else if (table) {
            // Unlike the form for users, this one keeps bytes that are not UTF-8.
            lines = job.table().map(Json::toString);
        } else {
            lines = json
                    ? Stream.of(Json.forUsers(RecipeView.json(status, Recipe.of(job))))
                    : RecipeView.lines(Recipe.of(job)).stream();
        }
        lines.takeWhile(_ -> console.isOpen()).forEach(console::line);
        return ExitCode.SUCCESS;
    }
}

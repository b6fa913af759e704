package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.Values;
import dev.stoker.service.job.Cleaner;
import dev.stoker.view.Phrases;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "clean",
        description = "Removes finished jobs with their logs. --resume forgets them too.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  stoker clean --older-than 7d",
            "  stoker clean 12 13",
            "  stoker clean --all --dry-run"
        })
public final class CleanVerb implements Verb {
    @Parameters(paramLabel = "JOB", description = "The jobs to remove, whatever their age.")
    List<String> references = new ArrayList<>();

    @Option(
            names = "--older-than",
            paramLabel = "TIME",
            description = "Removes jobs that ended this long ago. Default: 30d.")
    String age = "30d";

    @Option(names = "--all", description = "Removes every finished job.")
    boolean all;

    @Option(names = "--outputs", description = "Also removes snapshots that tasks wrote files into.")
    boolean outputs;

    @Option(names = "--dry-run", description = "Says what would go, and removes nothing.")
    boolean dryRun;

    @Override
    public int run(Invocation call) {
        long least = Values.duration("--older-than", age);
        Cleaner cleaner = new Cleaner(call.workspace(), dryRun, outputs);
        Cleaner.Cleaned cleaned = references.isEmpty()
                ? cleaner.endedBefore(all ? Long.MAX_VALUE : System.currentTimeMillis() - least)
                : cleaner.clean(references.stream()
                        .map(reference -> call.inspector().queuedJob(reference, "clean"))
                        .toList());
        String jobs = Text.count(cleaned.jobs().size(), "job")
                + (cleaned.jobs().isEmpty()
                        ? ""
                        : ": " + Phrases.list(cleaned.jobs(), cleaned.jobs().size()));
        boolean tooYoung = cleaned.jobs().isEmpty() && references.isEmpty() && !all;
        call.console()
                .note((dryRun ? "would remove " : "removed ")
                        + jobs
                        + (cleaned.bytes() > 0 ? " (" + Units.size(cleaned.bytes()) + ")" : "")
                        + (tooYoung
                                ? "; only those that ended " + age + " ago go, unless you give --older-than or --all"
                                : ""));
        return ExitCode.SUCCESS;
    }
}

package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.cli.options.AmendmentOptions;
import dev.stoker.cli.options.SelectionOptions;
import dev.stoker.service.job.Adjustment;
import dev.stoker.service.job.Difference;
import dev.stoker.service.job.Selection;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "set",
        description = "Changes a job's devices, needs, limits or policy.",
        customSynopsis = "stoker set OPTION... JOB...",
        sortOptions = false,
        footer = {
            "%nNo task is ended or queued again, except by a shorter limit.",
            "%nExamples:",
            "  stoker set sweep -j 2 --timeout 8h",
            "  stoker set last --gpus 0,1 --unset stall"
        })
public final class SetVerb implements Verb {
    @Parameters(arity = "0..*", paramLabel = "JOB", description = "Ids, names or last.")
    List<String> references = new ArrayList<>();

    @Option(names = "--all", description = SelectionOptions.ALL)
    boolean all;

    @Mixin
    AmendmentOptions amendment = new AmendmentOptions();

    @Override
    public int run(Invocation call) {
        List<Selection> jobs = SelectionOptions.read(call.inspector(), references, all);
        List<Difference> differences = Adjustment.set(jobs, amendment.read());
        if (jobs.isEmpty()) {
            call.console().note("every job has ended");
        }
        differences.forEach(difference -> call.console().note(difference.describe()));
        for (Selection job : jobs) {
            if (differences.stream()
                    .noneMatch(difference -> difference.job() == job.job().id())) {
                call.console().note(job + ": nothing has changed, as it has these settings");
            } else if (job.job().isFinished()) {
                call.console().note(job + " has ended, so that counts only for `stoker retry` and `stoker add`");
            }
        }
        return ExitCode.SUCCESS;
    }
}

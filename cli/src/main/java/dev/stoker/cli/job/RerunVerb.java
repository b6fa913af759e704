package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.cli.options.AmendmentOptions;
import dev.stoker.cli.options.SettingFlags;
import dev.stoker.json.Json;
import dev.stoker.service.job.Amendment;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.repeat.Rerun;
import dev.stoker.view.RecipeView;
import dev.stoker.view.StatusJson;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "rerun",
        description = "Submits a job again, as a new one, and prints its id.",
        customSynopsis = "stoker rerun [OPTION]... JOB",
        sortOptions = false,
        footer = {
            "%nOptions change the copy of JOB; the rest stays as stored, and stoker.toml is not read.",
            "%nExamples:",
            "  stoker rerun last",
            "  stoker rerun train --downstream --wait",
            "  stoker rerun 12 -g 2 --name wider"
        })
public final class RerunVerb implements Verb {
    @Parameters(paramLabel = "JOB", description = "An id, a name, last, or a shared directory.")
    String reference = "";

    @Option(names = "--downstream", description = "Repeats the jobs that come after it too, and prints an id for each.")
    boolean downstream;

    @Option(names = "--wait", description = "Blocks until they end, then exits as run would.")
    boolean waits;

    @Option(names = "--json", description = "Prints JSON.")
    boolean json;

    @Option(names = "--unset", split = ",", paramLabel = "FLAG", description = AmendmentOptions.UNSET)
    List<String> unset = new ArrayList<>();

    @Mixin
    CommandSpec settings = SettingFlags.of(Rerun.settings());

    @Override
    public int run(Invocation call) {
        Inspector inspector = call.inspector();
        List<Rerun.Repeated> reruns = Rerun.of(
                call.workspace(),
                inspector.wholeJob(reference).job(),
                Amendment.of(SettingFlags.given(settings), unset),
                downstream);
        if (json) {
            call.console().line(Json.forUsers(RecipeView.json(inspector, reruns)));
        } else {
            reruns.forEach(
                    rerun -> call.console().line(StatusJson.id(rerun.job()).toString()));
        }
        call.console().flush();
        return waits
                ? WaitVerb.await(
                        call,
                        reruns.stream()
                                .map(rerun -> inspector.handle(rerun.job()).whole())
                                .toList())
                : ExitCode.SUCCESS;
    }
}

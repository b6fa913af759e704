package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.cli.options.AmendmentOptions;
import dev.stoker.cli.options.SelectionOptions;
import dev.stoker.model.Text;
import dev.stoker.service.job.Amendment;
import dev.stoker.service.job.Retry;
import dev.stoker.service.job.Selection;
import dev.stoker.service.job.Target;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "retry",
        description = "Runs again what did not succeed, in the background.",
        customSynopsis = "stoker retry [OPTION]... JOB|TASK...",
        sortOptions = false,
        footer = {
            "%nOptions change the whole job; the rest stays as submitted.",
            "%nExamples:",
            "  stoker retry last --wait",
            "  stoker retry sweep --state failed",
            "  stoker retry 12 -g 2 --timeout 8h"
        })
public final class RetryVerb implements Verb {
    @Mixin
    SelectionOptions selection = new SelectionOptions();

    @Option(names = "--wait", description = "Blocks until they end, then exits as run would.")
    boolean waits;

    @Option(names = "--resnapshot", description = "Runs in a new frozen copy of the git work tree.")
    boolean resnapshot;

    @Mixin
    AmendmentOptions amendment = new AmendmentOptions();

    @Override
    public int run(Invocation call) {
        List<Selection> targets = selection.read(call.inspector());
        Amendment changes = amendment.read();
        if (targets.isEmpty()) {
            call.console().note("every job has ended, and --all passes those over; name the jobs to retry");
        }
        if (waits) {
            targets.forEach(Selection::awaitCancelled);
        }
        // Chosen now, since the retry changes their states.
        List<Target> awaited = waits
                ? targets.stream().flatMap(target -> target.targets().stream()).toList()
                : List.of();

        Retry.Result result = Retry.of(targets, changes, resnapshot);
        result.differences().forEach(difference -> call.console().note(difference.describe()));
        List<Integer> counts = result.counts();
        for (int i = 0; i < targets.size(); i++) {
            call.console().note(targets.get(i) + ": queued " + Text.count(counts.get(i), "task") + " again");
        }
        return waits ? WaitVerb.await(call, awaited) : ExitCode.SUCCESS;
    }
}

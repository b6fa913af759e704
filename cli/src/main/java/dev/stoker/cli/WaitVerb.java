package dev.stoker.cli;

import dev.stoker.cli.view.Summary;
import dev.stoker.model.Job;
import dev.stoker.model.TaskState;
import dev.stoker.service.Control;
import dev.stoker.service.Hindsight;
import dev.stoker.service.Inspector;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "wait",
        description = "Blocks until jobs end, then exits as run would.",
        footer = {"%nExamples:", "  stoker wait last", "  stoker wait 12 13 && ./plot"})
final class WaitVerb implements Verb {
    @Parameters(arity = "1..*", paramLabel = "JOB", description = "Ids, names, last, or tasks like 12.3.")
    List<String> references = new ArrayList<>();

    @Override
    public int run(Invocation call) {
        Inspector inspector = call.inspector();
        return await(call, references.stream().map(inspector::target).toList(), job -> advise(call, inspector, job));
    }

    /** Says why {@code --fast} would have helped, if it would. */
    static void advise(Invocation call, Inspector inspector, Job job) {
        new Hindsight(call.workspace()).advice(inspector, job).forEach(call.console()::say);
    }

    static int await(Invocation call, List<Inspector.Target> targets) {
        return await(call, targets, _ -> {});
    }

    private static int await(Invocation call, List<Inspector.Target> targets, Consumer<Job> afterSummary) {
        Inspector inspector = call.inspector();
        Control control = new Control(call.workspace());
        boolean succeeded = true;
        for (Inspector.Target target : targets) {
            Inspector.JobStatus status = control.await(target);
            if (target.index() == null) {
                new Summary(call.console(), inspector, status).print("", true);
                afterSummary.accept(status.job());
                succeeded &= status.counts().allSucceeded();
            } else {
                TaskState state = inspector.task(target).state();
                call.console().note(target + ": " + state.words());
                succeeded &= state == TaskState.SUCCEEDED;
            }
            if (!status.job().isFinished() && status.unattended()) {
                call.console()
                        .note("job " + status.job().reference() + " has not ended: " + inspector.whyWaiting(status));
            }
        }
        return ExitCode.of(succeeded);
    }
}

package dev.stoker.cli;

import dev.stoker.cli.view.Summary;
import dev.stoker.model.TaskState;
import dev.stoker.service.Control;
import dev.stoker.service.Inspector;
import java.util.ArrayList;
import java.util.List;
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
        return await(call, references.stream().map(call.inspector()::target).toList());
    }

    static int await(Invocation call, List<Inspector.Target> targets) {
        Inspector inspector = call.inspector();
        Control control = new Control(call.workspace());
        boolean succeeded = true;
        for (Inspector.Target target : targets) {
            Inspector.JobStatus status = control.await(target);
            if (target.index() == null) {
                new Summary(call.console(), inspector, status).print("", true);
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

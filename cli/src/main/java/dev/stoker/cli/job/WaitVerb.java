package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.cli.options.SelectionOptions;
import dev.stoker.model.Attempt;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.service.job.FailureCause;
import dev.stoker.service.job.JobHandle;
import dev.stoker.service.job.JobStatus;
import dev.stoker.service.job.Target;
import dev.stoker.service.report.AdviceEvidence;
import dev.stoker.view.IncidentReport;
import dev.stoker.view.Phrases;
import dev.stoker.view.Style;
import dev.stoker.view.Summary;
import java.util.List;
import java.util.function.Consumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "wait",
        description = "Blocks until jobs end, then exits as run would.",
        footer = {"%nExamples:", "  stoker wait last", "  stoker wait 12 13 && ./plot"})
public final class WaitVerb implements Verb {
    @Mixin
    SelectionOptions selection = new SelectionOptions();

    @Override
    public int run(Invocation call) {

        return await(
                call,
                selection.read(call.inspector()).stream()
                        .flatMap(chosen -> chosen.targets().stream())
                        .toList(),
                job -> advise(call, job));
    }

    /** Says why {@code --fast} would have helped, if it would. */
    static void advise(Invocation call, JobHandle job) {
        new AdviceEvidence(call.workspace()).advice(job).forEach(call.console()::say);
    }

    static int await(Invocation call, List<Target> targets) {
        return await(call, targets, _ -> {});
    }

    private static int await(Invocation call, List<Target> targets, Consumer<JobHandle> afterSummary) {

        boolean succeeded = true;
        for (Target target : targets) {
            JobStatus status = target.await();
            if (target.index() == null) {
                new Summary(call.console(), status).print("", true);
                afterSummary.accept(status.handle());
                succeeded &= status.counts().allSucceeded();
            } else {
                Task task = target.task();
                TaskState state = task.state();
                call.console().note(target + ": " + state.words() + failure(status.handle(), task));
                IncidentReport.of(status.handle(), task)
                        .forEach(line -> call.console().say("  " + line));
                succeeded &= state.isDone();
            }
            if (!status.job().isFinished() && status.unattended()) {
                call.console().note("job " + status.job().reference() + " has not ended: " + status.whyWaiting());
            }
        }
        return ExitCode.of(succeeded);
    }

    private static String failure(JobHandle job, Task task) {
        Attempt latest = task.latest();
        if (latest == null || !task.state().isFailure()) {
            return "";
        }
        String error = FailureCause.of(latest, job.log(latest)).text();
        return " (" + Phrases.attempt(latest) + ")" + (error.isEmpty() ? "" : ": " + Style.fit(error, 300));
    }
}

package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.service.job.JobHandle;
import dev.stoker.service.job.Target;
import dev.stoker.view.Console;
import dev.stoker.view.Phrases;
import java.util.EnumSet;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "why",
        description = "Says why a task waits, or why it failed.",
        footer = {"%nExamples:", "  stoker why 12.3", "  stoker why last"})
public final class WhyVerb implements Verb {
    @Parameters(paramLabel = "TASK", description = "A task like 12.3. For a job, the first task in each state.")
    String reference = "";

    @Override
    public int run(Invocation call) {
        Target target = call.inspector().target(reference);
        JobHandle job = target.handle();
        Console console = call.console();
        if (target.index() != null || target.job().tasks() == 1) {
            explain(console, job, target.task());
            return ExitCode.SUCCESS;
        }
        Counts counts = job.status().counts();
        console.line(target + ": " + counts.describe());
        for (TaskState state : EnumSet.complementOf(EnumSet.of(TaskState.SUCCEEDED, TaskState.RUNNING))) {
            if (counts.of(state) > 0) {
                job.visit(EnumSet.of(state), task -> {
                    explain(console, job, task);
                    return false;
                });
            }
        }
        return ExitCode.SUCCESS;
    }

    private static void explain(Console console, JobHandle job, Task task) {
        String why = job.why(task);
        console.line("task " + task.id() + " " + console.stdoutStyle().state(task.state())
                + (why.isEmpty() ? "" : ": " + Text.printable(why)));
        console.line("  command: " + Text.printable(task.command().shellLine()));
        for (Attempt attempt : job.attempts(task)) {
            console.line("  attempt " + attempt.number() + ": " + Phrases.attempt(attempt));
        }
        Attempt latest = task.latest();
        if (latest != null && latest.ending() != null && task.state() != TaskState.SUCCEEDED) {
            Phrases.logExcerpt(job.log(latest)).forEach(console::line);
        }
    }
}

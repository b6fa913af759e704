package dev.stoker.cli;

import dev.stoker.cli.view.Console;
import dev.stoker.cli.view.Phrases;
import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.service.Inspector;
import java.util.EnumSet;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "why",
        description = "Says why a task waits, or why it failed.",
        footer = {"%nExamples:", "  stoker why 12.3", "  stoker why last"})
final class WhyVerb implements Verb {
    @Parameters(paramLabel = "TASK", description = "A task like 12.3. For a job, the first task in each state.")
    String reference = "";

    @Override
    public int run(Invocation call) {
        Inspector inspector = call.inspector();
        Inspector.Target target = inspector.target(reference);
        Job job = target.job();
        Console console = call.console();
        if (target.index() != null || job.tasks() == 1) {
            explain(console, inspector, job, inspector.task(target));
            return ExitCode.SUCCESS;
        }
        Counts counts = inspector.status(job).counts();
        console.line("job " + job.reference() + ": " + counts.describe());
        for (TaskState state : EnumSet.complementOf(EnumSet.of(TaskState.SUCCEEDED, TaskState.RUNNING))) {
            if (counts.of(state) > 0) {
                inspector.visit(job, EnumSet.of(state), task -> {
                    explain(console, inspector, job, task);
                    return false;
                });
            }
        }
        return ExitCode.SUCCESS;
    }

    private static void explain(Console console, Inspector inspector, Job job, Task task) {
        String why = inspector.why(job, task);
        console.line("task " + task.id() + " " + console.stdoutStyle().state(task.state())
                + (why.isEmpty() ? "" : ": " + Text.printable(why)));
        console.line("  command: " + Text.printable(task.command().shellLine()));
        for (Attempt attempt : inspector.attempts(task.id())) {
            console.line("  attempt " + attempt.number() + ": " + Phrases.attempt(attempt));
        }
        Attempt latest = task.latest();
        if (latest != null && latest.ending() != null && task.state() != TaskState.SUCCEEDED) {
            Phrases.logExcerpt(latest.withLog(inspector.log(latest))).forEach(console::line);
        }
    }
}

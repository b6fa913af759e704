package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.Origin;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.process.LogFile;
import dev.stoker.service.job.FailureCause;
import dev.stoker.service.job.JobHandle;
import dev.stoker.service.job.Selection;
import dev.stoker.view.Console;
import dev.stoker.view.IncidentReport;
import dev.stoker.view.Phrases;
import dev.stoker.view.Style;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "why",
        description = "Says why a task waits, what it last wrote, or why it failed.",
        footer = {"%nExamples:", "  stoker why 12.3", "  stoker why last"})
public final class WhyVerb implements Verb {
    @Parameters(paramLabel = "TASK", description = "Like 12.3 or 12.8..11. For a job, the first task in each state.")
    String reference = "";

    @Override
    public int run(Invocation call) {
        Selection target = Selection.of(call.inspector(), reference);
        JobHandle job = target.handle();
        Console console = call.console();
        if (!target.isWhole() || target.job().tasks() == 1) {
            target.visit(EnumSet.allOf(TaskState.class), task -> {
                explain(console, job, task);
                return true;
            });
            return ExitCode.SUCCESS;
        }
        Counts counts = job.status().counts();
        console.line(target + ": " + counts.describe());
        IncidentReport.of(job).forEach(line -> console.line("  " + line));
        for (TaskState state : EnumSet.complementOf(EnumSet.of(TaskState.SUCCEEDED))) {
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
        Origin origin = job.job().spec().origin();
        for (Attempt attempt : job.attempts(task)) {
            String code = origin.shown(attempt.location().code());
            console.line("  attempt " + attempt.number() + ": " + Phrases.attempt(attempt)
                    + (code.equals(origin.codeVersion()) || code.isEmpty()
                            ? ""
                            : ", with code " + Text.printable(code)));
            attempt.incidents().describe().forEach(incident -> console.line("    it " + Text.printable(incident)));
        }
        job.metrics(task.id().index()).problems().forEach(problem -> console.line("  it " + Text.printable(problem)));
        Attempt latest = task.latest();
        if (latest != null && task.state() != TaskState.SUCCEEDED) {
            output(job, latest).forEach(console::line);
        }
    }

    private static List<String> output(JobHandle job, Attempt attempt) {
        LogFile log = job.log(attempt);
        List<String> lines = new ArrayList<>();
        if (attempt.ending() == null) {
            lines.add(
                    log.size() == 0
                            ? "  no output yet"
                            : "  last output"
                                    + job.outputAge(attempt)
                                            .map(age -> " "
                                                    + Units.duration(Math.max(Units.SECOND, age - age % Units.SECOND))
                                                    + " ago")
                                            .orElse("")
                                    + ":");
            lines.addAll(Phrases.logExcerpt(log));
            return lines;
        }
        FailureCause error = FailureCause.of(attempt, log);
        if (error.isError()) {
            lines.add("  error: " + Style.fit(error.text(), 300));
        }
        lines.addAll(Phrases.logExcerpt(log, error));
        return lines;
    }
}

package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.cli.options.WorkOptions;
import dev.stoker.model.Span;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.model.Values;
import dev.stoker.service.job.JobHandle;
import dev.stoker.service.submit.Extension;
import dev.stoker.service.submit.WorkRequest;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "add",
        description = "Adds points or lines to a job that runs or has ended.",
        customSynopsis = "stoker add JOB [OPTION]... [FILE | -c LINE | -- PROGRAM ARG...]",
        sortOptions = false,
        footer = {
            "%nWhat you add is crossed with the job's other parameters. For a new job, use submit.",
            "%nExamples:",
            "  stoker add sweep -p lr=3e-4",
            "  stoker add last more-commands.txt"
        })
public final class AddVerb implements Verb {
    @Parameters(arity = "0..1", paramLabel = "JOB", description = "An id, a name, or last.")
    @Nullable
    String reference;

    @Mixin
    WorkOptions work = new WorkOptions();

    @Option(
            names = "--samples",
            paramLabel = "N",
            description = "Draws N more points for a job that was submitted with --samples.")
    @Nullable
    String samples;

    @Option(names = "--repeat", description = "Also adds tasks that the job has already.")
    boolean repeats;

    @Option(names = "--dry-run", description = "Prints the new commands and adds nothing.")
    boolean dryRun;

    @Override
    public boolean takesProgram() {
        return true;
    }

    @Override
    public int run(Invocation call) {
        if (reference == null) {
            throw new UsageException("name the job to add to; for a new job, use `stoker submit`");
        }
        JobHandle job = call.inspector().job(reference);
        List<String> program = call.program();
        WorkRequest more = work.addition(program, samples != null);
        List<String> words = new ArrayList<>(samples == null ? List.of() : List.of("--samples", samples));
        words.addAll(repeats ? List.of("--repeat") : List.of());
        words.addAll(work.words(program));
        Extension extension = new Extension(
                call.workspace(),
                job,
                new Extension.Request(
                        more, samples == null ? 0 : Values.taskCount("--samples", samples), repeats, words));
        if (dryRun) {
            extension.dryRun(call.console()::line);
            return ExitCode.SUCCESS;
        }
        Extension.Added added = extension.store();
        call.console()
                .note(job.whole() + ": added " + Text.count(added.tasks(), "task")
                        + (added.known() == 0
                                ? ""
                                : ", and left out " + added.known()
                                        + " that it has already (--repeat adds those too)"));
        if (added.tasks() > 0) {
            call.console().line(job.job().id() + "." + new Span(added.first(), added.first() + added.tasks() - 1));
        }
        return ExitCode.SUCCESS;
    }
}

package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.model.Values;
import dev.stoker.service.job.JobHandle;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "priority",
        description = "Sets a job's priority. Higher goes first.",
        footer = {"%nExamples:", "  stoker priority last 10", "  stoker priority sweep -1"})
public final class PriorityVerb implements Verb {
    @Parameters(index = "0", paramLabel = "JOB", description = "An id, a name, or last.")
    String reference = "";

    @Parameters(index = "1", paramLabel = "N", description = "A whole number; jobs start with 0.")
    String priority = "";

    @Override
    public int run(Invocation call) {
        JobHandle job = call.inspector().job(reference);
        int value = Values.priority("the priority", priority);
        job.inQueue("a priority").setPriority(value);
        call.console().note(job.whole() + ": priority " + value);
        return ExitCode.SUCCESS;
    }
}

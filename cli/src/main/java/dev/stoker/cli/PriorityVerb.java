package dev.stoker.cli;

import dev.stoker.model.Job;
import dev.stoker.model.Values;
import dev.stoker.service.Control;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "priority",
        description = "Sets a job's priority. Higher goes first.",
        footer = {"%nExamples:", "  stoker priority last 10", "  stoker priority sweep -1"})
final class PriorityVerb implements Verb {
    @Parameters(index = "0", paramLabel = "JOB", description = "An id, a name, or last.")
    String reference = "";

    @Parameters(index = "1", paramLabel = "N", description = "A whole number; jobs start with 0.")
    String priority = "";

    @Override
    public int run(Invocation call) {
        Job job = call.inspector().job(reference);
        int value = Values.priority("the priority", priority);
        new Control(call.workspace()).setPriority(job, value);
        call.console().note("job " + job.reference() + ": priority " + value);
        return ExitCode.SUCCESS;
    }
}

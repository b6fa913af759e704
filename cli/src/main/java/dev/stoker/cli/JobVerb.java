package dev.stoker.cli;

import dev.stoker.service.JobRequest;
import dev.stoker.service.LoadedWork;
import dev.stoker.service.Terms;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What {@code run} and {@code submit} have in common. */
abstract class JobVerb implements Verb {
    @Mixin
    WorkOptions work = new WorkOptions();

    @Option(names = "--dry-run", description = "Prints the commands and runs nothing.")
    boolean dryRun;

    @Option(
            names = "--resume",
            description = "Skips tasks that already succeeded in this directory, and adopts those that still run.")
    boolean resume;

    @Option(names = "--name", paramLabel = "NAME", description = "A name to call the job by.")
    String name = "";

    @Mixin
    NeedsOptions needs = new NeedsOptions();

    @Mixin
    PolicyOptions policy = new PolicyOptions();

    @Option(names = "--priority", paramLabel = "N", description = "Among your own jobs, higher goes first. Default: 0.")
    String priority = "0";

    @Option(
            names = "--after",
            paramLabel = "JOB",
            split = ",",
            description = "Starts when JOB has succeeded, and is skipped if it does not.")
    List<String> after = new ArrayList<>();

    @Option(
            names = "--after-any",
            paramLabel = "JOB",
            split = ",",
            description = "Starts when JOB has ended in any way.")
    List<String> afterAny = new ArrayList<>();

    @Option(names = "--snapshot", description = "Runs in a frozen copy of the git work tree.")
    boolean snapshot;

    abstract int start(Invocation call, JobRequest request);

    @Override
    public boolean takesProgram() {
        return true;
    }

    @Override
    public int run(Invocation call) {
        JobRequest request = new JobRequest(
                name,
                work.request(call.program()),
                policy.applyTo(needs.applyTo(Terms.DEFAULT)),
                Values.priority("--priority", priority),
                after,
                afterAny,
                snapshot,
                resume);
        if (!dryRun) {
            return start(call, request);
        }
        LoadedWork.dryRun(call.workspace(), request, call.console()::line);
        return ExitCode.SUCCESS;
    }
}

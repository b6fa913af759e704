package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.service.pool.DirectoryPool;
import dev.stoker.service.run.DirectoryJoin;
import dev.stoker.service.submit.JobRequest;
import dev.stoker.service.submit.Submission;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "submit",
        description = "Stores a job for the background agent and prints its id.",
        customSynopsis = "stoker submit [OPTION]... [FILE | -c LINE | -- PROGRAM ARG...]",
        sortOptions = false,
        footer = {
            "%nPlaceholders: your parameters, {gpu}, {job}, {task} and {port}.",
            "%nExamples:",
            "  stoker submit --name sweep --snapshot -p seed=1..5 -- ./train --seed {seed}",
            "  stoker submit -g 4 --after sweep -- torchrun --nproc-per-node 4 big.py"
        })
public final class SubmitVerb extends JobVerb {
    @Option(names = "--print", hidden = true)
    boolean print;

    @Override
    protected int start(Invocation call, JobRequest request) {
        call.console()
                .line(Long.toString(Submission.submit(call.workspace(), request).id()));
        if (print) {
            call.console().note("a submitted job has no stdout to print to; `stoker logs` shows its output");
        }
        return ExitCode.SUCCESS;
    }

    @Override
    protected int join(Invocation call, DirectoryJoin join) {
        call.console().line(join.detach());
        return ExitCode.SUCCESS;
    }

    @Override
    protected int allocate(Invocation call, DirectoryPool run) {
        call.console().line(run.detach());
        return ExitCode.SUCCESS;
    }
}

package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Interruption;
import dev.stoker.cli.base.Invocation;
import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.Text;
import dev.stoker.service.admission.Levers;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.JobStatus;
import dev.stoker.service.pool.DirectoryPool;
import dev.stoker.service.run.DirectoryJoin;
import dev.stoker.service.run.DirectoryRun;
import dev.stoker.service.run.Foreground;
import dev.stoker.service.run.Run;
import dev.stoker.service.submit.JobRequest;
import dev.stoker.service.submit.WorkRequest;
import dev.stoker.view.Console;
import dev.stoker.view.Progress;
import dev.stoker.view.Summary;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "run",
        description = "Runs a job in the foreground, with live progress.",
        customSynopsis = "stoker run [OPTION]... [FILE | -c LINE | -- PROGRAM ARG...]",
        sortOptions = false,
        footer = {
            "%nPlaceholders: your parameters, {gpu}, {job}, {task} and {port}.",
            "%nExamples:",
            "  stoker run --gpus 0,1,2 commands.txt",
            "  tail -f -n 0 gpu.queue | stoker run",
            "  stoker run -p lr=1e-3,1e-4 -p seed=1..5 -- ./train --lr {lr} --seed {seed}",
            "  stoker run --ids ID1,ID2,ID5 -p n=1..10 -- ./solver {n} -p {gpu}"
        })
public final class RunVerb extends JobVerb {
    @Option(names = "--print", description = "Writes each task's output to stdout, whole, as it ends.")
    boolean print;

    @Override
    protected int start(Invocation call, JobRequest request) {
        boolean piped =
                request.work().template() == null && request.work().file().equals(WorkRequest.STDIN);
        try (Foreground run = Run.of(call.workspace(), request, print)) {
            return follow(call, run, piped);
        }
    }

    @Override
    protected int join(Invocation call, DirectoryJoin join) {
        try (DirectoryRun run = join.start()) {
            return follow(call, run, false);
        }
    }

    @Override
    protected int allocate(Invocation call, DirectoryPool run) {
        if (print) {
            call.console().note("--print does not reach into allocations; `stoker logs` shows the output");
        }
        int code = PoolOptions.follow(call, run);
        WaitVerb.advise(call, new Inspector(call.workspace()).handle(run.job()));
        return code;
    }

    private int follow(Invocation call, Foreground run, boolean piped) {
        Job job = run.job();
        Console console = call.console();
        int done = run.counts(call.workspace()).done();
        Progress progress = new Progress(console, call.workspace().sibling(), run, print);
        Interruption interruption = new Interruption(run, progress::notice);
        console.note("job " + job.reference() + ": "
                + (job.streaming() ? "a stream of tasks" : Text.count(job.tasks(), "task"))
                + (done > 0 ? " (" + done + " done before)" : "") + " on "
                + run.place());
        Levers.tell(call.workspace(), job, run.admission());
        call.sendNotesTo(progress::notice);
        try (progress) {
            progress.start(done);
            run.execute(progress);
        } finally {
            call.sendNotesTo(console::note);
        }
        JobStatus status = new Inspector(call.workspace()).handle(job).status();
        // The run's own counts are newer: a shared directory's listing may come from a cache.
        Counts counts = run.counts(call.workspace());
        new Summary(console, new JobStatus(status.handle(), counts, status.unattended())).print(progress);
        WaitVerb.advise(call, status.handle());
        if (!counts.allSucceeded()) {
            // The first command knows nothing of added tasks.
            boolean grew = status.job().spec().work().addedFrom() != null
                    && job.spec().work().leader() == null;
            console.say(
                    grew
                            ? "Resume with: stoker retry --wait " + job.id()
                            : "Resume with" + (piped ? " the same input and" : "") + ": " + call.resumeCommand());
        }
        return interruption.exitCode(
                run.isIncomplete() && counts.total() == 0
                        ? ExitCode.USAGE
                        : ExitCode.of(counts.allSucceeded() && !run.isIncomplete()));
    }
}

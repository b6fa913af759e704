package dev.stoker.cli;

import dev.stoker.cli.view.Console;
import dev.stoker.cli.view.Progress;
import dev.stoker.cli.view.Summary;
import dev.stoker.model.Job;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.Processes;
import dev.stoker.os.Signals;
import dev.stoker.service.Inspector;
import dev.stoker.service.JobRequest;
import dev.stoker.service.Run;
import dev.stoker.service.WorkRequest;
import java.util.concurrent.atomic.AtomicInteger;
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
final class RunVerb extends JobVerb {
    @Option(names = "--print", description = "Writes each task's output to stdout, whole, as it ends.")
    boolean print;

    @Override
    int start(Invocation call, JobRequest request) {
        try (Run run = new Run(call.workspace(), request)) {
            Job job = run.job();
            Console console = call.console();
            Inspector inspector = new Inspector(call.workspace());
            int done = inspector.status(job.id()).counts().of(TaskState.SUCCEEDED);
            Progress progress = new Progress(
                    console, call.workspace().sibling(), job, run.admission().devices(), print);
            AtomicInteger signal = new AtomicInteger();
            Signals.on(number -> interrupt(run, progress, signal, number), "INT", "TERM", "HUP");
            console.note(
                    "job " + job.id() + ": " + (job.streaming() ? "a stream of tasks" : Text.count(job.tasks(), "task"))
                            + (done > 0 ? " (" + done + " done before)" : "") + " on "
                            + run.admission().describe());
            call.sendNotesTo(progress::notice);
            try (progress) {
                progress.start(done);
                run.execute(progress);
            } finally {
                call.sendNotesTo(console::note);
            }
            Inspector.JobStatus status = inspector.status(job.id());
            Summary summary = new Summary(console, inspector, status);
            summary.print(progress.timing(), false);
            inspector.packingAdvice(status.job(), run.admission()).ifPresent(console::say);
            if (!status.counts().allSucceeded()) {
                boolean piped = request.work().template() == null
                        && request.work().file().equals(WorkRequest.STDIN);
                console.say("Resume with" + (piped ? " the same input and" : "") + ": " + call.resumeCommand());
            }
            if (signal.get() != 0) {
                return Processes.SIGNALLED + signal.get();
            }
            return run.isIncomplete() && status.job().tasks() == 0
                    ? ExitCode.USAGE
                    : ExitCode.of(status.counts().allSucceeded() && !run.isIncomplete());
        }
    }

    private static void interrupt(Run run, Progress progress, AtomicInteger signal, int number) {
        boolean first = signal.compareAndSet(0, number);
        // A closing terminal sends HUP more than once, which is no reason to cut the grace time.
        if (first || number != Processes.HUP) {
            String grace = Units.duration(run.job().spec().policy().limits().grace());
            progress.notice(
                    first
                            ? "stopping: tasks get " + grace + " to end; Ctrl-C again kills them now"
                            : "killing the tasks");
            run.interrupt();
        }
    }
}

package dev.stoker.cli;

import dev.stoker.cli.view.Console;
import dev.stoker.cli.view.LogCopier;
import dev.stoker.model.Attempt;
import dev.stoker.model.Job;
import dev.stoker.model.StokerException;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.os.Disk;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import dev.stoker.process.LogTail;
import dev.stoker.service.Inspector;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "logs",
        description = "Prints a task's output.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  stoker logs -f last",
            "  stoker logs 12.3 --tail 50",
            "  stoker logs 12.3 --attempt 1"
        })
final class LogsVerb implements Verb {
    private static final long INTERVAL = 100;

    @Parameters(paramLabel = "TASK", description = "A task like 12.3, or a job of one task.")
    String reference = "";

    @Option(
            names = {"-f", "--follow"},
            description = "Keeps printing until the task ends, through any retries.")
    boolean follow;

    @Option(
            names = {"-n", "--tail"},
            paramLabel = "N",
            description = "Only the last N lines, progress bars in their last state.")
    @Nullable
    String tail;

    @Option(names = "--attempt", paramLabel = "N", description = "That attempt, counted from 1. Default: the latest.")
    @Nullable
    String attempt;

    private @Nullable Attempt shown;

    @Override
    public int run(Invocation call) {
        Inspector inspector = call.inspector();
        Inspector.Target target = inspector.target(reference);
        Task task = inspector.task(target);
        Console console = call.console();
        shown = attempt == null ? task.latest() : numbered(inspector, task, attempt);
        LogCopier copier = new LogCopier(console);
        if (shown != null) {
            begin(copier, console, shown.withLog(inspector.log(shown)));
        } else if (!follow || task.state().isSettled()) {
            console.note("task " + task.id() + " has no output: it is "
                    + task.state().words() + " and has not run");
        } else {
            console.note("task " + task.id() + " has not started: " + inspector.why(target.job(), task));
        }
        boolean over = !follow || isOver(inspector, target.job(), task, shown);
        while (!over && console.isOpen()) {
            Poll.pause(inspector.isLab() ? 3 * INTERVAL : INTERVAL);
            over = inspector.patiently(() -> catchUp(inspector, target, copier, console));
        }
        return ExitCode.SUCCESS;
    }

    /** Says whether nothing more will come. */
    private boolean catchUp(Inspector inspector, Inspector.Target target, LogCopier copier, Console console) {
        Task task = inspector.settled().task(target);
        if (shown != null) {
            inspector.log(shown);
        }
        copier.copyNew();
        for (Attempt next : attempt == null ? inspector.attempts(task.id()) : List.<Attempt>of()) {
            if (shown == null || next.number() > shown.number()) {
                String log = inspector.log(next);
                if (shown != null) {
                    console.note("attempt " + next.number());
                }
                shown = next;
                copier.open(log, 0);
                copier.copyNew();
            }
        }
        return isOver(inspector, target.job(), task, shown);
    }

    private void begin(LogCopier copier, Console console, Attempt shown) {
        long size = Disk.attributes(OsPaths.of(shown.log()))
                .map(BasicFileAttributes::size)
                .orElse(-1L);
        if (size < 0 && shown.ending() != null) {
            throw new StokerException("the log " + shown.log() + " has been removed");
        }
        copier.open(shown.log(), tail == null ? 0 : Math.max(0, size));
        if (tail != null) {
            LogTail.lines(shown.log(), Values.whole("--tail", tail, 0, 1_000_000))
                    .forEach(console::line);
        }
        copier.copyNew();
    }

    private boolean isOver(Inspector inspector, Job job, Task task, @Nullable Attempt shown) {
        boolean running = task.state() == TaskState.RUNNING;
        if (attempt != null && shown != null) {
            return !running || task.attempts() > shown.number();
        }
        return task.state().isSettled()
                || (!running && job.foreground() && inspector.status(job).unattended());
    }

    private static Attempt numbered(Inspector inspector, Task task, String text) {
        int number = Values.whole("--attempt", text, 1, Integer.MAX_VALUE);
        return inspector.attempts(task.id()).stream()
                .filter(candidate -> candidate.number() == number)
                .findFirst()
                .orElseThrow(() -> new UsageException("task " + task.id() + " has no attempt " + number
                        + "; it has had " + Text.count(task.attempts(), "attempt")));
    }
}

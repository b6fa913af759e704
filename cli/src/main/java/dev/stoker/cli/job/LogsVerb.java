package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.model.Task;
import dev.stoker.model.Values;
import dev.stoker.process.LogFile;
import dev.stoker.process.LogTail;
import dev.stoker.service.job.LogFollower;
import dev.stoker.service.job.Target;
import dev.stoker.view.Console;
import dev.stoker.view.LogCopier;
import java.util.Optional;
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
public final class LogsVerb implements Verb {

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

    @Override
    public int run(Invocation call) {
        Target target = call.inspector().target(reference);
        Integer number = attempt == null ? null : Values.whole("--attempt", attempt, 1, Integer.MAX_VALUE);
        LogFollower follower = new LogFollower(target, number);
        Task task = follower.task();
        Console console = call.console();
        LogCopier copier = new LogCopier(console);
        Optional<LogFile> log = follower.log();
        if (log.isPresent()) {
            begin(copier, console, log.get());
        } else if (!follow || task.state().isSettled()) {
            console.note("task " + task.id() + " has no output: it is "
                    + task.state().words() + " and has not run");
        } else {
            console.note(
                    "task " + task.id() + " has not started: " + target.handle().why(task));
        }
        if (follow) {
            follower.follow(new Printer(copier, console));
        }
        return ExitCode.SUCCESS;
    }

    private void begin(LogCopier copier, Console console, LogFile log) {
        if (tail == null) {
            copier.open(log, 0);
        } else {
            copier.open(log, log.size());
            LogTail.lines(log, Values.whole("--tail", tail, 0, 1_000_000)).forEach(console::line);
        }
        copier.copyNew();
    }

    private record Printer(LogCopier copier, Console console) implements LogFollower.Reader {
        @Override
        public boolean readOn() {
            copier.copyNew();
            return console.isOpen();
        }

        @Override
        public void turnTo(int attempt, LogFile log, boolean first) {
            if (!first) {
                console.note("attempt " + attempt);
            }
            copier.open(log, 0);
        }
    }
}

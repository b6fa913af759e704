package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.UsageException;
import dev.stoker.model.Values;
import dev.stoker.model.Where;
import dev.stoker.process.LogFile;
import dev.stoker.process.LogTail;
import dev.stoker.service.job.LogFollower;
import dev.stoker.service.job.LogSearch;
import dev.stoker.service.job.Selection;
import dev.stoker.service.job.Target;
import dev.stoker.view.Console;
import dev.stoker.view.LogCopier;
import dev.stoker.view.MatchView;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "logs",
        description = "Prints a task's output, or searches a job's.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  stoker logs -f last",
            "  stoker logs 12.3 --tail 50",
            "  stoker logs 12.3 --attempt 1",
            "  stoker logs 12 --state failed --grep 'Error|nan'"
        })
public final class LogsVerb implements Verb {

    @Parameters(
            paramLabel = "TASK",
            description = "A task like 12.3, or a job of one task. With --grep, any job or range.")
    String reference = "";

    @Option(
            names = {"-f", "--follow"},
            description = "Keeps printing until the task ends, through any retries.")
    boolean follow;

    @Option(
            names = {"-n", "--tail"},
            paramLabel = "N",
            description =
                    "Only the last N lines, progress bars in their last state. With --grep, each task's last N matches.")
    @Nullable
    String tail;

    @Option(names = "--attempt", paramLabel = "N", description = "That attempt, counted from 1. Default: the latest.")
    @Nullable
    String attempt;

    @Option(
            names = "--grep",
            paramLabel = "REGEX",
            description = "The lines that match, from each task's latest attempt. Exits with 1 if none does.")
    @Nullable
    String expression;

    @Option(
            names = {"-i", "--ignore-case"},
            description = "With --grep: matches upper and lower case alike.")
    boolean ignoreCase;

    @Option(names = "--state", paramLabel = "STATE", split = ",", description = "Only tasks in this state.")
    List<String> states = new ArrayList<>();

    @Option(
            names = "--where",
            paramLabel = "CONDITION",
            description = "Only tasks with such a parameter or metric, like lr=1e-3.")
    List<String> conditions = new ArrayList<>();

    @Option(names = "--json", description = "With --grep: prints JSON.")
    boolean json;

    @Override
    public int run(Invocation call) {
        Selection chosen = Selection.of(call.inspector(), reference)
                .narrowed(states.stream().map(TaskState::of).collect(Collectors.toSet()), Where.parse(conditions));
        if (expression != null) {
            return search(call.console(), chosen, expression);
        }
        if (ignoreCase || json) {
            throw new UsageException((json ? "--json" : "--ignore-case") + " goes with --grep");
        }
        Target target = oneTask(chosen);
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

    private int search(Console console, Selection chosen, String regex) {
        if (follow || attempt != null) {
            throw new UsageException("--grep searches the latest attempts as they are now; leave out "
                    + (follow ? "--follow" : "--attempt") + ", or pipe one task's log into grep");
        }
        LogSearch search = new LogSearch(
                regex,
                ignoreCase,
                tail == null ? null : Integer.valueOf(Values.whole("--tail", tail, 1, LogSearch.MOST_KEPT)));
        boolean found = new MatchView(console).print(json, sink -> search.search(chosen, sink));
        search.notes().forEach(console::note);
        return ExitCode.of(found);
    }

    private static Target oneTask(Selection chosen) {
        if (chosen.isWhole()) {
            return chosen.handle().whole();
        }
        List<Task> found = new ArrayList<>();
        chosen.visit(EnumSet.allOf(TaskState.class), task -> found.add(task) && found.size() < 2);
        if (found.size() != 1) {
            throw new UsageException(
                    found.isEmpty()
                            ? "job " + chosen.job().reference() + " has no such task"
                            : "that is several tasks; name one, like "
                                    + found.getFirst().id() + ", or search them all with --grep");
        }
        return new Target(chosen.handle(), found.getFirst().id().index());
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

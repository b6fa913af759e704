package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.model.TaskState;
import dev.stoker.model.UsageException;
import dev.stoker.model.Where;
import dev.stoker.os.Handover;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.JobFilter;
import dev.stoker.service.job.Selection;
import dev.stoker.service.job.Target;
import dev.stoker.service.submit.HandedWork;
import dev.stoker.view.Console;
import dev.stoker.view.StatusJson;
import dev.stoker.view.StatusView;
import dev.stoker.view.Watch;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "status",
        description = "Lists jobs, or one job's tasks.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  stoker status --watch",
            "  stoker status last --state failed",
            "  stoker status --since 24h --name 'sweep*'",
            "  stoker status 12 --json"
        })
public final class StatusVerb implements Verb {
    @Parameters(
            arity = "0..1",
            paramLabel = "JOB",
            description = "An id, a name, last, or tasks like 12.3 and 12.8..11.")
    @Nullable
    String job;

    @Option(
            names = "--state",
            paramLabel = "STATE",
            split = ",",
            description = "Only tasks in this state, or jobs that have some.")
    List<String> states = new ArrayList<>();

    @Option(
            names = "--where",
            paramLabel = "CONDITION",
            description = "Only JOB's tasks with such a parameter or metric, like lr=1e-3.")
    List<String> conditions = new ArrayList<>();

    @Option(
            names = "--since",
            paramLabel = "TIME",
            description = "Only jobs that go on, or ended since then: 12h, 7d or 2030-01-31.")
    @Nullable
    String since;

    @Option(
            names = "--name",
            paramLabel = "NAME",
            description = "Only jobs with this in the column NAME; * stands for any text.")
    @Nullable
    String name;

    @Option(
            names = {"-a", "--all"},
            description = "Leaves out no row.")
    boolean all;

    @Option(names = "--json", description = "Prints JSON, with every job or task.")
    boolean json;

    @Option(
            names = {"-w", "--watch"},
            description = "Keeps the view up to date, until JOB ends.")
    boolean watch;

    @Override
    public int run(Invocation call) {
        Set<TaskState> wanted = states.isEmpty()
                ? EnumSet.allOf(TaskState.class)
                : EnumSet.copyOf(states.stream().map(TaskState::of).toList());
        // The agent may be in another time zone, and a filter reads every job or task.
        boolean filters = since != null || name != null;
        Handover.declineIf(() -> watch || filters || !conditions.isEmpty());
        if (job == null ? !conditions.isEmpty() : filters) {
            throw new UsageException(
                    job == null
                            ? "--where chooses among the tasks of one job; name it"
                            : "--since and --name choose among jobs; leave out JOB");
        }
        JobFilter filter =
                filters ? JobFilter.parse(since, name, ZonedDateTime.now(ZoneId.systemDefault())) : JobFilter.NONE;
        Inspector inspector = call.inspector();
        Selection named = job == null ? null : Selection.of(inspector, job);
        Target target = named == null ? null : StatusView.target(named);
        Supplier<@Nullable Selection> chosen =
                () -> named == null || conditions.isEmpty() ? named : named.narrowed(wanted, Where.parse(conditions));
        Handover.declineIf(() -> !HandedWork.suitsAgent(inspector, target, all || json));
        Console console = call.console();
        StatusView view = new StatusView(inspector, console.stdoutStyle(), wanted, filter, all);
        StatusJson jsonView = new StatusJson(inspector, console, wanted, filter);
        BooleanSupplier over =
                () -> target != null && target.hasEnded(target.handle().status());
        if (json) {
            Watch.repeat(watch, console, over, () -> jsonView.print(chosen.get()));
        } else {
            Watch.show(watch, console, over, lines -> view.render(chosen.get(), lines));
        }
        return ExitCode.SUCCESS;
    }
}

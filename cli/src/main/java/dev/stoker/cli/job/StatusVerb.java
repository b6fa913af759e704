package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.model.TaskState;
import dev.stoker.os.Handover;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.Target;
import dev.stoker.service.submit.HandedWork;
import dev.stoker.view.Console;
import dev.stoker.view.StatusJson;
import dev.stoker.view.StatusView;
import dev.stoker.view.Watch;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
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
            "  stoker status 12 --json"
        })
public final class StatusVerb implements Verb {
    @Parameters(arity = "0..1", paramLabel = "JOB", description = "An id, a name, last, or a task like 12.3.")
    @Nullable
    String job;

    @Option(
            names = "--state",
            paramLabel = "STATE",
            split = ",",
            description = "Only tasks in this state, or jobs that have some.")
    List<String> states = new ArrayList<>();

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
        Handover.declineIf(() -> watch);
        Inspector inspector = call.inspector();
        Target target = job == null ? null : inspector.target(job);
        Handover.declineIf(() -> !HandedWork.suitsAgent(inspector, target, all || json));
        Console console = call.console();
        StatusView view = new StatusView(inspector, console.stdoutStyle(), wanted, all);
        StatusJson jsonView = new StatusJson(inspector, console, wanted);
        BooleanSupplier over =
                () -> target != null && target.hasEnded(target.handle().status());
        if (json) {
            Watch.repeat(watch, console, over, () -> jsonView.print(target));
        } else {
            Watch.show(watch, console, over, lines -> view.render(target, lines));
        }
        return ExitCode.SUCCESS;
    }
}

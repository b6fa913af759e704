package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.model.Goal;
import dev.stoker.model.TaskState;
import dev.stoker.model.UsageException;
import dev.stoker.model.Values;
import dev.stoker.service.results.Groups;
import dev.stoker.service.results.History;
import dev.stoker.service.results.Query;
import dev.stoker.service.results.Results;
import dev.stoker.view.Console;
import dev.stoker.view.ResultsView;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "results",
        description = "Shows jobs as a table: parameters, metrics, time and memory.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  stoker results last --best 5",
            "  stoker results last --group-by lr,width --where 'width>=128'",
            "  stoker results last --metric 'acc=val_acc: ([\\w.+-]+)' --sort acc",
            "  stoker results 12 13 --history --csv > curves.csv"
        })
public final class ResultsVerb implements Verb {
    @Parameters(paramLabel = "JOB", arity = "1..*", description = "An id, a name, or last. Several make one table.")
    List<String> references = new ArrayList<>();

    @Option(
            names = "--metric",
            paramLabel = "NAME[=REGEX]",
            description =
                    "A column with the last such value in each log. Metrics that the job has stored need no flag.")
    List<String> metrics = new ArrayList<>();

    @Option(
            names = "--where",
            paramLabel = "NAME=VALUES",
            description = "Only the tasks with one of these values. Also !=, <, <=, > and >=. Several must all hold.")
    List<String> where = new ArrayList<>();

    @Option(
            names = "--sort",
            paramLabel = "COLUMN",
            description =
                    "Sorts by a metric, a parameter, state, time, peak_vram, peak_mem, gpu_utilisation or gpu_busy_sms, lowest first.")
    @Nullable
    String sort;

    @Option(
            names = {"-r", "--reverse"},
            description = "Sorts highest first.")
    boolean reverse;

    @Option(
            names = "--best",
            paramLabel = "N",
            description = "Only the best N tasks that succeeded, or the best N groups.")
    @Nullable
    String best;

    @Option(names = "--minimize", paramLabel = "METRIC", description = "The lowest METRIC is best, and comes first.")
    @Nullable
    String minimize;

    @Option(names = "--maximize", paramLabel = "METRIC", description = "The highest METRIC is best, and comes first.")
    @Nullable
    String maximize;

    @Option(
            names = "--group-by",
            paramLabel = "COLUMN",
            split = ",",
            description =
                    "A row for each combination of these columns, with each metric's mean, standard deviation and count.")
    List<String> groupBy = new ArrayList<>();

    @Option(names = "--history", description = "A row for each point of each curve.")
    boolean history;

    @Option(names = "--csv", description = "Prints CSV.")
    boolean csv;

    @Option(names = "--json", description = "Prints JSON.")
    boolean json;

    @Override
    public int run(Invocation call) {
        if (csv && json) {
            throw new UsageException("give --csv or --json, not both");
        }
        Query query = new Query(
                EnumSet.allOf(TaskState.class),
                metrics,
                where,
                groupBy,
                sort,
                reverse,
                goal(),
                best == null ? 0 : Values.whole("--best", best, 1, Integer.MAX_VALUE));
        Results results =
                new Results(references.stream().map(call.inspector()::job).toList(), query);
        Console console = call.console();
        ResultsView view = new ResultsView(
                console,
                results,
                csv ? ResultsView.Format.CSV : json ? ResultsView.Format.JSON : ResultsView.Format.TABLE);
        long rows;
        if (history) {
            History curves = new History(results);
            rows = view.printHistory(curves);
            curves.remark().ifPresent(console::note);
        } else if (!groupBy.isEmpty()) {
            Groups groups = new Groups(results);
            rows = view.printGroups(groups);
            groups.omission().ifPresent(console::note);
        } else {
            rows = view.printRows();
        }
        results.warnings().forEach(warning -> console.note("warning: " + warning));
        if (rows == 0 && !history && (best != null || !where.isEmpty())) {
            console.note(
                    best == null
                            ? "no task meets the conditions"
                            : "no task " + (where.isEmpty() ? "" : "that meets the conditions ")
                                    + "has succeeded with a number to rank it by");
        }
        return ExitCode.SUCCESS;
    }

    private @Nullable Goal goal() {
        if (minimize != null && maximize != null) {
            throw new UsageException("give --minimize or --maximize, not both");
        }
        return minimize != null ? new Goal(minimize, false) : maximize != null ? new Goal(maximize, true) : null;
    }
}

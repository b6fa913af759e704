package dev.stoker.cli.job;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.model.UsageException;
import dev.stoker.service.job.JobHandle;
import dev.stoker.service.results.Metric;
import dev.stoker.service.results.Results;
import dev.stoker.view.ResultsView;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "results",
        description = "Shows a job as a table: parameters, time, memory and metrics.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  stoker results last --metric 'acc=val_acc: ([\\w.+-]+)' --sort acc",
            "  stoker results sweep --csv > sweep.csv"
        })
public final class ResultsVerb implements Verb {
    @Parameters(paramLabel = "JOB", description = "An id, a name, or last.")
    String reference = "";

    @Option(
            names = "--metric",
            paramLabel = "NAME=REGEX",
            description = "A column with the first group of the last match in each log.")
    List<String> metrics = new ArrayList<>();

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

    @Option(names = "--csv", description = "Prints CSV.")
    boolean csv;

    @Option(names = "--json", description = "Prints JSON.")
    boolean json;

    @Override
    public int run(Invocation call) {
        if (csv && json) {
            throw new UsageException("give --csv or --json, not both");
        }
        JobHandle job = call.inspector().job(reference);
        List<Metric> parsed = metrics.stream().map(Metric::parse).toList();
        Results results = new Results(job, parsed, sort, reverse);
        ResultsView view = new ResultsView(
                call.console(), job.job(), parsed.stream().map(Metric::name).toList(), results);
        if (csv) {
            view.printCsv();
        } else if (json) {
            view.printJson();
        } else {
            view.printTable();
        }
        results.warnings().forEach(warning -> call.console().note("warning: " + warning));
        return ExitCode.SUCCESS;
    }
}

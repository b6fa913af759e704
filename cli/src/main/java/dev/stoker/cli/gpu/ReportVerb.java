package dev.stoker.cli.gpu;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.json.Json;
import dev.stoker.model.Values;
import dev.stoker.service.report.Report;
import dev.stoker.view.ReportView;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "report",
        description = "Shows GPU-hours used and wasted, by job and by GPU.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  stoker report",
            "  stoker report --since 24h --json",
            "  stoker report --shared /nfs/embed"
        })
public final class ReportVerb implements Verb {
    @Option(names = "--since", paramLabel = "TIME", description = "How far back, like 12h or 30d. Default: 7d.")
    String since = "7d";

    @Option(names = "--shared", paramLabel = "DIR", description = "Counts the job in this shared directory too.")
    List<String> directories = new ArrayList<>();

    @Option(names = "--json", description = "Prints JSON.")
    boolean json;

    @Override
    public int run(Invocation call) {
        long span = Values.positiveDuration("--since", since);
        long now = System.currentTimeMillis();
        Report report = Report.of(call.workspace(), directories, Math.max(1, now - span), now);
        if (json) {
            call.console().line(Json.forUsers(ReportView.json(report)));
        } else {
            new ReportView(call.console(), report).print();
        }
        return ExitCode.SUCCESS;
    }
}

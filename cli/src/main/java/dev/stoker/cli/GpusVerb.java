package dev.stoker.cli;

import dev.stoker.cli.view.Console;
import dev.stoker.cli.view.GpusJson;
import dev.stoker.cli.view.GpusView;
import dev.stoker.cli.view.Watch;
import dev.stoker.json.Json;
import dev.stoker.service.GpuSheet;
import dev.stoker.service.LabSheets;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "gpus",
        description = "Shows the devices, who holds them and who waits.",
        sortOptions = false,
        footer = {"%nExamples:", "  stoker gpus", "  stoker gpus --detailed --watch"})
final class GpusVerb implements Verb {
    @Option(
            names = {"-d", "--detailed"},
            description = "Adds UUIDs and every process.")
    boolean detailed;

    @Option(names = "--json", description = "Prints JSON.")
    boolean json;

    @Option(
            names = {"-w", "--watch"},
            description = "Keeps the view up to date.")
    boolean watch;

    @Override
    public int run(Invocation call) {
        Console console = call.console();
        if (json) {
            Watch.repeat(watch, console, () -> false, () -> console.line(Json.forUsers(GpusJson.of(call.workspace()))));
        } else {
            GpusView view = new GpusView(console.stdoutStyle(), detailed);
            Watch.show(
                    watch,
                    console,
                    () -> false,
                    lines -> view.render(GpuSheet.read(call.workspace()), LabSheets.read(call.workspace()), lines));
        }
        return ExitCode.SUCCESS;
    }
}

package dev.stoker.cli.gpu;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.json.Json;
import dev.stoker.service.machine.GpuStatus;
import dev.stoker.service.machine.MachineReports;
import dev.stoker.view.Console;
import dev.stoker.view.GpusJson;
import dev.stoker.view.GpusView;
import dev.stoker.view.Watch;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "gpus",
        description = "Shows the devices, who holds them and who waits.",
        sortOptions = false,
        footer = {"%nExamples:", "  stoker gpus", "  stoker gpus --detailed --watch"})
public final class GpusVerb implements Verb {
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
                    lines -> view.render(
                            GpuStatus.read(call.workspace()), MachineReports.read(call.workspace()), lines));
        }
        return ExitCode.SUCCESS;
    }
}

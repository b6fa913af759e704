package dev.stoker.cli.gpu;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.cli.options.SettingFlags;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Limits;
import dev.stoker.model.Needs;
import dev.stoker.model.Policy;
import dev.stoker.model.RunSettings;
import dev.stoker.model.Values;
import dev.stoker.service.hold.Reservations;
import dev.stoker.service.home.Workspace;
import dev.stoker.view.Phrases;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

@Command(
        name = "reserve",
        description = "Holds devices by hand. Waits for them, then prints their ids.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  export CUDA_VISIBLE_DEVICES=$(stoker reserve -g 2 --for 3h --note thesis)",
            "  stoker reserve --gpus 0,1 --for 1d",
            "  stoker reserve --extend --for 1h"
        })
public final class ReserveVerb implements Verb {
    @Option(
            names = {"-g", "--gpus-per-task"},
            paramLabel = "N",
            description = "How many devices. Default: all that are named, else 1.")
    @Nullable
    String count;

    @Mixin
    CommandSpec devices = SettingFlags.of(JobSettings.devices());

    @Option(names = "--gpu-model", paramLabel = "TEXT", description = "Takes only GPUs whose name contains TEXT.")
    String model = "";

    @Option(names = "--for", paramLabel = "TIME", description = "How long. Default: 1h.")
    String duration = "1h";

    @Option(names = "--note", paramLabel = "TEXT", description = "What for; colleagues see it.")
    String note = "";

    @Option(
            names = "--extend",
            arity = "0..1",
            paramLabel = "TIME",
            description = "Adds TIME, or that of --for, to your reservations or the named ones.")
    @Nullable
    String extension;

    @Option(names = "--no-wait", description = "Exits with 1 if the devices are not free now.")
    boolean noWait;

    @Option(names = "--urgent", description = "Goes ahead of colleagues, and shows on the board.")
    boolean urgent;

    @Option(names = "--ignore-outsiders", description = "Takes GPUs that processes outside Stoker are on.")
    boolean ignoreOutsiders;

    @Override
    public int run(Invocation call) {
        List<Reservations.Reserved> held = reserve(call.workspace());
        held.forEach(each -> call.console()
                .note("reserved " + String.join(",", each.ids()) + " until " + Phrases.moment(each.until())));
        call.console().line(held.stream().map(Reservations.Reserved::mask).collect(Collectors.joining(",")));
        return ExitCode.SUCCESS;
    }

    public List<Reservations.Reserved> reserve(Workspace workspace) {
        Reservations reservations = new Reservations(workspace);
        DeviceChoice named = DeviceChoice.of(SettingFlags.given(devices)).orElse(DeviceChoice.ANY);
        long time = extension == null || extension.isEmpty()
                ? Values.positiveDuration("--for", duration)
                : Values.positiveDuration("--extend", extension);
        int wanted = count == null ? Math.max(1, named.names().size()) : Values.whole("-g", count, 1, Limits.DEVICES);
        RunSettings terms = new RunSettings(
                named,
                Needs.ONE_DEVICE
                        .withThousandths(wanted * Needs.WHOLE)
                        .with(JobSettings.GPU_MODEL, model)
                        .with(JobSettings.IGNORE_OUTSIDERS, ignoreOutsiders),
                Policy.DEFAULT.with(JobSettings.URGENT, urgent));
        return extension != null
                ? reservations.extend(named.names(), time)
                : List.of(reservations.reserve(terms, time, note, !noWait));
    }
}

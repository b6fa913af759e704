package dev.stoker.cli.bridge;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.options.ConfigOptions;
import dev.stoker.cli.options.SettingFlags;
import dev.stoker.json.Json;
import dev.stoker.model.JobSettings;
import dev.stoker.model.RunSettings;
import dev.stoker.service.embed.OwnHold;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;

/** Holds devices for the program's own code, until it says stop. */
@Command(name = "lease")
final class LeaseVerb implements Lasting {
    private final Reply reply;
    private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();

    @Mixin
    CommandSpec settings = SettingFlags.of(JobSettings.ofOneProgram());

    @Mixin
    ConfigOptions config = new ConfigOptions();

    LeaseVerb(Reply reply) {
        this.reply = reply;
    }

    @Override
    public int run(Invocation call) {
        RunSettings wanted = RunSettings.DEFAULT.with(SettingFlags.given(settings));
        try (OwnHold hold = OwnHold.acquire(call.workspace(), wanted, stopped::isDone, _ -> {})) {
            reply.send(new Json()
                    .put("held", hold.ids())
                    .put("variables", hold.variables())
                    .put("cpus", hold.cpus()));
            stopped.join();
        } catch (CancellationException e) {
            // The program no longer waits.
        }
        return ExitCode.SUCCESS;
    }

    @Override
    public void stop() {
        stopped.complete(true);
    }
}

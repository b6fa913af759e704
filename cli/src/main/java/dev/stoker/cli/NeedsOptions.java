package dev.stoker.cli;

import dev.stoker.model.Needs;
import dev.stoker.model.Policy;
import dev.stoker.model.Values;
import dev.stoker.service.Terms;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What each task needs. An option that is not given leaves things as they are. */
final class NeedsOptions {
    @Mixin
    DeviceOptions devices = new DeviceOptions();

    @Option(
            names = {"-g", "--gpus-per-task"},
            paramLabel = "N",
            description = "Devices for each task: 1 by default, 0 for CPU tasks, 0.25 for a quarter.")
    @Nullable
    String gpusPerTask;

    @Option(
            names = "--vram",
            paramLabel = "SIZE|auto",
            description = "Shares GPUs by memory: declared, like 12G, or learned from the first tasks.")
    @Nullable
    String vram;

    @Option(names = "--cpus", paramLabel = "N", description = "Pins each task to N cores of its own.")
    @Nullable
    String cpus;

    @Option(names = "--mem", paramLabel = "SIZE", description = "Books host memory for each task, like 32G.")
    @Nullable
    String memory;

    @Option(names = "--gpu-model", paramLabel = "TEXT", description = "Uses only GPUs whose name contains TEXT.")
    @Nullable
    String model;

    @Option(names = "--ignore-outsiders", description = "Uses GPUs that other people's processes are on.")
    boolean ignoreOutsiders;

    @Option(names = "--urgent", description = "Goes ahead of colleagues too, and shows on the board.")
    boolean urgent;

    Terms applyTo(Terms terms) {
        Needs old = terms.needs();
        String share = gpusPerTask;
        long newVram = old.vram();
        if (vram != null) {
            newVram = vram.equals("auto") ? Needs.AUTO_VRAM : Values.size("--vram", vram);
        }
        Needs needs = new Needs(
                share == null ? old.thousandths() : Values.named("-g", () -> Needs.parseThousandths(share)),
                newVram,
                cpus == null ? old.cpus() : Values.whole("--cpus", cpus, 1, 8192),
                memory == null ? old.memory() : Values.size("--mem", memory),
                Objects.requireNonNullElse(model, old.model()),
                ignoreOutsiders || old.ignoreOutsiders());
        return new Terms(
                devices.choice().orElse(terms.devices()),
                needs,
                urgent ? terms.policy().with(Policy.Trait.URGENT) : terms.policy());
    }
}

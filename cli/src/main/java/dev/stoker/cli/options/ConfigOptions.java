package dev.stoker.cli.options;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** A verb that has these flags takes defaults from {@code stoker.toml}. They are read before the verb runs. */
public final class ConfigOptions {
    @Option(
            names = "--profile",
            paramLabel = "NAME",
            split = ",",
            description = "Takes flags from [profile.NAME] of stoker.toml. Of several, the last wins.")
    List<String> profiles = new ArrayList<>();

    @Option(names = "--no-config", description = "Ignores every stoker.toml. --no-KEY ignores one key, like --no-fast.")
    boolean ignored;

    public boolean namesProfile() {
        return !profiles.isEmpty();
    }
}

package dev.stoker.cli.options;

import dev.stoker.service.job.Amendment;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

/** New settings for a stored job. */
public final class AmendmentOptions {
    public static final String UNSET = "Takes a flag back, like timeout or fail-fast.";

    @Option(names = "--unset", split = ",", paramLabel = "FLAG", description = UNSET)
    List<String> unset = new ArrayList<>();

    @Mixin
    CommandSpec settings = SettingFlags.of(Amendment.settings());

    public Amendment read() {
        return Amendment.of(SettingFlags.given(settings), unset);
    }
}

package dev.stoker.cli.options;

import dev.stoker.model.JobSettings;
import dev.stoker.model.Setting;
import dev.stoker.model.SettingValues;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The flags of a job's settings, for a verb to take as a mixin. */
public final class SettingFlags {
    private SettingFlags() {}

    public static CommandSpec of(List<Setting<?>> settings) {
        CommandSpec flags = CommandSpec.create();
        settings.forEach(setting -> flags.addOption(option(setting)));
        return flags;
    }

    /** What the user gave, once the command line has been parsed. */
    public static SettingValues given(CommandSpec flags) {
        return SettingValues.read(JobSettings.all(), setting -> typed(setting, flags.findOption(setting.flag())));
    }

    private static OptionSpec option(Setting<?> setting) {
        OptionSpec.Builder option = setting.letter().isEmpty()
                ? OptionSpec.builder(setting.flag())
                : OptionSpec.builder(setting.letter(), setting.flag());
        if (setting.label().isEmpty()) {
            option.type(boolean.class);
        } else {
            option.paramLabel(setting.label()).type(setting.isRepeatable() ? String[].class : String.class);
        }
        return option.description(setting.help()).build();
    }

    private static @Nullable String typed(Setting<?> setting, @Nullable OptionSpec option) {
        Object value = option == null ? null : option.getValue();
        return value instanceof String[] several
                ? setting.join(List.of(several))
                : value == null ? null : value.toString();
    }
}

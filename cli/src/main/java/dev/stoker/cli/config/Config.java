package dev.stoker.cli.config;

import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import dev.stoker.os.Disk;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;

/** What the project's and the user's {@code stoker.toml} add to a command line, and what to tell the user of it. */
public record Config(List<String> flags, List<String> notes) {
    private static final String NAME = "stoker.toml";
    private static final String OFF = "--no-";
    private static final String PROFILE = "--profile";
    private static final String NO_CONFIG = "--no-config";

    /** Whether the verb takes defaults from the files. */
    public static boolean concerns(CommandSpec verb) {
        return verb.findOption(NO_CONFIG) != null;
    }

    /** Declares each {@code --no-KEY} among these words. Declaring them all would slow every start. */
    public static void allowTurningOff(CommandSpec verb, List<String> words) {
        for (String word : words) {
            OptionSpec plain = word.startsWith(OFF) ? verb.findOption("--" + word.substring(OFF.length())) : null;
            if (plain != null && !plain.inherited() && verb.findOption(word) == null) {
                verb.addOption(OptionSpec.builder(word)
                        .type(boolean.class)
                        .hidden(true)
                        .build());
            }
        }
    }

    /**
     * Reads the files, if there are any.
     *
     * @param run gives the verb whose flags are the files' keys
     * @param applies gives the test for the keys that make sense for this command. Neither is asked without a file
     */
    public static Config of(ParseResult command, Supplier<CommandSpec> run, Supplier<Predicate<String>> applies) {
        Layer typed = typed(command);
        List<String> profiles = command.matchedOptionValue(PROFILE, List.<String>of());
        boolean ignored = command.matchedOptionValue(NO_CONFIG, false);
        if (ignored && !profiles.isEmpty()) {
            throw new UsageException("give --profile or --no-config, not both");
        }
        List<Path> paths = ignored
                ? List.of()
                : Stream.concat(ofProject().stream(), ofUser().stream())
                        .distinct()
                        .toList();
        if (paths.isEmpty() && profiles.isEmpty()) {
            return new Config(List.of(), List.of());
        }
        Keys keys = new Keys(run.get());
        List<ConfigFile> files =
                paths.stream().map(path -> new ConfigFile(path, keys)).toList();
        Predicate<String> wanted = applies.get().and(key -> {
            OptionSpec option = command.commandSpec().findOption("--" + key);
            return option != null && !option.hidden();
        });
        Merge merge = new Merge(
                typed,
                Stream.concat(
                                profiles.reversed().stream().flatMap(name -> profile(name, files).stream()),
                                files.stream().map(ConfigFile::defaults))
                        .map(layer -> only(wanted, layer))
                        .toList());
        return new Config(merge.flags(), merge.notes());
    }

    private static Layer typed(ParseResult command) {
        Map<String, List<String>> values = new LinkedHashMap<>();
        // Picocli does not count an option as matched if that reads its own value, as --sbatch does.
        List<OptionSpec> given = command.commandSpec().options().stream()
                .filter(option -> command.hasMatchedOption(option)
                        || (option.parameterConsumer() != null && option.getValue() != null))
                .toList();
        for (OptionSpec option : given) {
            if (option.hidden() && option.longestName().startsWith(OFF)) {
                String key = option.longestName().substring(OFF.length());
                if (given.contains(command.commandSpec().findOption("--" + key))) {
                    throw new UsageException("give --" + key + " or " + option.longestName() + ", not both");
                }
                values.put(key, List.of());
            } else {

                values.put(
                        Keys.of(option),
                        Boolean.FALSE.equals(option.getValue())
                                ? List.of()
                                : option.originalStringValues().isEmpty()
                                        ? List.of("")
                                        : option.originalStringValues());
            }
        }
        return new Layer("the command line", values);
    }

    private static List<Layer> profile(String name, List<ConfigFile> files) {
        List<Layer> found = files.stream()
                .flatMap(file -> Stream.ofNullable(file.profiles().get(name)))
                .toList();
        if (!found.isEmpty()) {
            return found;
        }
        String known = files.stream()
                .flatMap(file -> file.profiles().keySet().stream())
                .distinct()
                .collect(Collectors.joining(", "));
        throw new UsageException("there is no profile " + Shell.quote(name)
                + (files.isEmpty()
                        ? ", and no " + NAME + " in this project or in " + OsPaths.text(userFolder())
                        : " in " + files.stream().map(ConfigFile::name).collect(Collectors.joining(" or "))
                                + (known.isEmpty() ? "; add it as [profile.NAME]" : "; choose from " + known)));
    }

    private static Layer only(Predicate<String> wanted, Layer layer) {
        Map<String, List<String>> values = new LinkedHashMap<>(layer.values());
        values.keySet().removeIf(wanted.negate());
        return new Layer(layer.source(), values);
    }

    /** The nearest one, from the working directory up to the top of its git work tree. */
    private static Optional<Path> ofProject() {
        Path start;
        try {
            start = OsPaths.of(Self.directory());
        } catch (UsageException directoryIsGone) {
            return Optional.empty();
        }
        for (Path folder = start; folder != null; folder = folder.getParent()) {
            Optional<Path> file = in(folder);
            if (file.isPresent() || Files.exists(folder.resolve(".git"))) {
                return file;
            }
        }
        return Optional.empty();
    }

    private static Optional<Path> ofUser() {
        return in(userFolder());
    }

    private static Path userFolder() {
        Map<String, String> environment = Self.environment();
        String named = environment.getOrDefault("XDG_CONFIG_HOME", "");
        String home = environment.getOrDefault("HOME", System.getProperty("user.home"));
        return OsPaths.of("/" + (named.startsWith("/") ? named : home + "/.config") + "/stoker");
    }

    private static Optional<Path> in(Path folder) {
        Path file = folder.resolve(NAME);
        return Disk.attributes(file).map(_ -> file);
    }
}

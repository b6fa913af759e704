package dev.stoker.cli.config;

import dev.stoker.cli.options.ForeignOptions;
import dev.stoker.model.Axis;
import dev.stoker.model.JobSettings;
import dev.stoker.model.SettingValues;
import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.service.admission.ImageAdmission;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.tomlj.TomlArray;
import org.tomlj.TomlTable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The keys that a file may have, which are the flags of {@code run}, and how their values would be typed. */
record Keys(CommandSpec run) {
    static final String PROFILE = "profile";
    private static final Set<String> ONLY_TYPED =
            Set.of("command", "lines", "dry-run", "no-config", "help", "verbose", "queue", PROFILE);

    static String of(OptionSpec option) {
        return option.longestName().substring(2);
    }

    static boolean isKey(OptionSpec option) {
        return !ONLY_TYPED.contains(of(option));
    }

    /** Python's spelling, with underscores, is as good. */
    OptionSpec option(String written, Object value) {
        String key = written.replace('_', '-');
        OptionSpec option = run.findOption("--" + key);
        if (ONLY_TYPED.contains(key)) {
            throw new UsageException(key + " cannot be set here; "
                    + (key.equals("queue")
                            ? "set STOKER_QUEUE, which every verb follows"
                            : "give it on the command line"));
        }
        if (option != null) {
            return option;
        }
        throw new UsageException(
                value instanceof TomlTable
                        ? "there is no table " + Shell.quote(written)
                                + "; defaults go at the top of the file, and a profile under [profile.NAME]"
                        : "there is no key " + Shell.quote(written) + "; the nearest is " + nearest(key));
    }

    /** {@code folder} is the file's, from which its relative paths start. */
    static List<String> typed(OptionSpec option, Object value, Path folder) {
        if (Boolean.FALSE.equals(value)) {
            return List.of();
        }
        if (option.typeInfo().isBoolean()) {
            if (value instanceof Boolean) {
                return List.of("true");
            }
            throw new UsageException(of(option) + " is true or false, without quotes");
        }
        List<String> words = (value instanceof TomlArray array ? array.toList() : List.of(value))
                .stream().map(each -> word(option, each, folder)).toList();
        List<String> values = words.isEmpty() || !(value instanceof TomlArray) ? words : several(option, words);
        if (!values.isEmpty()) {
            SettingValues.read(
                    JobSettings.all(),
                    setting -> setting.flag().equals(option.longestName()) ? setting.join(values) : null);
        }
        if (of(option).equals("param")) {
            values.forEach(Axis::parse);
        }
        return values;
    }

    private static List<String> several(OptionSpec option, List<String> words) {
        if (option.parameterConsumer() instanceof ForeignOptions) {
            return List.of(Shell.join(words));
        }
        if (option.typeInfo().isMultiValue()) {
            return words;
        }
        if (option.paramLabel().equals("LIST")) {
            return List.of(String.join(",", words));
        }
        throw new UsageException(of(option) + " takes one value, not a list");
    }

    private static String word(OptionSpec option, Object value, Path folder) {
        String label = option.paramLabel();
        return switch (value) {
            case String text
            when text.indexOf('\0') >= 0 ->
                throw new UsageException(of(option) + " holds a NUL character, which no flag can");
            case String text
            when isPath(option, text, folder) ->
                OsPaths.text(OsPaths.resolve(
                        folder,
                        text.startsWith("~/")
                                ? Self.environment().getOrDefault("HOME", "~") + text.substring(1)
                                : text));
            case String text -> text;
            case Long number -> number.toString();
            // Anywhere else, 1.10 would silently become 1.1.
            case Double number
            when label.equals("N") && Double.isFinite(number) ->
                BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
            default ->
                throw new UsageException(of(option) + " takes what follows --" + of(option)
                        + " on the command line; write " + of(option) + " = \"" + label + "\"");
        };
    }

    /** A mount begins with its path. */
    private static boolean isPath(OptionSpec option, String text, Path folder) {
        return !text.isEmpty()
                && (Set.of("FILE", "DIR").contains(option.paramLabel())
                        || of(option).equals("mount")
                        || (of(option).equals("image") && ImageAdmission.isPath(text, folder)));
    }

    private String nearest(String key) {
        OptionSpec lettered = key.length() == 1 ? run.findOption("-" + key) : null;
        String plain = key.toLowerCase(Locale.ROOT).replaceFirst("^-+", "");
        return lettered != null && isKey(lettered)
                ? of(lettered)
                : Stream.concat(run.options().stream().filter(Keys::isKey).map(Keys::of), Stream.of(PROFILE))
                        .min(Comparator.comparingInt(name -> edits(plain, name)))
                        .orElseThrow();
    }

    /** How many characters must be added or removed to make one word of the other. */
    private static int edits(String from, String to) {
        int[] above = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 0; i < from.length(); i++) {
            int[] row = new int[above.length];
            row[0] = i + 1;
            for (int j = 0; j < to.length(); j++) {
                row[j + 1] = from.charAt(i) == to.charAt(j) ? above[j] : Math.min(row[j], above[j + 1]) + 1;
            }
            above = row;
        }
        return above[to.length()];
    }
}

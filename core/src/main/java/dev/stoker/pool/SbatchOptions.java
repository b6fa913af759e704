package dev.stoker.pool;

import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The user's options for {@code sbatch}, from the command line and from a template's directives. */
public record SbatchOptions(List<String> words, String template) {
    private static final Pattern WORD = Pattern.compile("(?:'[^']*'|\"[^\"]*\"|[^\\s'\"])++");
    private static final Pattern QUOTED = Pattern.compile("'([^']*)'|\"([^\"]*)\"");
    private static final Pattern TIME = Pattern.compile("(?:(\\d{1,5})-)?(\\d{1,7})(?::(\\d{1,7}))?(?::(\\d{1,7}))?");

    /** Splits at spaces outside quotes, and expands nothing. */
    public static List<String> split(String program, String text) {
        if (!WORD.matcher(text).replaceAll("").isBlank()) {
            throw new UsageException("a quote is not closed in the options for " + program + ": " + text);
        }
        return WORD.matcher(text)
                .results()
                .map(word -> QUOTED.matcher(word.group()).replaceAll("$1$2"))
                .toList();
    }

    /** Reads Slurm's notation, such as {@code 90}, {@code 4:00:00} or {@code 2-12}. Nothing for UNLIMITED and the like. */
    public static OptionalLong parseTime(String text) {
        Matcher time = TIME.matcher(text.strip());
        if (!time.matches()) {
            return OptionalLong.empty();
        }
        long unit = time.group(1) != null || time.group(4) != null ? Units.HOUR : Units.MINUTE;
        long total = time.group(1) == null ? 0 : Long.parseLong(time.group(1)) * Units.DAY;
        for (int group = 2; group <= 4 && time.group(group) != null; group++, unit /= 60) {
            total += Long.parseLong(time.group(group)) * unit;
        }
        return OptionalLong.of(total);
    }

    /** In milliseconds, rounded up to a minute as Slurm does; nothing if they state none. */
    public OptionalLong timeLimit() {
        return value("--time", "-t").stream()
                .flatMapToLong(text -> parseTime(text).stream())
                .filter(time -> time > 0)
                .map(time -> Math.ceilDiv(time, Units.MINUTE) * Units.MINUTE)
                .findFirst();
    }

    /** How many GPUs they ask for, if that is plain. */
    public OptionalInt gpus() {
        return value("--gres", null).stream()
                .flatMap(list -> Stream.of(list.split(",", -1)))
                .filter(resource -> resource.startsWith("gpu"))
                .findFirst()
                .or(() -> value("--gpus-per-node", null))
                .or(() -> value("--gpus", "-G"))
                .map(resource -> resource.replaceFirst(".*:", ""))
                .stream()
                .mapToInt(count -> count.matches("\\d{1,4}") ? Integer.parseInt(count) : 1)
                .findFirst();
    }

    Optional<String> value(String name, @Nullable String letter) {
        List<String> all = new ArrayList<>();
        template.lines()
                .filter(line -> line.startsWith("#SBATCH"))
                .forEach(line -> all.addAll(List.of(line.split("\\s+", -1))));
        all.addAll(words);
        String found = null;
        for (int i = 0; i < all.size(); i++) {
            String word = all.get(i);
            if ((word.equals(name) || word.equals(letter)) && i + 1 < all.size()) {
                found = all.get(i + 1);
            } else if (word.startsWith(name + "=")) {
                found = word.substring(name.length() + 1);
            } else if (letter != null && word.startsWith(letter)) {
                found = word.substring(letter.length());
            }
        }
        return Optional.ofNullable(found);
    }
}

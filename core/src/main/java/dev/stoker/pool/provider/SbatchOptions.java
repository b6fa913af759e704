package dev.stoker.pool.provider;

import dev.stoker.input.SavedText;
import dev.stoker.json.Json;
import dev.stoker.model.Limits;
import dev.stoker.model.Placeholders;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.pool.BatchSystem;
import dev.stoker.pool.Launch;
import dev.stoker.pool.Provider;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.pool.ProviderKind;
import dev.stoker.pool.ProviderOption;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The configuration of {@link Slurm}: options for {@code sbatch}, from the command line and a template's directives. */
public record SbatchOptions(List<String> words, String template) implements ProviderConfig {
    static final String DEFAULT_TEMPLATE = "#!/bin/bash\n{cmd}\n";

    private static final ProviderOption SBATCH =
            ProviderOption.foreign("--sbatch", "options for sbatch, like '--gres=gpu:1 -t 4:00:00'.");
    private static final ProviderOption TEMPLATE =
            ProviderOption.of("--template", "FILE", "an sbatch script with {cmd} where the agent runs.");

    static final ProviderKind KIND = new ProviderKind(
            "slurm",
            "Slurm job",
            List.of(SBATCH, TEMPLATE, ProviderOption.MAX_USER_JOBS, ProviderOption.MAX_HAND_BACKS),
            given -> of(given.text(SBATCH), given.find(TEMPLATE).orElse(null)),
            json -> new SbatchOptions(json.strings("options"), json.string("template")));

    private static final Pattern WORD = Pattern.compile("(?:'[^']*'|\"[^\"]*\"|[^\\s'\"])++");
    private static final Pattern HEADER = Pattern.compile("(?:[ \\t]*+(?:#.*+)?\n)*+");
    private static final Pattern QUOTED = Pattern.compile("'([^']*)'|\"([^\"]*)\"");
    private static final Pattern TIME = Pattern.compile("(?:(\\d{1,5})-)?(\\d{1,7})(?::(\\d{1,7}))?(?::(\\d{1,7}))?");

    /** From a string of options for {@code sbatch}, and the file of a template. */
    public static SbatchOptions of(String options, @Nullable String templateFile) {
        String template = templateFile == null ? DEFAULT_TEMPLATE : readTemplate(templateFile);
        return new SbatchOptions(split("sbatch", options), template).withClustersOf(Self.environment());
    }

    /** Splits at spaces outside quotes, and expands nothing. */
    public static List<String> split(String program, String text) {
        if (!WORD.matcher(text).replaceAll("").isBlank()) {
            throw new UsageException("a quote is not closed in the options for " + program + ": " + text);
        }
        return words(text).toList();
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

    @Override
    public ProviderKind kind() {
        return KIND;
    }

    @Override
    public Json json() {
        return new Json().put("options", words).put("template", template);
    }

    @Override
    public Provider open(Context context, Launch launch) {
        return new Slurm(context.environment(), this, launch, context.folder().get());
    }

    @Override
    public Optional<BatchSystem> batchSystem(Map<String, String> environment) {
        return Optional.of(new Slurm(environment, this));
    }

    @Override
    public String place(Map<String, String> environment) {
        return new Slurm(environment, this).cluster();
    }

    /** Not asking for the default cluster's name lets a pool start while the controller is down. */
    @Override
    public String placeOfJob(Map<String, String> environment) {
        new Slurm(environment, this).requireInstalled();
        return clusters();
    }

    @Override
    public String gpuFlag() {
        return SBATCH.name();
    }

    @Override
    public String adviceWithoutGpu() {
        return "add --gres=gpu:1 to --sbatch";
    }

    @Override
    public boolean sharesSoftware() {
        return template.equals(DEFAULT_TEMPLATE);
    }

    @Override
    public boolean needsTrust() {
        return false;
    }

    /** Rounded up to a minute, as Slurm does. */
    @Override
    public OptionalLong timeLimit() {
        return value("--time", "-t").stream()
                .flatMapToLong(text -> parseTime(text).stream())
                .filter(time -> time > 0)
                .map(time -> Math.ceilDiv(time, Units.MINUTE) * Units.MINUTE)
                .findFirst();
    }

    @Override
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

    /** {@code --gpus} counts the GPUs of all nodes together, so with it the allocation counts as one large node. */
    @Override
    public int nodes() {
        return value("--nodes", "-N")
                .filter(range -> range.matches("[1-9]\\d{0,3}(-.*)?")
                        && value("--gpus", "-G").isEmpty())
                .map(range -> Integer.parseInt(range.replaceFirst("-.*", "")))
                .orElse(1);
    }

    /** The value of {@code --clusters}, or empty for the default cluster. */
    String clusters() {
        return value("--clusters", "-M").or(() -> value("--cluster", null)).orElse("");
    }

    /** Makes a choice of clusters in the environment an option, so that {@code status} and {@code cancel} know it in any shell. */
    SbatchOptions withClustersOf(Map<String, String> environment) {
        String chosen = environment.getOrDefault("SLURM_CLUSTERS", environment.getOrDefault("SBATCH_CLUSTERS", ""));
        // As for sbatch, the command line wins over the environment, and that over the template.
        return chosen.isEmpty() || !new SbatchOptions(words, "").clusters().isEmpty()
                ? this
                : new SbatchOptions(
                        Stream.concat(Stream.of("--clusters=" + chosen), words.stream())
                                .toList(),
                        template);
    }

    /** The template's lines before its first command. sbatch reads directives only there. */
    String header() {
        Matcher header = HEADER.matcher(template);
        return header.lookingAt() ? header.group() : "";
    }

    Optional<String> value(String name, @Nullable String letter) {
        List<String> all = new ArrayList<>();
        header().lines()
                .filter(line -> line.startsWith("#SBATCH"))
                .forEach(line -> words(line)
                        .skip(1)
                        .takeWhile(word -> !word.startsWith("#"))
                        .forEach(all::add));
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

    private static Stream<String> words(String text) {
        return WORD.matcher(text)
                .results()
                .map(word -> QUOTED.matcher(word.group()).replaceAll("$1$2"));
    }

    private static String readTemplate(String file) {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(OsPaths.of(file))) {
            bytes = in.readNBytes(Limits.JSON_BYTES + 1);
        } catch (IOException e) {
            throw new UsageException("cannot read the template " + file + ": " + Errno.words(e), e);
        }
        String text = SavedText.decode(bytes).stripLeading();
        if (bytes.length > Limits.JSON_BYTES || !Placeholders.namesIn(text).contains("cmd")) {
            throw new UsageException("the template " + file
                    + " must be an sbatch script of at most 1 MiB with {cmd} where the work goes");
        }
        return (text.startsWith("#!") ? "" : "#!/bin/bash\n") + text + "\n";
    }
}

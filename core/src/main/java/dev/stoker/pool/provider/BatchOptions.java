package dev.stoker.pool.provider;

import dev.stoker.json.Json;
import dev.stoker.model.Shell;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.OsPaths;
import dev.stoker.pool.BatchSystem;
import dev.stoker.pool.Launch;
import dev.stoker.pool.Provider;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.pool.ProviderKind;
import dev.stoker.pool.ProviderOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The configuration of a {@link BatchProvider}: the options for its submit command. */
record BatchOptions(BatchDialect dialect, List<String> words) implements ProviderConfig {
    private static final Pattern CLOCK = Pattern.compile("\\d{0,9}(:\\d{0,9}){0,3}");
    private static final List<Long> CLOCK_UNITS = List.of(Units.SECOND, Units.MINUTE, Units.HOUR, Units.DAY);

    static ProviderKind kind(BatchDialect dialect) {
        BatchDialect.Facts facts = dialect.facts();
        ProviderOption flag = ProviderOption.foreign(
                facts.flag(), "options for " + facts.submitProgram() + ", like '" + facts.gpuExample() + "'.");
        return new ProviderKind(
                facts.kind(),
                facts.title() + " job",
                List.of(flag, ProviderOption.MAX_USER_JOBS, ProviderOption.MAX_HAND_BACKS),
                given -> of(dialect, given.text(flag)),
                json -> new BatchOptions(dialect, json.strings("options")));
    }

    static BatchOptions of(BatchDialect dialect, String text) {
        BatchDialect.Facts facts = dialect.facts();
        List<String> words = SbatchOptions.split(facts.submitProgram(), text);
        for (String word : words) {
            if (facts.reserved().contains(word)) {
                throw new UsageException("leave " + word + " out of " + facts.flag()
                        + ": Stoker names each allocation, and submits it as a plain batch job");
            }
        }
        if (!words.isEmpty() && !words.getFirst().startsWith("-")) {
            throw new UsageException(facts.flag() + " takes options, like '" + facts.gpuExample() + "', and not "
                    + Shell.quote(words.getFirst()));
        }
        return new BatchOptions(dialect, words);
    }

    /** Reads {@code [[[days:]hours:]minutes:]seconds} as milliseconds. Nothing for 0, INFINITY and the like. */
    static OptionalLong parseClock(String text) {
        if (!CLOCK.matcher(text).matches()) {
            return OptionalLong.empty();
        }
        List<String> fields = List.of(text.split(":", -1)).reversed();
        long total = IntStream.range(0, fields.size())
                .mapToLong(i -> Long.parseLong("0" + fields.get(i)) * CLOCK_UNITS.get(i))
                .sum();
        return total > 0 ? OptionalLong.of(total) : OptionalLong.empty();
    }

    static OptionalInt parseCount(Optional<String> text) {
        return text.filter(count -> count.matches("\\d{1,4}")).stream()
                .mapToInt(Integer::parseInt)
                .findFirst();
    }

    /** The word after each use of the option. */
    List<String> values(String option) {
        return IntStream.range(1, words.size())
                .filter(i -> words.get(i - 1).equals(option))
                .mapToObj(words::get)
                .toList();
    }

    Optional<String> value(String option) {
        return values(option).reversed().stream().findFirst();
    }

    /** The last value that {@code -l name=value,...} gives to a resource whose name matches. */
    Optional<String> resource(String name) {
        Stream<String> attached =
                words.stream().filter(word -> word.matches("-l\\w+=.*")).map(word -> word.substring(2));
        return Stream.concat(attached, values("-l").stream())
                .flatMap(list -> Stream.of(list.split("[, ]+", -1)))
                .map(request -> request.split("=", 2))
                .filter(request -> request.length == 2 && request[0].matches(name))
                .map(request -> request[1])
                .reduce((_, later) -> later);
    }

    /** Stoker's options, those of {@code defaults} that the user has not given, the user's, and the command. */
    List<String> arguments(List<String> own, List<List<String>> defaults, String... command) {
        List<String> all = new ArrayList<>(own);
        defaults.stream().filter(option -> !words.contains(option.getFirst())).forEach(all::addAll);
        all.addAll(words);
        all.addAll(List.of(command));
        return all;
    }

    @Override
    public ProviderKind kind() {
        return kind(dialect);
    }

    @Override
    public Json json() {
        return new Json().put("options", words);
    }

    @Override
    public Provider open(Context context, Launch launch) {
        return new BatchProvider(
                this,
                context.environment(),
                launch,
                new BatchProvider.Owner(context.folder(), context.allocationLog()::isOwn, context.notices()));
    }

    @Override
    public Optional<BatchSystem> batchSystem(Map<String, String> environment) {
        Path folder = OsPaths.of(environment.getOrDefault(BatchScript.FOLDER, "/"));
        return Optional.of(new BatchProvider(
                this, environment, Launch.NONE, new BatchProvider.Owner(() -> folder, _ -> false, _ -> {})));
    }

    /** Grid Engine and PBS both have a qsub, so the other programs show whether this is the right kind. */
    @Override
    public String place(Map<String, String> environment) {
        for (String program : dialect.facts().programs()) {
            if (!new BatchCommands(environment).has(program)) {
                throw new UsageException(program + " is not on the PATH; run this on a login node of the "
                        + dialect.facts().title() + " cluster");
            }
        }
        return dialect.place(this, environment);
    }

    @Override
    public OptionalInt gpus() {
        return dialect.gpus(this);
    }

    @Override
    public OptionalLong timeLimit() {
        return dialect.timeLimit(this);
    }

    @Override
    public String gpuFlag() {
        return dialect.facts().flag();
    }

    @Override
    public String adviceWithoutGpu() {
        return gpus().orElse(0) > 0
                ? dialect.facts().title()
                        + " did not say which ones it granted, so export CUDA_VISIBLE_DEVICES in --setup"
                : "add your site's form of '" + dialect.facts().gpuExample() + "' to " + gpuFlag()
                        + ", or export CUDA_VISIBLE_DEVICES in --setup";
    }

    @Override
    public boolean sharesSoftware() {
        return true;
    }

    @Override
    public boolean needsTrust() {
        return false;
    }
}

package dev.stoker.cli.options;

import static dev.stoker.pool.ProviderOption.GPUS_PER_AGENT;
import static dev.stoker.pool.ProviderOption.MAX_HAND_BACKS;
import static dev.stoker.pool.ProviderOption.MAX_USER_JOBS;
import static dev.stoker.pool.ProviderOption.START_WITHIN;

import dev.stoker.model.Limits;
import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import dev.stoker.model.Values;
import dev.stoker.pool.Launch;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.pool.ProviderKind;
import dev.stoker.pool.ProviderOption;
import dev.stoker.pool.provider.Providers;
import dev.stoker.service.site.PoolRequest;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/** The flags of a job's pool or a queue's: those of every kind, and those that the providers declare. */
public final class SiteOptions {
    private static final ProviderOption MAX_AGENTS = ProviderOption.of(
            "--max-agents",
            "N",
            "At most N allocations, pending or running. Default: 4, or all the hosts; ec2 requires it.");
    private static final ProviderOption LINGER =
            ProviderOption.of("--linger", "TIME", "How long an agent without work stays. Default: 5m.");
    private static final ProviderOption SETUP =
            ProviderOption.of("--setup", "LINE", "A bash line to run before each agent, like 'module load cuda'.");
    private static final ProviderOption CUT_OFF = ProviderOption.of(
            "--cut-off",
            "TIME",
            "An agent that cannot reach its tasks' source for this long ends. Default: 30m on ec2 and script, else never.");
    private static final List<String> KINDS =
            Providers.KINDS.stream().map(ProviderKind::name).toList();
    private static final String CHOICES =
            String.join(", ", KINDS.subList(0, KINDS.size() - 1)) + " or " + KINDS.getLast() + ".";

    @Mixin
    CommandSpec flags = CommandSpec.create();

    private final ArgSpec kind;
    private final List<Flag> declared = new ArrayList<>();

    /** An option, and the kinds of pool that take it. */
    private record Flag(OptionSpec spec, List<String> kinds) {}

    /** A provider's declaration of an option. Several may declare one of the same name. */
    private record Use(String kind, ProviderOption option) {}

    private SiteOptions(ArgSpec kind, Predicate<ProviderOption> offered) {
        this.kind = kind;
        flags.add(kind);
        Stream.of(MAX_AGENTS, LINGER, SETUP, CUT_OFF)
                .filter(offered)
                .forEach(option -> declare(option, option.description(), KINDS));
        Providers.KINDS.stream()
                .flatMap(each -> each.options().stream().map(option -> new Use(each.name(), option)))
                .collect(Collectors.groupingBy(use -> use.option.name(), LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .sorted(Comparator.comparingInt(uses -> -uses.size()))
                .forEach(uses -> declare(
                        uses.getFirst().option,
                        help(uses),
                        uses.stream().map(Use::kind).toList()));
    }

    /** A job has {@code --setup} among its own settings. */
    public static SiteOptions forJob() {
        OptionSpec.Builder kind =
                OptionSpec.builder("--pool").paramLabel("KIND").type(String.class);
        return new SiteOptions(
                kind.description("Runs the job through allocations of this kind: " + CHOICES)
                        .build(),
                option -> !option.name().equals(SETUP.name()));
    }

    public static SiteOptions forQueue() {
        PositionalParamSpec.Builder kind =
                PositionalParamSpec.builder().paramLabel("KIND").index("0").required(true);
        return new SiteOptions(kind.description(CHOICES).build(), _ -> true);
    }

    /** False for a flag that only other kinds of pool take. {@code kind} is empty for a job without a pool. */
    public static boolean suits(String flag, String kind) {
        List<String> kinds = Stream.of(MAX_AGENTS, LINGER, CUT_OFF)
                        .anyMatch(option -> option.name().equals(flag))
                ? KINDS
                : Providers.KINDS.stream()
                        .filter(each -> each.options().stream()
                                .anyMatch(option -> option.name().equals(flag)))
                        .map(ProviderKind::name)
                        .toList();
        return kinds.isEmpty() || kinds.contains(kind);
    }

    /** Nothing if the command names no kind of pool. */
    public Optional<PoolRequest> request() {
        return request("");
    }

    /** As {@link #request()}, with the {@code --setup} of a job. */
    public Optional<PoolRequest> request(String setup) {
        String name = kind.getValue();
        if (name != null && !KINDS.contains(name)) {
            throw new UsageException("there is no pool of the kind " + Shell.quote(name) + "; the kinds are "
                    + String.join(", ", KINDS));
        }
        Map<String, String> values = new HashMap<>(Map.of(SETUP.name(), setup));
        for (Flag flag : declared) {
            Object value = flag.spec.getValue();
            if (value != null && !Boolean.FALSE.equals(value)) {
                requireKind(flag, name);
                values.put(
                        flag.spec.longestName(),
                        value instanceof String[] parts ? String.join(",", parts) : value.toString());
            }
        }
        ProviderOption.Given given = new ProviderOption.Given(values);
        return Optional.ofNullable(name)
                .flatMap(Providers::named)
                .map(chosen -> request(chosen.fromFlags().apply(given), given));
    }

    private static PoolRequest request(ProviderConfig config, ProviderOption.Given given) {
        int mostAgents = whole(given, MAX_AGENTS, 1, 10_000).orElseGet(config::usualAgents);
        int mostUserJobs = whole(given, MAX_USER_JOBS, 1, 1_000_000).orElse(PoolRequest.NO_LIMIT);
        Launch.Startup startup = new Launch.Startup(
                given.text(SETUP),
                whole(given, GPUS_PER_AGENT, 0, Limits.DEVICES).orElse(PoolRequest.UNSTATED),
                read(given, START_WITHIN, Values::positiveDuration).orElse(PoolRequest.USUAL_START_WITHIN));
        PoolRequest.AgentLifetime lifetime = new PoolRequest.AgentLifetime(
                read(given, LINGER, Values::duration).orElse(PoolRequest.AgentLifetime.DEFAULT.linger()),
                read(given, CUT_OFF, Values::positiveDuration).orElse(config.usualCutOff()),
                PoolRequest.NO_LIMIT,
                whole(given, MAX_HAND_BACKS, 0, 100_000).orElse(PoolRequest.AgentLifetime.DEFAULT.mostHandBacks()));
        return new PoolRequest(config, mostAgents, mostUserJobs, startup, lifetime);
    }

    private static Optional<Integer> whole(ProviderOption.Given given, ProviderOption option, int least, int most) {
        return read(given, option, (name, text) -> Values.whole(name, text, least, most));
    }

    private static <T> Optional<T> read(
            ProviderOption.Given given, ProviderOption option, BiFunction<String, String, T> reader) {
        return given.find(option).map(text -> reader.apply(option.name(), text));
    }

    private static void requireKind(Flag flag, @Nullable String kind) {
        String name = flag.spec.longestName();
        if (kind == null || !flag.kinds.contains(kind)) {
            throw new UsageException(
                    kind == null
                            ? name + " goes with --pool" + (flag.kinds.size() == 1 ? " " + flag.kinds.getFirst() : "")
                            : name + " is for a pool of the kind " + String.join(" or ", flag.kinds) + ", not " + kind);
        }
    }

    /** Such as "ray: one thing. ssh, ec2: another." */
    private static String help(List<Use> uses) {
        Map<String, String> kinds = new LinkedHashMap<>();
        uses.forEach(
                use -> kinds.merge(use.option.description(), use.kind, (earlier, later) -> earlier + ", " + later));
        return kinds.entrySet().stream()
                .map(entry -> entry.getValue() + ": " + entry.getKey())
                .collect(Collectors.joining(" "));
    }

    private void declare(ProviderOption option, String help, List<String> kinds) {
        OptionSpec.Builder plain =
                OptionSpec.builder(option.name()).paramLabel(option.label()).description(help);
        OptionSpec.Builder typed = switch (option.form()) {
            case VALUE -> plain.type(String.class);
            case SWITCH -> plain.type(boolean.class);
            case LIST -> plain.type(String[].class).splitRegex(",");
            case FOREIGN -> plain.type(String.class).parameterConsumer(new ForeignOptions());
        };
        Flag flag = new Flag(typed.build(), kinds);
        declared.add(flag);
        flags.add(flag.spec);
    }
}

package dev.stoker.pool.provider;

import dev.stoker.input.SavedText;
import dev.stoker.json.Json;
import dev.stoker.model.Shell;
import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Captured;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import dev.stoker.pool.AllocationLog;
import dev.stoker.pool.Launch;
import dev.stoker.pool.Provider;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.pool.ProviderKind;
import dev.stoker.pool.ProviderOption;
import dev.stoker.process.Bash;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** Whatever the user's own three commands start, list and stop. */
final class Scripts implements Provider {
    private static final long DEADLINE = 10 * Units.MINUTE;
    private static final long LIST_DEADLINE = 2 * Units.MINUTE;

    private static final String TERMINATED = "terminated";

    /** EX_TEMPFAIL of sysexits.h. */
    private static final int TRY_LATER = 75;

    private final Config commands;
    private final Map<String, String> environment;
    private final AllocationLog allocationLog;
    private final Launch launch;
    private final Set<String> dead = new HashSet<>();

    /** Bash lines, which run in {@code directory}. */
    record Config(String start, String list, String stop, String directory) implements ProviderConfig {
        private static final ProviderOption START = ProviderOption.of(
                "--start", "LINE", "runs the bash line in STOKER_AGENT on a new machine named STOKER_TAG.");
        private static final ProviderOption LIST =
                ProviderOption.of("--list", "LINE", "prints the tags of the machines that exist.");
        private static final ProviderOption STOP =
                ProviderOption.of("--stop", "LINE", "ends the machine named STOKER_TAG.");
        private static final ProviderOption SCRIPT = ProviderOption.of(
                "--script", "FILE", "a program that takes start, list or stop, in place of the three.");

        static final ProviderKind KIND = new ProviderKind(
                "script",
                "Allocation",
                List.of(ProviderOption.GPUS_PER_AGENT, ProviderOption.START_WITHIN, START, LIST, STOP, SCRIPT),
                given -> new Config(line(given, START), line(given, LIST), line(given, STOP), Self.directory()),
                json -> new Config(
                        json.string("start"), json.string("list"), json.string("stop"), json.string("directory")));

        @Override
        public ProviderKind kind() {
            return KIND;
        }

        @Override
        public Json json() {
            return new Json()
                    .put("start", start)
                    .put("list", list)
                    .put("stop", stop)
                    .put("directory", directory);
        }

        @Override
        public Provider open(Context context, Launch launch) {
            return new Scripts(this, context, launch);
        }

        @Override
        public String place(Map<String, String> environment) {
            return directory + "\n" + list;
        }

        @Override
        public long usualCutOff() {
            return PAID_CUT_OFF;
        }

        /** The flag's own line, or else a call of the --script with the flag's verb. */
        private static String line(ProviderOption.Given given, ProviderOption verb) {
            if (!given.text(verb).isBlank()) {
                return given.text(verb);
            }
            String program = given.find(SCRIPT)
                    .orElseThrow(() -> new UsageException(
                            "a pool of the kind script needs --start, --list and --stop, or --script; " + verb.name()
                                    + " is missing"));
            return Shell.quote(OsPaths.text(OsPaths.of(program).normalize())) + " "
                    + verb.name().substring(2);
        }
    }

    private Scripts(Config commands, ProviderConfig.Context context, Launch launch) {
        this.commands = commands;
        this.launch = launch;
        environment = context.environment();
        allocationLog = context.allocationLog();
    }

    @Override
    public void check() {
        try {
            list();
        } catch (StorageException e) {
            throw new UsageException(String.valueOf(e.getMessage()), e);
        }
    }

    @Override
    public Start start(String tag, int number) {
        Captured result = run(commands.start, Map.of("STOKER_TAG", tag, "STOKER_AGENT", launch.line(number)), DEADLINE);
        String why = "the start command failed: " + result.complaint();
        if (result.succeeded()) {
            return new Start.Accepted();
        }
        if (result.code() == Captured.TIMED_OUT || result.code() > Processes.SIGNALLED) {
            return new Start.Unknown(why);
        }
        if (result.code() == TRY_LATER) {
            return new Start.Later(why);
        }
        // It may have made the machine before it failed, and the pool may end at this refusal.
        stop(tag, false);
        return new Start.Refused(why);
    }

    @Override
    public List<Allocation> list() {
        Captured result = run(commands.list, Map.of(), LIST_DEADLINE);
        if (!result.succeeded()) {
            throw new StorageException("the list command failed: " + result.complaint());
        }
        NavigableMap<Integer, Allocation> listed = new TreeMap<>();
        // Line by line, since a command that joins several saved files prints a byte-order mark for each.
        result.text()
                .lines()
                .map(line -> SavedText.decode(Text.encode(line)).strip().split("[\\s,]+", 3))
                .filter(words -> allocationLog.isOwn(words[0]))
                .forEach(words -> listed.put(allocationLog.number(words[0]), allocation(words)));
        listed.values().stream().filter(each -> each.state().equals(TERMINATED)).forEach(each -> dead.add(each.tag()));
        return listed.values().stream()
                .filter(each -> !each.state().equals(TERMINATED))
                .toList();
    }

    /** The stop command cannot check that an allocation is still pending, so only a withdrawn one counts as pending. */
    @Override
    public boolean stop(String tag, boolean onlyIfPending) {
        return (onlyIfPending && !allocationLog.isWithdrawn(allocationLog.number(tag)))
                || run(commands.stop, Map.of("STOKER_TAG", tag), DEADLINE).succeeded();
    }

    /** Runs the stop command for terminated machines, since what is left of them, such as a disk, may still cost money. */
    @Override
    public void tidy() {
        if (!dead.isEmpty()) {
            allocationLog.open().stream()
                    .map(allocationLog::tag)
                    .filter(dead::contains)
                    .forEach(tag -> stop(tag, false));
        }
    }

    @Override
    public boolean outlivesAgent() {
        return true;
    }

    /** A missing line is no proof: the list command may watch only the agent's process, and tasks outlive that. */
    @Override
    public boolean provesDeath(String tag, boolean silent) {
        return dead.contains(tag);
    }

    private static Allocation allocation(String[] words) {
        String state = words.length > 1 && !words[1].isEmpty() ? words[1].toLowerCase(Locale.ROOT) : "running";
        return new Allocation(words[0], words[0], state.equals("pending"), state, words.length > 2 ? words[2] : "");
    }

    private Captured run(String line, Map<String, String> variables, long deadline) {
        Map<String, String> all = new LinkedHashMap<>(environment);
        all.putAll(variables);
        all.put("STOKER_POOL", allocationLog.pool());
        // Without pipefail, a query that fails into a filter would pass for an empty list.
        return Captured.run(
                List.of(
                        Bash.path(),
                        "-o",
                        "pipefail",
                        "-c",
                        "cd -- " + Shell.quoteAscii(commands.directory) + " || exit\n" + line),
                all,
                deadline);
    }
}

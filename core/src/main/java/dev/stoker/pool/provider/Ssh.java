package dev.stoker.pool.provider;

import dev.stoker.json.Json;
import dev.stoker.model.Shell;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Moment;
import dev.stoker.pool.AllocationLog;
import dev.stoker.pool.Launch;
import dev.stoker.pool.Provider;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.pool.ProviderKind;
import dev.stoker.pool.ProviderOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One agent on each of some hosts. The host of an allocation is written down before its agent is started. */
final class Ssh implements Provider {
    /** How long the pool remembers whether a host answered, before it asks again. */
    private static final long RECHECK_INTERVAL = 30 * Units.SECOND;

    private static final long SKIP_PERIOD = 5 * Units.MINUTE;
    private static final int AT_ONCE = 16;

    private final List<String> hosts;
    private final Tool ssh;
    private final AllocationLog allocationLog;
    private final Launch launch;
    private final Consumer<String> notices;
    private final Map<String, Contact> contacts = new HashMap<>();
    private final Map<String, Moment> skippedAt = new HashMap<>();
    private final Set<String> taken = new HashSet<>();
    private @Nullable Installation installation;

    /** What the last call to a host showed: {@code survey} is null if it failed, for the reason {@code why}. */
    private record Contact(SshHost.@Nullable Survey survey, String why, Moment at) {}

    /** Hosts are used in the order given. {@code options} are for {@code ssh}. */
    record Config(List<String> hosts, List<String> options) implements ProviderConfig {
        private static final ProviderOption HOSTS = new ProviderOption(
                "--hosts", ProviderOption.Form.LIST, "HOST", "the machines, as ssh knows them, best first.");
        private static final ProviderOption SSH =
                ProviderOption.foreign("--ssh", "options for ssh, like '-J gateway'.");

        static final ProviderKind KIND = new ProviderKind(
                "ssh",
                "The agent on",
                List.of(ProviderOption.GPUS_PER_AGENT, HOSTS, SSH),
                given -> new Config(
                        List.of(given.text(HOSTS).split(",", -1)), SbatchOptions.split("ssh", given.text(SSH))),
                json -> new Config(json.strings("hosts"), json.strings("options")));

        Config {
            hosts = hosts.stream()
                    .map(String::strip)
                    .filter(host -> !host.isEmpty())
                    .distinct()
                    .toList();
            if (hosts.isEmpty()) {
                throw new UsageException("a pool of the kind ssh needs --hosts, like gpu1,gpu2");
            }
            for (String host : hosts) {
                if (!host.matches("[\\w\\[][\\w.@:%/\\[\\]-]*")) {
                    throw new UsageException("--hosts: " + Shell.quote(host) + " is not the name of a host");
                }
            }
        }

        @Override
        public ProviderKind kind() {
            return KIND;
        }

        @Override
        public Json json() {
            return new Json().put("hosts", hosts).put("options", options);
        }

        @Override
        public Provider open(Context context, Launch launch) {
            return new Ssh(this, context, launch);
        }

        @Override
        public String place(Map<String, String> environment) {
            return "";
        }

        @Override
        public int usualAgents() {
            return hosts.size();
        }
    }

    private Ssh(Config config, ProviderConfig.Context context, Launch launch) {
        this.launch = launch;
        hosts = config.hosts;
        allocationLog = context.allocationLog();
        notices = context.notices();
        ssh = new Tool("ssh", config.options, context.environment());
    }

    @Override
    public boolean hasMixedMachines() {
        return true;
    }

    @Override
    public void check() {
        ssh.command(List.of());
        if (free().isEmpty()) {
            throw new UsageException("none of the hosts can be used; `ssh HOST true` must work without a prompt");
        }
    }

    @Override
    public boolean hasRoom() {
        return !free().isEmpty();
    }

    @Override
    public Start start(String tag, int number) {
        installation = installation == null ? Installation.at(launch.installation()) : installation;
        for (String name : free()) {
            SshHost host = new SshHost(ssh, name);
            SshHost.Identity identity = survey(name).orElseThrow().identity();
            String folder;
            try {
                folder = host.install(installation, notices);
            } catch (StorageException e) {
                remember(name, failed(e));
                skippedAt.put(name, Moment.now());
                continue;
            }
            Json place = new Json()
                    .put("host", name)
                    .put("machine", identity.machine())
                    .put("boot", identity.boot());
            allocationLog.note(number, AllocationLog.Event.PLACED, place.toString());
            taken.add(name);
            try {
                host.start(tag, launch.from(folder).line(number));
                return new Start.Accepted();
            } catch (StorageException e) {
                skippedAt.put(name, Moment.now());
                return new Start.Unknown(name + ": " + e.getMessage());
            }
        }
        return new Start.Later("no other host can be used");
    }

    /** If a host does not answer, its allocation is listed as unreachable and the others are listed as usual. */
    @Override
    public List<Allocation> list() {
        Map<String, List<String>> expected = new LinkedHashMap<>();
        for (int number : allocationLog.open()) {
            String tag = allocationLog.tag(number);
            host(tag)
                    .ifPresent(name -> expected.computeIfAbsent(name, _ -> new ArrayList<>())
                            .add(tag));
        }
        ask(expected);
        List<Allocation> all = new ArrayList<>();
        expected.forEach((name, there) -> there.forEach(tag -> {
            Optional<SshHost.Survey> survey = survey(name);
            if (survey.isEmpty() || survey.get().tags().contains(tag)) {
                all.add(new Allocation(tag, name, false, survey.isEmpty() ? Allocation.UNREACHABLE : "running", ""));
            }
        }));
        taken.clear();
        all.forEach(allocation -> taken.add(allocation.id()));
        return all;
    }

    @Override
    public boolean stop(String tag, boolean onlyIfPending) {
        try {
            if (!onlyIfPending) {
                host(tag).ifPresent(name -> new SshHost(ssh, name).stop(tag));
            }
            return true;
        } catch (StorageException e) {
            return false;
        }
    }

    /** Tasks outlive their agent, but not a restart of its machine. */
    @Override
    public boolean provesDeath(String tag, boolean silent) {
        return place(tag)
                .flatMap(then -> survey(then.string("host"))
                        .map(SshHost.Survey::identity)
                        .filter(now -> now.machine().equals(then.string("machine"))
                                && !now.boot().equals(then.string("boot"))))
                .isPresent();
    }

    @Override
    public boolean tryElsewhere(String tag) {
        host(tag).ifPresent(name -> skippedAt.put(name, Moment.now()));
        if (hosts.stream().anyMatch(name -> !isSkipped(name) && survey(name).isPresent())) {
            return true;
        }
        skippedAt.clear();
        return false;
    }

    @Override
    public String log(String tag) {
        try {
            return host(tag).map(name -> new SshHost(ssh, name).log(tag)).orElse("");
        } catch (StorageException e) {
            return "";
        }
    }

    /** The hosts that answer and have no agent of this pool. */
    private List<String> free() {

        List<String> candidates = hosts.stream()
                .filter(name -> !taken.contains(name) && !isSkipped(name))
                .toList();
        Map<String, List<String>> stale = new LinkedHashMap<>();
        for (String name : candidates) {
            Contact last = contacts.get(name);
            if (last == null || last.at.age() >= RECHECK_INTERVAL) {
                stale.put(name, List.of());
            }
        }
        ask(stale);
        return candidates.stream().filter(name -> survey(name).isPresent()).toList();
    }

    /** Asks the hosts in parallel which agents run, since each host that is down takes a timeout. */
    private void ask(Map<String, List<String>> questions) {
        try (ExecutorService threads = Executors.newFixedThreadPool(AT_ONCE)) {
            Map<String, CompletableFuture<Contact>> answers = new LinkedHashMap<>();
            questions.forEach((name, about) ->
                    answers.put(name, CompletableFuture.supplyAsync(() -> contact(name, about), threads)));
            answers.forEach((name, answer) -> remember(name, answer.join()));
        }
    }

    private Contact contact(String name, List<String> about) {
        try {
            return new Contact(new SshHost(ssh, name).survey(about), "", Moment.now());
        } catch (StorageException | UsageException e) {
            return failed(e);
        }
    }

    private static Contact failed(RuntimeException cause) {
        return new Contact(null, String.valueOf(cause.getMessage()), Moment.now());
    }

    private void remember(String name, Contact contact) {
        Contact before = contacts.put(name, contact);
        if (contact.survey == null && (before == null || before.survey != null)) {
            notices.accept("skipping " + name + " for now: " + contact.why);
        }
    }

    private Optional<SshHost.Survey> survey(String name) {
        return Optional.ofNullable(contacts.get(name)).map(Contact::survey);
    }

    private boolean isSkipped(String name) {
        return skippedAt.getOrDefault(name, Moment.LONG_AGO).age() < SKIP_PERIOD;
    }

    private Optional<String> host(String tag) {
        return place(tag).map(place -> place.string("host"));
    }

    private Optional<Json> place(String tag) {
        return Optional.of(allocationLog.detail(allocationLog.number(tag), AllocationLog.Event.PLACED))
                .filter(text -> !text.isEmpty())
                .map(Json::parse);
    }
}

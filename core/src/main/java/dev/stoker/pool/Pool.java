package dev.stoker.pool;

import dev.stoker.json.Json;
import dev.stoker.model.Counts;
import dev.stoker.model.StorageException;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.OsPaths;
import dev.stoker.process.LogTail;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Keeps as many agents alive as a job's remaining work can use. It reconciles by tag, and a failed query means unknown. */
public final class Pool {
    private static final long FIRST_INTERVAL = 2 * Units.SECOND;
    private static final long LONGEST_INTERVAL = 30 * Units.SECOND;

    /** How long the provider must deny knowing an allocation whose start got no answer. */
    private static final long DOUBT = 20 * Units.SECOND;

    /** Another process may still be waiting for the answer to its start. */
    private static final long STRANGERS_DOUBT = 3 * Units.MINUTE;

    private static final int MOST_DEATHS = 3;

    private final Provider provider;
    private final Tags tags;
    private final Settings settings;
    private final Consumer<String> notices;
    private final Set<Integer> started = new HashSet<>();
    private final Map<Integer, Long> doubtedSince = new HashMap<>();
    private final Set<String> said = new HashSet<>();
    private List<Provider.Allocation> own = List.of();
    private long interval = FIRST_INTERVAL;
    private long listedAt = Long.MIN_VALUE / 2;
    private long departures;
    private int leastUnsettled = Integer.MAX_VALUE;
    private int slots;
    private int deaths;
    private int lastDead;
    private boolean unlisted;
    private boolean optionsTrusted;
    private @Nullable String halt;

    /**
     * @param mostUserJobs counts the user's other allocations in
     * @param slots a guess at how many tasks an agent takes, until one has said
     * @param order what each agent is told
     * @param command gives the bash line that runs the agent of an allocation
     */
    public record Settings(int mostAgents, int mostUserJobs, int slots, Json order, IntFunction<String> command) {}

    public Pool(Provider provider, Tags tags, Settings settings, Consumer<String> notices) {
        this.provider = provider;
        this.tags = tags;
        this.settings = settings;
        this.notices = notices;
        slots = settings.slots;
    }

    /** Once the provider has taken the options, a refusal means a passing state, such as a drained partition. */
    public void trustOptions() {
        optionsTrusted = true;
    }

    /** The pool's allocations at the last look. */
    public List<Provider.Allocation> allocations() {
        return own;
    }

    /** Why the pool cannot go on, once its last allocation has ended. */
    public Optional<String> failure() {
        return own.isEmpty() && !unlisted ? Optional.ofNullable(halt) : Optional.empty();
    }

    /**
     * Does what is due. It asks the provider less and less often while nothing changes.
     *
     * @throws UsageException if the provider refuses the very first allocation
     */
    public void step(Counts counts, long now) {
        NavigableMap<Integer, Set<Tags.Event>> events = tags.read();
        long departed = events.values().stream()
                .filter(each -> each.contains(Tags.Event.DOWN))
                .count();
        boolean surplus = counts.of(TaskState.QUEUED) == 0 && own.stream().anyMatch(Provider.Allocation::pending);
        interval = departed != departures || surplus ? FIRST_INTERVAL : interval;
        if (now - listedAt < interval) {
            return;
        }
        departures = departed;
        deaths = counts.unsettled() < leastUnsettled ? 0 : deaths;
        leastUnsettled = Math.min(leastUnsettled, counts.unsettled());
        listedAt = now;
        List<Provider.Allocation> all;
        try {
            all = provider.list();
        } catch (StorageException e) {
            sayOnce("waiting, as the allocations cannot be listed: " + e.getMessage());
            interval = Math.min(LONGEST_INTERVAL, 2 * interval);
            return;
        }
        List<Provider.Allocation> before = own;
        own = all.stream().filter(tags::isOwn).toList();
        unlisted = false;
        boolean acted = resize(counts, events, inDoubt(events, now), all.size());
        interval = acted || !own.equals(before) ? FIRST_INTERVAL : Math.min(LONGEST_INTERVAL, interval * 3 / 2);
    }

    /** Stops every allocation that may exist, and says whether all the requests got through. */
    public static boolean stopAll(Provider provider, Tags tags, boolean onlyPending) {
        Set<String> open = new TreeSet<>();
        tags.read().forEach((number, events) -> {
            if (!events.contains(Tags.Event.GONE)) {
                open.add(tags.tag(number));
            }
        });
        if (open.isEmpty()) {
            return true;
        }
        try {
            List<Provider.Allocation> listed = provider.list();
            open.clear();
            listed.stream()
                    .filter(each -> tags.isOwn(each) && (each.pending() || !onlyPending))
                    .forEach(each -> open.add(each.tag()));
        } catch (StorageException e) {
            // Stopping by tag needs no listing.
        }
        return open.stream().allMatch(tag -> provider.stop(tag, onlyPending));
    }

    /** Closes the books on what has ended, and counts what may exist without being listed. */
    private int inDoubt(NavigableMap<Integer, Set<Tags.Event>> events, long now) {
        Set<String> listed = own.stream().map(Provider.Allocation::tag).collect(Collectors.toSet());
        int doubtful = 0;
        for (Map.Entry<Integer, Set<Tags.Event>> entry : events.entrySet()) {
            int number = entry.getKey();
            Set<Tags.Event> happened = entry.getValue();
            if (happened.contains(Tags.Event.UP)
                    && !happened.contains(Tags.Event.GONE)
                    && tags.detail(number, Tags.Event.UP).matches("[1-9]\\d{0,6}")) {
                slots = Integer.parseInt(tags.detail(number, Tags.Event.UP));
            }
            if (happened.contains(Tags.Event.UNFIT) && started.contains(number)) {
                halt = tags.detail(number, Tags.Event.UNFIT);
            }
            if (happened.contains(Tags.Event.GONE) || listed.contains(tags.tag(number))) {
                continue;
            }
            // The events were read before the listing, so what they call accepted would be in it if it lived.
            if (!happened.contains(Tags.Event.ACCEPTED)
                    && now - doubtedSince.computeIfAbsent(number, unused -> now)
                            < (started.contains(number) ? DOUBT : STRANGERS_DOUBT)) {
                doubtful++;
            } else {
                bury(number, happened.contains(Tags.Event.ACCEPTED));
            }
        }
        return doubtful;
    }

    private void bury(int number, boolean existed) {
        tags.note(number, Tags.Event.GONE, "");
        Set<Tags.Event> happened = tags.read().getOrDefault(number, Set.of());
        if (!started.remove(number) || !existed) {
            return;
        }
        if (happened.contains(Tags.Event.UNFIT)) {
            halt = tags.detail(number, Tags.Event.UNFIT);
        } else if (!happened.contains(Tags.Event.DOWN)) {
            lastDead = number;
            deaths++;
        }
        if (deaths >= MOST_DEATHS && halt == null) {
            String log = OsPaths.text(tags.log(lastDead));
            halt =
                    "the pool is paused, because its agents keep dying at start-up, or start no task. The last one's log, "
                            + log
                            + ", ends:\n"
                            + LogTail.lines(log, 20).stream()
                                    .map(line -> "  | " + line)
                                    .collect(Collectors.joining("\n"));
            if (!own.isEmpty()) {
                notices.accept(halt);
            }
        }
    }

    private boolean resize(Counts counts, NavigableMap<Integer, Set<Tags.Event>> events, int doubtful, int userJobs) {
        boolean hasWork = counts.of(TaskState.QUEUED) > 0;
        int useful = hasWork ? Math.min(settings.mostAgents, Math.ceilDiv(counts.unsettled(), slots)) : 0;
        List<Provider.Allocation> surplus = own.reversed().stream()
                .filter(Provider.Allocation::pending)
                .limit(Math.max(0, own.size() - useful))
                .toList();
        for (Provider.Allocation allocation : surplus) {
            started.removeIf(number -> tags.tag(number).equals(allocation.tag()));
            provider.stop(allocation.tag(), true);
        }
        if (halt != null) {
            return !surplus.isEmpty();
        }
        int room = Math.min(useful - own.size(), settings.mostUserJobs - userJobs) - doubtful;
        if (room <= 0 && useful > own.size() + doubtful) {
            sayOnce("waiting, as you have " + Text.count(userJobs, "job") + " in the cluster's queue already");
        }
        int next = events.isEmpty() ? 0 : events.lastKey() + 1;
        int made = 0;
        while (made < room && tags.take(next + made, settings.order) && start(next + made)) {
            made++;
        }
        return made > 0 || !surplus.isEmpty();
    }

    private boolean start(int number) {
        Provider.Start result =
                provider.start(tags.tag(number), number, settings.command.apply(number), tags.log(number));
        switch (result) {
            case Provider.Start.Accepted _ -> {
                optionsTrusted = true;
                tags.note(number, Tags.Event.ACCEPTED, "");
            }
            case Provider.Start.Unknown unknown ->
                sayOnce("waiting to see whether an allocation was made: " + unknown.why());
            case Provider.Start.Later later -> {
                tags.note(number, Tags.Event.GONE, "");
                sayOnce("waiting to submit more: " + later.why());
                return false;
            }
            case Provider.Start.Refused refused -> {
                tags.note(number, Tags.Event.GONE, "");
                if (!optionsTrusted) {
                    throw new UsageException(refused.why());
                }
                sayOnce("waiting to submit more: " + refused.why());
                return false;
            }
        }
        started.add(number);
        unlisted = true;
        return result instanceof Provider.Start.Accepted;
    }

    private void sayOnce(String message) {
        if (said.add(message)) {
            notices.accept(message);
        }
    }
}

package dev.stoker.pool;

import dev.stoker.json.Json;
import dev.stoker.model.Counts;
import dev.stoker.model.StorageException;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Moment;
import dev.stoker.process.LogTail;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps as many agents alive as the remaining work can use. It reconciles by tag, and a failed query means unknown. */
public final class Pool {
    private static final long FIRST_INTERVAL = 2 * Units.SECOND;
    private static final long LONGEST_INTERVAL = 30 * Units.SECOND;

    /** How long the provider must deny knowing an allocation whose start got no answer. */
    private static final long DOUBT = 20 * Units.SECOND;

    /** Another process may still be waiting for the answer to its start. */
    private static final long STRANGERS_DOUBT = 3 * Units.MINUTE;

    /** An agent that has worked for this long did not die of how it was started. */
    private static final long PROVEN = 10 * Units.MINUTE;

    private static final int MOST_DEATHS = 3;
    private static final int LOG_LINES = 20;
    private static final String UNLISTED = "waiting, as the allocations cannot be listed: ";

    private final Provider provider;
    private final AllocationLog tags;
    private final Settings settings;
    private final Consumer<String> notices;
    private final Set<Integer> started = new HashSet<>();
    private final Map<Integer, Moment> doubtedSince = new HashMap<>();
    private final Map<Integer, Moment> awaitedSince = new HashMap<>();
    private final Map<Integer, Report> reports = new HashMap<>();
    private final Set<String> said = new HashSet<>();
    private Map<String, Integer> full = Map.of();
    private List<Provider.Allocation> own = List.of();
    private Set<Integer> ended = Set.of();
    private long interval = FIRST_INTERVAL;
    private Moment listedAt = Moment.LONG_AGO;
    private long departures;
    private int unsettled;
    private int slots;
    private int deaths;
    private boolean unlisted;
    private boolean optionsTrusted;
    private @Nullable String halt;

    /**
     * The pool's bounds, and what it tells its agents.
     *
     * @param mostUserJobs counts the user's other allocations in
     * @param slots a guess at how many tasks an agent takes, until one has said
     * @param startWithin the milliseconds after which a machine that runs without an agent is given back
     * @param order what each agent is told
     */
    public record Settings(int mostAgents, int mostUserJobs, int slots, long startWithin, Json order) {}

    /** Which allocations to stop. */
    public enum Scope {
        ALL,
        /** Those that are pending, and machines that have no agent at work. */
        UNUSED
    }

    /** What an agent said when it came up, and when the pool first saw that. */
    private record Report(int slots, Moment at) {}

    public Pool(Provider provider, AllocationLog tags, Settings settings, Consumer<String> notices) {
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

    /** For a caller that will not be there when the first allocation falls due. */
    public void tryOptions() {
        if (!optionsTrusted) {
            provider.rehearse();
        }
    }

    /** The pool's allocations at the last look. */
    public List<Provider.Allocation> allocations() {
        return own;
    }

    /** Such as "1 pending (Resources), 2 running"; empty if there are none. */
    public String describe() {
        return own.stream()
                .collect(Collectors.groupingBy(
                        each -> each.state() + (each.reason().isEmpty() ? "" : " (" + each.reason() + ")"),
                        TreeMap::new,
                        Collectors.counting()))
                .entrySet()
                .stream()
                .map(state -> state.getValue() + " " + state.getKey())
                .collect(Collectors.joining(", "));
    }

    /** Whether the last look found the allocation to be over. */
    public boolean hasEnded(int number) {
        return ended.contains(number);
    }

    /** Why the pool starts no more allocations. */
    public Optional<String> pause() {
        return Optional.ofNullable(halt);
    }

    /** Why the pool cannot go on, once its last allocation has ended. */
    public Optional<String> failure() {
        return own.isEmpty() && !unlisted ? pause() : Optional.empty();
    }

    /** Ends a pause. One more death brings it back. */
    public void resume() {
        halt = null;
        deaths = Math.min(deaths, MOST_DEATHS - 1);
        interval = FIRST_INTERVAL;
    }

    /** Tells, by tag, how many tasks the agents run that take no more although work waits. That beats what they said. */
    public void observeFull(Map<String, Integer> running) {
        interval = running.keySet().equals(full.keySet()) ? interval : FIRST_INTERVAL;
        full = Map.copyOf(running);
    }

    /**
     * Does what is due. It asks the provider less and less often while nothing changes.
     *
     * @throws UsageException if the provider refuses the very first allocation
     */
    public void step(Counts counts, Moment now) {
        NavigableMap<Integer, Set<AllocationLog.Event>> events = tags.read();
        long departed = events.values().stream().filter(Pool::hasLeft).count();
        boolean surplus = counts.of(TaskState.QUEUED) == 0 && own.stream().anyMatch(Provider.Allocation::pending);
        interval = departed != departures || surplus || counts.unsettled() > unsettled ? FIRST_INTERVAL : interval;
        if (now.since(listedAt) < interval) {
            return;
        }
        departures = departed;
        boolean progress = counts.unsettled() < unsettled;
        unsettled = counts.unsettled();
        listedAt = now;
        List<Provider.Allocation> all;
        try {
            all = provider.list();
            provider.tidy();
        } catch (StorageException e) {
            sayOnce(UNLISTED + e.getMessage());
            interval = Math.min(LONGEST_INTERVAL, 2 * interval);
            return;
        }
        said.removeIf(message -> message.startsWith(UNLISTED));
        List<Provider.Allocation> before = own;
        own = all.stream().filter(each -> tags.isOwn(each.tag())).toList();
        confirm(tags, events, own);
        unlisted = false;
        // Agents that are not the pool's can make progress too, which says nothing for its own.
        if (progress
                && events.values().stream()
                        .anyMatch(each ->
                                each.contains(AllocationLog.Event.UP) && !each.contains(AllocationLog.Event.GONE))) {
            deaths = 0;
        }
        int doubtful = reconcile(events, now);
        List<Provider.Allocation> working = new ArrayList<>();
        for (Provider.Allocation each : own) {
            if (!giveBackIfSpent(each, events, now) && !each.state().equals(Provider.Allocation.UNREACHABLE)) {
                working.add(each);
            }
        }
        boolean acted = resize(counts, working, doubtful, all.size(), events.isEmpty() ? 0 : events.lastKey() + 1);
        interval = acted || !own.equals(before) ? FIRST_INTERVAL : Math.min(LONGEST_INTERVAL, interval * 3 / 2);
    }

    /** Stops the allocations that may exist, and says whether all the requests got through. */
    public static boolean stop(Provider provider, AllocationLog tags, Scope scope) {
        NavigableMap<Integer, Set<AllocationLog.Event>> events = tags.read();
        Set<Integer> open = new TreeSet<>(tags.open());
        if (open.isEmpty()) {
            return true;
        }
        // Whatever the provider fails to stop, or does not list yet, will leave as it arrives.
        Set<Integer> spent = new HashSet<>();
        for (int number : open) {
            if (tags.withdraw(number) || hasLeft(events.getOrDefault(number, Set.of()))) {
                spent.add(number);
            }
        }
        IntPredicate isDue = number -> scope == Scope.ALL || (provider.outlivesAgent() && spent.contains(number));
        try {
            List<Provider.Allocation> listed = provider.list().stream()
                    .filter(each -> tags.isOwn(each.tag()))
                    .toList();
            confirm(tags, events, listed);
            open.clear();
            listed.stream()
                    .filter(each -> each.pending() || isDue.test(tags.number(each.tag())))
                    .forEach(each -> open.add(tags.number(each.tag())));
        } catch (StorageException e) {
            // Stopping by tag needs no listing.
        }
        boolean allThrough = true;
        for (int number : open) {
            allThrough &= provider.stop(tags.tag(number), !isDue.test(number));
        }
        return allThrough;
    }

    /** Closes the books on what has ended, and counts what may exist without being listed. */
    private int reconcile(NavigableMap<Integer, Set<AllocationLog.Event>> events, Moment now) {
        Set<String> listed = own.stream().map(Provider.Allocation::tag).collect(Collectors.toSet());
        Set<Integer> over = new HashSet<>();
        int doubtful = 0;
        for (Map.Entry<Integer, Set<AllocationLog.Event>> entry : events.entrySet()) {
            int number = entry.getKey();
            Set<AllocationLog.Event> happened = entry.getValue();
            boolean isListed = listed.contains(tags.tag(number));
            if (isListed || !happened.contains(AllocationLog.Event.GONE)) {
                hear(number, happened, now);
            }
            if (isListed) {
                doubtedSince.remove(number);
            } else if (happened.contains(AllocationLog.Event.GONE)) {
                over.add(number);
            } else if (now.since(doubtedSince.computeIfAbsent(number, _ -> now)) < doubt(number, happened)) {
                doubtful++;
            } else {
                bury(number, hasExisted(number, happened), now);
                over.add(number);
            }
        }
        ended = over;
        Stream.of(doubtedSince, awaitedSince, reports)
                .forEach(map -> map.keySet().removeAll(over));
        return doubtful;
    }

    private long doubt(int number, Set<AllocationLog.Event> happened) {
        long lag = provider.lag(tags.tag(number));
        // The events were read before the listing, so what they call accepted would be in it if it lived.
        return hasExisted(number, happened) ? lag : Math.max(lag, started.contains(number) ? DOUBT : STRANGERS_DOUBT);
    }

    /** Whoever started an allocation may have died before it heard the answer, so a listing counts as one. */
    private static void confirm(
            AllocationLog tags, Map<Integer, Set<AllocationLog.Event>> events, List<Provider.Allocation> listed) {
        for (Provider.Allocation each : listed) {
            Set<AllocationLog.Event> happened = events.get(tags.number(each.tag()));
            if (happened != null
                    && !happened.contains(AllocationLog.Event.ACCEPTED)
                    && !each.state().equals(Provider.Allocation.UNREACHABLE)) {
                tags.note(tags.number(each.tag()), AllocationLog.Event.ACCEPTED, "");
            }
        }
    }

    private boolean hasExisted(int number, Set<AllocationLog.Event> happened) {
        return happened.contains(AllocationLog.Event.ACCEPTED)
                || (happened.contains(AllocationLog.Event.DECIDED) && !tags.isWithdrawn(number));
    }

    private void hear(int number, Set<AllocationLog.Event> happened, Moment now) {
        if (happened.contains(AllocationLog.Event.UP) && !reports.containsKey(number)) {
            String told = tags.detail(number, AllocationLog.Event.UP);
            slots = told.matches("[1-9]\\d{0,6}") ? Integer.parseInt(told) : slots;
            reports.put(number, new Report(slots, now));
        }
        if (happened.contains(AllocationLog.Event.UNFIT) && started.contains(number)) {
            String why = tags.detail(number, AllocationLog.Event.UNFIT);
            started.remove(number);
            if (provider.tryElsewhere(tags.tag(number))) {
                sayOnce("trying other machines: " + why);
            } else {
                halt = why;
            }
        }
    }

    private void bury(int number, boolean existed, Moment now) {
        tags.note(number, AllocationLog.Event.GONE, "");
        Set<AllocationLog.Event> happened = tags.read().getOrDefault(number, Set.of());
        hear(number, happened, now);
        String tag = tags.tag(number);
        if (!started.remove(number)
                || !existed
                || happened.contains(AllocationLog.Event.DOWN)
                || provider.wasTakenAway(tag)) {
            return;
        }
        Report report = reports.get(number);
        if (report == null || happened.contains(AllocationLog.Event.FAILED)) {
            if (provider.tryElsewhere(tag)) {
                notices.accept("trying other machines, as an agent was of no use." + lastWords(number));
                return;
            }
        } else if (now.since(report.at) >= PROVEN) {
            return;
        }
        if (++deaths >= MOST_DEATHS && halt == null) {
            halt = "the pool is paused, because its agents keep dying at start-up, or start no task."
                    + lastWords(number);
        }
    }

    private String lastWords(int number) {
        String why = tags.detail(number, AllocationLog.Event.FAILED);
        List<String> lines = provider.log(tags.tag(number)).strip().lines().toList();
        return (why.isEmpty() ? "" : " The last one " + why + ".")
                + (lines.isEmpty() ? "" : " The log of " + tags.tag(number) + " ends:")
                + lines.stream()
                        .skip(Math.max(0, lines.size() - LOG_LINES))
                        .map(line -> "\n  | " + LogTail.lastState(line))
                        .collect(Collectors.joining());
    }

    /** A machine ends itself after its agent. This is for one that fails to, or on which no agent ever comes up. */
    private boolean giveBackIfSpent(
            Provider.Allocation allocation, Map<Integer, Set<AllocationLog.Event>> events, Moment now) {
        int number = tags.number(allocation.tag());
        Set<AllocationLog.Event> happened = events.getOrDefault(number, Set.of());
        if (!provider.outlivesAgent() || allocation.pending()) {
            return false;
        }
        boolean spent =
                hasLeft(happened) || (happened.contains(AllocationLog.Event.DECIDED) && tags.isWithdrawn(number));
        if (!spent
                && !happened.contains(AllocationLog.Event.DECIDED)
                && now.since(awaitedSince.computeIfAbsent(number, _ -> now)) >= settings.startWithin
                && tags.withdraw(number)) {
            tags.note(number, AllocationLog.Event.FAILED, "had no agent after " + Units.duration(settings.startWithin));
            spent = true;
        }
        if (spent && !provider.stop(allocation.tag(), false)) {
            sayOnce(allocation.id() + " could not be given back yet; trying again");
        }
        return spent;
    }

    private boolean resize(Counts counts, List<Provider.Allocation> working, int doubtful, int userJobs, int next) {
        long work = counts.of(TaskState.QUEUED) > 0 ? counts.unsettled() : 0;
        int usual = full.values().stream()
                .filter(tasks -> tasks > 0)
                .max(Integer::compare)
                .orElse(slots);
        long capacity = working.stream().mapToLong(each -> slots(each, usual)).sum();
        int trimmed = 0;
        for (Provider.Allocation each : working.reversed()) {
            if (each.pending()
                    && (capacity - slots(each, usual) >= work || own.size() - trimmed > settings.mostAgents)) {
                started.remove(tags.number(each.tag()));
                tags.withdraw(tags.number(each.tag()));
                provider.stop(each.tag(), true);
                capacity -= slots(each, usual);
                trimmed++;
            }
        }
        long wanted = Math.min(Math.ceilDiv(work - capacity, usual), settings.mostAgents - own.size()) - doubtful;
        long room = halt != null ? 0 : Math.min(wanted, (long) settings.mostUserJobs - userJobs - doubtful);
        if (halt == null && room <= 0 && wanted > 0) {
            sayOnce("waiting, as you have " + Text.count(userJobs, "job") + " in the cluster's queue already");
        }
        int made = 0;
        while (made < room && provider.hasRoom() && tags.take(next + made, settings.order) && start(next + made)) {
            made++;
        }
        return made > 0 || trimmed > 0;
    }

    private int slots(Provider.Allocation allocation, int usual) {
        Report report = reports.get(tags.number(allocation.tag()));
        return full.getOrDefault(allocation.tag(), report == null ? usual : report.slots);
    }

    private boolean start(int number) {
        Provider.Start result = provider.start(tags.tag(number), number);
        switch (result) {
            case Provider.Start.Accepted _ -> {
                optionsTrusted = true;
                tags.note(number, AllocationLog.Event.ACCEPTED, "");
            }
            case Provider.Start.Unknown unknown ->
                sayOnce("waiting to see whether an allocation was made: " + unknown.why());
            case Provider.Start.Later later -> {
                tags.note(number, AllocationLog.Event.GONE, "");
                sayOnce("waiting to submit more: " + later.why());
                return false;
            }
            case Provider.Start.Refused refused -> {
                tags.note(number, AllocationLog.Event.GONE, "");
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

    private static boolean hasLeft(Set<AllocationLog.Event> happened) {
        return happened.contains(AllocationLog.Event.DOWN) || happened.contains(AllocationLog.Event.FAILED);
    }

    private void sayOnce(String message) {
        if (said.add(message)) {
            notices.accept(message);
        }
    }
}

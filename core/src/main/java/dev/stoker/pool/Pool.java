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

/**
 * Keeps as many agents running as the remaining work can use. It compares its log with the provider's list by tag. When
 * a query fails, it never concludes that an allocation has ended.
 */
public final class Pool {
    private static final long FIRST_INTERVAL = 2 * Units.SECOND;
    private static final long LONGEST_INTERVAL = 30 * Units.SECOND;

    /** When a start got no answer, the allocation must be missing from the list for this long to count as never made. */
    private static final long START_TIMEOUT = 20 * Units.SECOND;

    /** The same for an allocation that another process started, since that one may still be waiting for the answer. */
    private static final long FOREIGN_START_TIMEOUT = 3 * Units.MINUTE;

    /** If an agent dies after working for this long, that is not a start-up failure. */
    private static final long START_UP_PERIOD = 10 * Units.MINUTE;

    private static final int MOST_DEATHS = 3;
    private static final int LOG_LINES = 20;
    private static final String UNLISTED = "waiting, as the allocations cannot be listed: ";

    private final Provider provider;
    private final AllocationLog allocationLog;
    private final Settings settings;
    private final Consumer<String> notices;
    private final Set<Integer> started = new HashSet<>();
    private final Map<Integer, Moment> missingSince = new HashMap<>();
    private final Map<Integer, Moment> awaitedSince = new HashMap<>();
    private final Map<Integer, Moment> arrivedAt = new HashMap<>();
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
    private @Nullable String pauseReason;

    /**
     * The pool's bounds, and what it tells its agents.
     *
     * @param mostUserJobs a limit on all the user's allocations, those of other pools and programs included
     * @param slots how many tasks an agent is expected to run at once, until one has reported its number
     * @param startWithin the milliseconds after which the pool stops a machine on which no agent has started, and
     *     again those after which it stops one whose agent has started and not reported
     * @param order what each agent is told
     */
    public record Settings(int mostAgents, int mostUserJobs, int slots, long startWithin, Json order) {}

    /** Which allocations to stop. */
    public enum Scope {
        ALL,
        /** Those that are pending, and machines that have no agent at work. */
        UNUSED
    }

    /** How many tasks an agent reported that it can run, and when the pool first saw the report. */
    private record Report(int slots, boolean abandoned, Moment at) {}

    public Pool(Provider provider, AllocationLog allocationLog, Settings settings, Consumer<String> notices) {
        this.provider = provider;
        this.allocationLog = allocationLog;
        this.settings = settings;
        this.notices = notices;
        slots = settings.slots;
    }

    /** Says that the provider has accepted these options before. A refusal is then temporary, such as a drained partition. */
    public void trustOptions() {
        optionsTrusted = true;
    }

    /** Checks the options now, for a caller that exits before an allocation is needed. */
    public void tryOptions() {
        if (!optionsTrusted) {
            provider.rehearse();
        }
    }

    /** The pool's allocations in the provider's latest list. */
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

    /** Whether the latest step found that the allocation has ended. */
    public boolean hasEnded(int number) {
        return ended.contains(number);
    }

    /** Why the pool starts no more allocations. */
    public Optional<String> pause() {
        return Optional.ofNullable(pauseReason);
    }

    /** Why the pool cannot go on, once its last allocation has ended. */
    public Optional<String> failure() {
        return own.isEmpty() && !unlisted ? pause() : Optional.empty();
    }

    /** Ends a pause. The pool pauses again if one more agent dies at start-up. */
    public void resume() {
        pauseReason = null;
        deaths = Math.min(deaths, MOST_DEATHS - 1);
        interval = FIRST_INTERVAL;
    }

    /** Takes, by tag, the task counts of agents that take no more although work waits. These replace the agents' own estimates. */
    public void observeFull(Map<String, Integer> running) {
        interval = running.keySet().equals(full.keySet()) ? interval : FIRST_INTERVAL;
        full = Map.copyOf(running);
    }

    /**
     * Lists, starts and stops allocations as needed. While nothing changes, it asks the provider less and less often.
     *
     * @throws UsageException if the provider refuses the very first allocation
     */
    public void step(Counts counts, Moment now) {
        NavigableMap<Integer, Set<AllocationLog.Event>> events = allocationLog.read();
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
        own = all.stream().filter(each -> allocationLog.isOwn(each.tag())).toList();
        confirm(allocationLog, events, own);
        unlisted = false;
        // Progress resets the count of deaths only while one of the pool's agents works, as other agents may have made
        // it.
        if (progress
                && events.values().stream()
                        .anyMatch(each ->
                                each.contains(AllocationLog.Event.UP) && !each.contains(AllocationLog.Event.GONE))) {
            deaths = 0;
        }
        int unconfirmed = reconcile(events, now);
        List<Provider.Allocation> working = new ArrayList<>();
        for (Provider.Allocation each : own) {
            if (!stopIfUnused(each, events, now) && !each.state().equals(Provider.Allocation.UNREACHABLE)) {
                working.add(each);
            }
        }
        boolean acted = resize(counts, working, unconfirmed, all.size(), events.isEmpty() ? 0 : events.lastKey() + 1);
        interval = acted || !own.equals(before) ? FIRST_INTERVAL : Math.min(LONGEST_INTERVAL, interval * 3 / 2);
    }

    /** Stops the allocations that may exist, and says whether all the requests got through. */
    public static boolean stop(Provider provider, AllocationLog allocationLog, Scope scope) {
        NavigableMap<Integer, Set<AllocationLog.Event>> events = allocationLog.read();
        Set<Integer> open = new TreeSet<>(allocationLog.open());
        if (open.isEmpty()) {
            return true;
        }
        // Withdraw first: if the provider fails to stop an allocation, or does not list it yet, its agent exits at
        // once.
        Set<Integer> unused = new HashSet<>();
        for (int number : open) {
            if (allocationLog.withdraw(number)
                    || allocationLog.isAbandoned(number)
                    || hasLeft(events.getOrDefault(number, Set.of()))) {
                unused.add(number);
            }
        }
        IntPredicate isDue = number -> scope == Scope.ALL || (provider.outlivesAgent() && unused.contains(number));
        try {
            List<Provider.Allocation> listed = provider.list().stream()
                    .filter(each -> allocationLog.isOwn(each.tag()))
                    .toList();
            confirm(allocationLog, events, listed);
            listed.forEach(each -> open.remove(allocationLog.number(each.tag())));
            // These have ended, or have been withdrawn above.
            open.forEach(number -> provider.cleanUp(allocationLog.tag(number)));
            open.clear();
            listed.stream()
                    .filter(each -> each.pending() || isDue.test(allocationLog.number(each.tag())))
                    .forEach(each -> open.add(allocationLog.number(each.tag())));
        } catch (StorageException e) {
            // Stopping by tag needs no listing.
        }
        boolean allThrough = true;
        for (int number : open) {
            allThrough &= provider.stop(allocationLog.tag(number), !isDue.test(number));
        }
        return allThrough;
    }

    /** Records the allocations that have ended, and counts those that are not listed but may exist. */
    private int reconcile(NavigableMap<Integer, Set<AllocationLog.Event>> events, Moment now) {
        Set<String> listed = own.stream().map(Provider.Allocation::tag).collect(Collectors.toSet());
        Set<Integer> over = new HashSet<>();
        int unconfirmed = 0;
        for (Map.Entry<Integer, Set<AllocationLog.Event>> entry : events.entrySet()) {
            int number = entry.getKey();
            Set<AllocationLog.Event> happened = entry.getValue();
            boolean isListed = listed.contains(allocationLog.tag(number));
            if (isListed || !happened.contains(AllocationLog.Event.GONE)) {
                readReports(number, happened, now);
            }
            if (isListed) {
                missingSince.remove(number);
            } else if (happened.contains(AllocationLog.Event.GONE)) {
                over.add(number);
            } else if (now.since(missingSince.computeIfAbsent(number, _ -> now)) < allowedAbsence(number, happened)) {
                unconfirmed++;
            } else {
                recordEnd(number, hasExisted(number, happened), now);
                over.add(number);
            }
        }
        ended = over;
        Stream.of(missingSince, awaitedSince, arrivedAt, reports)
                .forEach(map -> map.keySet().removeAll(over));
        return unconfirmed;
    }

    private long allowedAbsence(int number, Set<AllocationLog.Event> happened) {
        long lag = provider.lag(allocationLog.tag(number));
        // The events were read before the list, so an accepted allocation that still exists must be in the list.
        return hasExisted(number, happened)
                ? lag
                : Math.max(lag, started.contains(number) ? START_TIMEOUT : FOREIGN_START_TIMEOUT);
    }

    /** Records listed allocations as accepted, since the process that started one may have died before it got the answer. */
    private static void confirm(
            AllocationLog allocationLog,
            Map<Integer, Set<AllocationLog.Event>> events,
            List<Provider.Allocation> listed) {
        for (Provider.Allocation each : listed) {
            Set<AllocationLog.Event> happened = events.get(allocationLog.number(each.tag()));
            if (happened != null
                    && !happened.contains(AllocationLog.Event.ACCEPTED)
                    && !each.state().equals(Provider.Allocation.UNREACHABLE)) {
                allocationLog.note(allocationLog.number(each.tag()), AllocationLog.Event.ACCEPTED, "");
            }
        }
    }

    private boolean hasExisted(int number, Set<AllocationLog.Event> happened) {
        return happened.contains(AllocationLog.Event.ACCEPTED)
                || (happened.contains(AllocationLog.Event.DECIDED) && !allocationLog.isWithdrawn(number));
    }

    private void readReports(int number, Set<AllocationLog.Event> happened, Moment now) {
        if (happened.contains(AllocationLog.Event.UP) && !reports.containsKey(number)) {
            String told = allocationLog.detail(number, AllocationLog.Event.UP);
            slots = told.matches("[1-9]\\d{0,6}") ? Integer.parseInt(told) : slots;
            reports.put(number, new Report(slots, allocationLog.isAbandoned(number), now));
        }
        if (happened.contains(AllocationLog.Event.UNFIT) && started.contains(number)) {
            String why = allocationLog.detail(number, AllocationLog.Event.UNFIT);
            started.remove(number);
            if (provider.tryElsewhere(allocationLog.tag(number))) {
                sayOnce("trying other machines: " + why);
            } else {
                pauseReason = why;
            }
        }
    }

    private void recordEnd(int number, boolean existed, Moment now) {
        allocationLog.note(number, AllocationLog.Event.GONE, "");
        Set<AllocationLog.Event> happened = allocationLog.read().getOrDefault(number, Set.of());
        readReports(number, happened, now);
        String tag = allocationLog.tag(number);
        provider.cleanUp(tag);
        if (!started.remove(number)
                || !existed
                || happened.contains(AllocationLog.Event.DOWN)
                || provider.wasTakenAway(tag)) {
            return;
        }
        Report report = reports.get(number);
        if (report == null || happened.contains(AllocationLog.Event.FAILED)) {
            if (provider.tryElsewhere(tag)) {
                notices.accept("trying other machines, as an agent was of no use." + failureDetails(number));
                return;
            }
        } else if (now.since(report.at) >= START_UP_PERIOD) {
            return;
        }
        if (++deaths >= MOST_DEATHS && pauseReason == null) {
            pauseReason = "the pool is paused, because its agents keep dying at start-up, or start no task."
                    + failureDetails(number);
        }
    }

    private String failureDetails(int number) {
        String why = allocationLog.detail(number, AllocationLog.Event.FAILED);
        List<String> lines =
                provider.log(allocationLog.tag(number)).strip().lines().toList();
        return (why.isEmpty() ? "" : " The last one " + why + ".")
                + (lines.isEmpty() ? "" : " The log of " + allocationLog.tag(number) + " ends:")
                + lines.stream()
                        .skip(Math.max(0, lines.size() - LOG_LINES))
                        .map(line -> "\n  | " + LogTail.lastState(line))
                        .collect(Collectors.joining());
    }

    /** Stops an allocation whose agent hangs at its start, and a machine that runs on without an agent. */
    private boolean stopIfUnused(
            Provider.Allocation allocation, Map<Integer, Set<AllocationLog.Event>> events, Moment now) {
        int number = allocationLog.number(allocation.tag());
        Set<AllocationLog.Event> happened = events.getOrDefault(number, Set.of());
        boolean unused = !allocation.pending()
                && ((provider.outlivesAgent() && lacksAgent(number, happened, now))
                        || hangsAtStart(number, happened, now));
        if (unused && !provider.stop(allocation.tag(), false)) {
            sayOnce(allocation.id() + " could not be given back yet; trying again");
        }
        return unused;
    }

    private boolean lacksAgent(int number, Set<AllocationLog.Event> happened, Moment now) {
        if (hasLeft(happened) || happened.contains(AllocationLog.Event.DECIDED)) {
            return hasLeft(happened) || allocationLog.isWithdrawn(number);
        }
        boolean overdue = now.since(awaitedSince.computeIfAbsent(number, _ -> now)) >= settings.startWithin
                && allocationLog.withdraw(number);
        if (overdue) {
            allocationLog.note(
                    number, AllocationLog.Event.FAILED, "had no agent after " + Units.duration(settings.startWithin));
        }
        return overdue;
    }

    private boolean hangsAtStart(int number, Set<AllocationLog.Event> happened, Moment now) {
        Report report = reports.get(number);
        boolean hangs = report != null
                ? report.abandoned
                : happened.contains(AllocationLog.Event.DECIDED)
                        && now.since(arrivedAt.computeIfAbsent(number, _ -> now)) >= settings.startWithin
                        && allocationLog.abandon(number);
        if (hangs) {
            allocationLog.note(
                    number,
                    AllocationLog.Event.FAILED,
                    "started, but had not reported after " + Units.duration(settings.startWithin));
        }
        return hangs;
    }

    private boolean resize(Counts counts, List<Provider.Allocation> working, int unconfirmed, int userJobs, int next) {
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
                started.remove(allocationLog.number(each.tag()));
                allocationLog.withdraw(allocationLog.number(each.tag()));
                provider.stop(each.tag(), true);
                capacity -= slots(each, usual);
                trimmed++;
            }
        }
        long wanted = Math.min(Math.ceilDiv(work - capacity, usual), settings.mostAgents - own.size()) - unconfirmed;
        long room = pauseReason != null ? 0 : Math.min(wanted, (long) settings.mostUserJobs - userJobs - unconfirmed);
        if (pauseReason == null && room <= 0 && wanted > 0) {
            sayOnce("waiting, as you have " + Text.count(userJobs, "job") + " in the cluster's queue already");
        }
        int made = 0;
        while (made < room
                && provider.hasRoom()
                && allocationLog.take(next + made, settings.order)
                && start(next + made)) {
            made++;
        }
        return made > 0 || trimmed > 0;
    }

    private int slots(Provider.Allocation allocation, int usual) {
        Report report = reports.get(allocationLog.number(allocation.tag()));
        return full.getOrDefault(allocation.tag(), report == null ? usual : report.slots);
    }

    private boolean start(int number) {
        Provider.Start result = provider.start(allocationLog.tag(number), number);
        switch (result) {
            case Provider.Start.Accepted _ -> {
                optionsTrusted = true;
                allocationLog.note(number, AllocationLog.Event.ACCEPTED, "");
            }
            case Provider.Start.Unknown unknown ->
                sayOnce("waiting to see whether an allocation was made: " + unknown.why());
            case Provider.Start.Later later -> {
                allocationLog.note(number, AllocationLog.Event.GONE, "");
                sayOnce("waiting to submit more: " + later.why());
                return false;
            }
            case Provider.Start.Refused refused -> {
                allocationLog.note(number, AllocationLog.Event.GONE, "");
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

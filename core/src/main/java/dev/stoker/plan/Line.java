package dev.stoker.plan;

import dev.stoker.model.Party;
import dev.stoker.model.Waiter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The order in which demands are served: urgent ones, then the user who holds least and has waited longest, then that
 * user's priorities, with jobs of equal priority taking turns. Every agent on a machine works out the same order.
 */
final class Line {
    private final List<Entry> entries = new ArrayList<>();
    private final Map<String, Long> held = new HashMap<>();
    private final Map<String, Long> lastGrant = new HashMap<>();
    private final Map<String, Long> firstSince = new HashMap<>();
    private final Comparator<Entry> order = Comparator.<Entry, Boolean>comparing(
                    entry -> !entry.party().urgent())
            .thenComparingLong(entry -> held.getOrDefault(entry.party().user(), 0L))
            .thenComparingLong(entry -> lastGrant.getOrDefault(entry.party().user(), 0L))
            .thenComparingLong(entry -> firstSince.getOrDefault(entry.party().user(), 0L))
            .thenComparing(entry -> entry.party().user())
            .thenComparingLong(entry -> -(long) entry.demand.waiter().rank().priority())
            .thenComparingInt(entry -> entry.running)
            .thenComparingLong(entry -> entry.since);

    /** A demand and how far it has been served. */
    static final class Entry {
        private final Demand demand;
        private int left;
        private int running;
        private long since;

        private Entry(Demand demand) {
            this.demand = demand;
            left = demand.waiter().tasks();
            running = demand.waiter().rank().running();
            since = demand.waiter().rank().since();
        }

        Demand demand() {
            return demand;
        }

        int running() {
            return running;
        }

        private Party party() {
            return demand.waiter().party();
        }
    }

    Line(List<Demand> demands) {
        for (Demand demand : demands) {
            Waiter waiter = demand.waiter();
            if (waiter.tasks() > 0) {
                entries.add(new Entry(demand));
                lastGrant.merge(waiter.party().user(), waiter.rank().lastGrant(), Math::max);
                firstSince.merge(waiter.party().user(), waiter.rank().since(), Math::min);
            }
        }
    }

    void countHeld(String user, long thousandths) {
        held.merge(user, thousandths, Long::sum);
    }

    @Nullable
    Entry next() {
        return entries.isEmpty() ? null : Collections.min(entries, order);
    }

    void served(Entry entry, long now) {
        lastGrant.put(entry.party().user(), now);
        entry.running++;
        entry.since = now;
        if (--entry.left == 0) {
            entries.remove(entry);
        }
    }

    void drop(Entry entry) {
        entries.remove(entry);
    }
}

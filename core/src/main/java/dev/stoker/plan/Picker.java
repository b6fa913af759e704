package dev.stoker.plan;

import dev.stoker.model.Device;
import dev.stoker.model.Needs;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Chooses among the devices that a task could have. */
final class Picker {
    private Picker() {}

    static List<Card> pick(List<Card> open, Needs needs) {
        // Best fit when packing, which keeps whole devices free; otherwise the most free memory.
        Comparator<Card> roomiest = Comparator.comparingLong(Card::freeMemory).reversed();
        List<Card> preferred = new ArrayList<>(open);
        preferred.sort(
                needs.packs()
                        ? Comparator.<Card>comparingInt(Card::load).reversed().thenComparing(roomiest)
                        : roomiest);
        int count = needs.deviceCount();
        List<Card> best = preferred.subList(0, count);
        if (count > 1) {
            for (Card seed : preferred) {
                List<Card> group = seed.device().distances().isEmpty() ? best : around(seed, preferred, count);
                best = spread(group) < spread(best) ? group : best;
            }
        }
        return open.stream().filter(Set.copyOf(best)::contains).toList();
    }

    /** Free cores for a task, those near its devices first. */
    static List<Integer> cores(List<Integer> free, List<Device> devices, int count) {
        Set<Integer> near = new HashSet<>();
        devices.forEach(device -> near.addAll(device.nearCpus()));
        return free.stream()
                .sorted(Comparator.comparing(core -> !near.contains(core)))
                .limit(count)
                .sorted()
                .toList();
    }

    private static List<Card> around(Card seed, List<Card> cards, int count) {
        List<Card> group = new ArrayList<>(List.of(seed));
        List<Card> rest = new ArrayList<>(cards);
        rest.remove(seed);
        while (group.size() < count) {
            Card nearest = Collections.min(rest, Comparator.comparingInt(card -> distance(card, group)));
            rest.remove(nearest);
            group.add(nearest);
        }
        return group;
    }

    private static int spread(List<Card> group) {
        return group.stream().mapToInt(card -> distance(card, group)).sum();
    }

    private static int distance(Card card, List<Card> group) {
        return group.stream()
                .filter(other -> !other.equals(card))
                .mapToInt(other -> card.device().distanceTo(other.device()))
                .sum();
    }
}

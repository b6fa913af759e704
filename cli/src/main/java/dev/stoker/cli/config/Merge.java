package dev.stoker.cli.config;

import dev.stoker.cli.options.SiteOptions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;

/** Decides which settings of the files count. Each yields to the same key higher up, and to one that excludes it. */
final class Merge {
    private static final String PARAM = "param";
    private static final String DEVICE_COUNT = "gpus-per-task";
    private static final Set<String> NEED_A_GPU = Set.of("vram", "gpu-model");
    private static final Set<String> NEED_THE_QUEUE =
            Set.of("priority", "after", "after-any", "after-each", "preemptible", "on", "snapshot");

    private static final List<BiPredicate<Entry, Entry>> EXCLUSIONS = List.of(
            (one, other) -> one.key.equals("ids") && Set.of("gpus", "gpu-model").contains(other.key),
            (one, other) -> one.key.equals("after-each")
                    && Set.of(PARAM, "params", "chunks", "random", "samples", "shuffle")
                            .contains(other.key),
            (one, other) -> one.key.equals("minimize") && other.key.equals("maximize"),
            (one, other) -> one.key.equals(DEVICE_COUNT)
                    && one.values.getLast().matches("0*\\.?0*")
                    && NEED_A_GPU.contains(other.key),
            (one, other) -> Set.of("shared", "pool").contains(one.key) && NEED_THE_QUEUE.contains(other.key));

    /** These mean nothing without one of the others. */
    private static final Map<String, Set<String>> GOES_WITH = Map.of(
            "lease",
            Set.of("shared", "pool"),
            "seed",
            Set.of("samples", "shuffle"),
            "prune-after",
            Set.of("prune"),
            "prune-factor",
            Set.of("prune"),
            "runtime",
            Set.of("image"),
            "runtime-option",
            Set.of("image"),
            "mount",
            Set.of("image"));

    private final Layer typed;
    private final List<Entry> entries = new ArrayList<>();
    private final List<String> overruled = new ArrayList<>();

    private record Entry(Layer layer, String key, List<String> values) {
        boolean excludes(Entry other) {
            return !values.isEmpty()
                    && !other.values.isEmpty()
                    && EXCLUSIONS.stream().anyMatch(rule -> rule.test(this, other) || rule.test(other, this));
        }
    }

    /** {@code files} has the strongest layer first. */
    Merge(Layer typed, List<Layer> files) {
        this.typed = typed;
        typed.values().forEach((key, values) -> entries.add(new Entry(typed, key, values)));
        files.forEach(layer -> {
            List<Entry> higher = List.copyOf(entries);
            layer.values().forEach((key, values) -> add(new Entry(layer, key, values), higher));
        });
        String pool = value("pool").orElse("");
        List<Entry> unused = entries.stream()
                .filter(entry -> !entry.layer.equals(typed)
                        && (lacksPartner(entry.key) || !SiteOptions.suits("--" + entry.key, pool)))
                .toList();
        entries.removeAll(unused);
    }

    /** The flags that the files add. A grid's parameters keep their order, with the files' first. */
    List<String> flags() {
        Map<Layer, List<String>> flags = new LinkedHashMap<>();
        for (Entry entry : fromFiles()) {
            entry.values.forEach(value ->
                    flags.computeIfAbsent(entry.layer, _ -> new ArrayList<>()).add("--" + entry.key + "=" + value));
        }
        return List.copyOf(flags.values()).reversed().stream()
                .flatMap(List::stream)
                .toList();
    }

    /** Says which keys came from where. Values stay out, since a command may hold a secret. */
    List<String> notes() {
        List<String> notes = new ArrayList<>();
        fromFiles().stream()
                .collect(Collectors.groupingBy(
                        entry -> entry.layer.source(),
                        LinkedHashMap::new,
                        Collectors.mapping(Entry::key, Collectors.joining(", "))))
                .forEach((source, keys) -> notes.add("from " + source + ": " + keys));
        notes.addAll(overruled);
        return notes;
    }

    private List<Entry> fromFiles() {
        return entries.stream()
                .filter(entry -> !entry.layer.equals(typed) && !entry.values.isEmpty())
                .toList();
    }

    private void add(Entry entry, List<Entry> higher) {
        List<Entry> same =
                higher.stream().filter(other -> other.key.equals(entry.key)).toList();
        if (entry.key.equals(PARAM) && same.stream().noneMatch(other -> other.values.isEmpty())) {
            // Each parameter is a setting of its own.
            Set<String> taken = same.stream()
                    .flatMap(other -> other.values.stream())
                    .map(Merge::parameter)
                    .collect(Collectors.toSet());
            List<String> left = entry.values.stream()
                    .filter(value -> !taken.contains(parameter(value)))
                    .toList();
            if (!left.isEmpty() || entry.values.isEmpty()) {
                addUnlessExcluded(new Entry(entry.layer, PARAM, left), higher);
            }
        } else if (same.isEmpty()) {
            addUnlessExcluded(entry, higher);
        }
    }

    private void addUnlessExcluded(Entry entry, List<Entry> higher) {
        higher.stream()
                .filter(entry::excludes)
                .findFirst()
                .ifPresentOrElse(
                        winner -> overruled.add("not from " + entry.layer.source() + ": " + entry.key + ", which --"
                                + winner.key + " excludes"),
                        () -> entries.add(entry));
    }

    private static String parameter(String axis) {
        return axis.split("=", 2)[0];
    }

    private boolean lacksPartner(String key) {
        Set<String> partners = GOES_WITH.get(key);
        return partners != null
                && partners.stream().noneMatch(partner -> value(partner).isPresent());
    }

    private Optional<String> value(String key) {
        return entries.stream()
                .filter(entry -> entry.key.equals(key) && !entry.values.isEmpty())
                .map(entry -> entry.values.getLast())
                .findFirst();
    }
}

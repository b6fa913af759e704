package dev.stoker.model;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * What an attempt's exit code does not tell.
 *
 * @param killed the names of the processes that it left behind, and that Stoker ended
 * @param otherGpus the ids of the GPUs that it used without having been given them
 */
public record Incidents(List<String> killed, List<String> otherGpus) {
    public static final Incidents NONE = new Incidents(List.of(), List.of());

    private static final int MOST_NAMES = 16;

    public Incidents withKilled(Collection<String> names) {
        return new Incidents(union(killed, names), otherGpus);
    }

    public Incidents withOtherGpus(Collection<String> ids) {
        return new Incidents(killed, union(otherGpus, ids));
    }

    public boolean isEmpty() {
        return killed.isEmpty() && otherGpus.isEmpty();
    }

    /** A phrase for each kind, with the attempt as its subject. */
    public List<String> describe() {
        List<String> phrases = new ArrayList<>();
        if (!killed.isEmpty()) {
            phrases.add("left processes running, which Stoker killed: " + String.join(", ", killed));
        }
        if (!otherGpus.isEmpty()) {
            phrases.add("used GPU " + String.join(",", otherGpus)
                    + ", which it was not given; does it set CUDA_VISIBLE_DEVICES itself?");
        }
        return phrases;
    }

    private static List<String> union(List<String> old, Collection<String> more) {
        return Stream.concat(old.stream(), more.stream())
                .distinct()
                .limit(MOST_NAMES)
                .sorted()
                .toList();
    }
}

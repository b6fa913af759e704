package dev.stoker.metric;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Why an attempt's values are missing or doubtful: the first example of each cause. */
final class Problems {
    private static final int MOST = 8;

    private final Map<String, String> byCause = new LinkedHashMap<>();

    /** {@code phrase} has the task as its subject. */
    void add(String cause, String phrase) {
        if (byCause.size() < MOST) {
            byCause.putIfAbsent(cause, phrase);
        }
    }

    List<String> all() {
        return List.copyOf(byCause.values());
    }
}

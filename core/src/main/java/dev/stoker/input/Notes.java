package dev.stoker.input;

import dev.stoker.model.Text;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What the user should know about how a table was read: one line per topic, however many rows it concerns. */
final class Notes {
    private static final int LONGEST_EXCERPT = 40;

    private final Map<String, String> byTopic = new LinkedHashMap<>();

    /** A piece of the file, fit to stand in a message. */
    static String excerpt(String text) {
        boolean cut = text.codePointCount(0, text.length()) > LONGEST_EXCERPT;
        String shown = cut ? text.substring(0, text.offsetByCodePoints(0, LONGEST_EXCERPT)) + "..." : text;
        return "'" + Text.printable(shown) + "'";
    }

    void once(String topic, String note) {
        byTopic.putIfAbsent(topic, note);
    }

    List<String> all() {
        return List.copyOf(byTopic.values());
    }
}

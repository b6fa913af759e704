package dev.stoker.model;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds and fills <code>{name}</code> in plain text. */
public final class Placeholders {
    public static final List<String> BUILT_IN = List.of("gpu", "job", "task", "port");

    private Placeholders() {}

    public static boolean isName(String text) {
        return !text.isEmpty() && nameEnd(text, 0) == text.length();
    }

    /** Every name in braces, declared or not. */
    public static Set<String> namesIn(String text) {
        Set<String> names = new LinkedHashSet<>();
        for (int i = text.indexOf('{'); i >= 0; i = text.indexOf('{', i + 1)) {
            String name = nameAt(text, i);
            if (name != null) {
                names.add(name);
            }
        }
        return names;
    }

    public static String fill(String text, Map<String, String> values) {
        StringBuilder out = new StringBuilder();
        int copied = 0;
        for (int i = text.indexOf('{'); i >= 0; i = text.indexOf('{', i + 1)) {
            String name = nameAt(text, i);
            if (name != null && values.containsKey(name)) {
                out.append(text, copied, i).append(values.get(name));
                copied = i + name.length() + 2;
            }
        }
        return copied == 0 ? text : out.append(text, copied, text.length()).toString();
    }

    /** The name whose opening brace is at {@code index}. A brace after a dollar sign belongs to the shell. */
    static @Nullable String nameAt(String text, int index) {
        if (text.charAt(index) != '{' || (index > 0 && text.charAt(index - 1) == '$')) {
            return null;
        }
        int end = nameEnd(text, index + 1);
        return end > index + 1 && text.startsWith("}", end) ? text.substring(index + 1, end) : null;
    }

    private static int nameEnd(String text, int start) {
        int end = start;
        while (end < text.length()) {
            char c = text.charAt(end);
            boolean later = end > start && (Character.isDigit(c) || c == '-' || c == '.');
            if (!Character.isLetter(c) && c != '_' && !later) {
                break;
            }
            end++;
        }
        return end;
    }
}

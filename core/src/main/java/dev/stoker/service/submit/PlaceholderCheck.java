package dev.stoker.service.submit;

import dev.stoker.model.Placeholders;
import dev.stoker.model.UsageException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** Looks for the slips that people make with placeholders. */
final class PlaceholderCheck {
    private static final int MOST_NAMES = 1000;

    private final Set<String> seen = new LinkedHashSet<>();
    private boolean selectsByIndex;

    /** Says whether the text held anything new to review. */
    boolean see(String text) {
        if (text.indexOf('{') < 0 || seen.size() >= MOST_NAMES) {
            return false;
        }
        boolean firstByIndex = !selectsByIndex && text.contains("cuda:{gpu}");
        selectsByIndex |= firstByIndex;
        return seen.addAll(Placeholders.namesIn(text)) || firstByIndex;
    }

    Set<String> seen() {
        return seen;
    }

    /** The words in braces that are nothing like any placeholder. */
    List<String> undeclared(List<String> declared) {
        return seen.stream()
                .filter(name -> Stream.concat(declared.stream(), Placeholders.BUILT_IN.stream())
                        .noneMatch(known -> isNear(name, known)))
                .toList();
    }

    /** Refuses names that clash, and returns warnings. {@code complete} is false while commands are still to come. */
    List<String> review(List<String> declared, boolean complete) {
        Set<String> known = new LinkedHashSet<>(Placeholders.BUILT_IN);
        List<String> warnings = new ArrayList<>();
        for (String name : declared) {
            if (Collections.frequency(declared, name) > 1) {
                throw new UsageException(
                        "the parameter " + name + " is declared twice; give all its values in one place");
            }
            if (!known.add(name)) {
                warnings.add("warning: your parameter " + name + " takes the place of Stoker's own {" + name + "}");
            }
            if (complete && !seen.contains(name) && !name.equals("chunks")) {
                warnings.add("warning: the command never uses {" + name + "}, so tasks that differ in it run the same");
            }
        }
        for (String name : seen) {
            if (!known.contains(name)) {
                known.stream()
                        .filter(candidate -> isNear(name, candidate))
                        .findFirst()
                        .ifPresent(meant -> warnings.add("warning: {" + name
                                + "} is no placeholder and stays as typed; did you mean {" + meant + "}?"));
            }
        }
        if (selectsByIndex) {
            warnings.add("warning: a task sees its GPU as 0, so cuda:{gpu} fails on the others; write cuda:0 or cuda");
        }
        return warnings;
    }

    /** The same but for case and one letter that is added, missing, wrong or swapped with the next. */
    private static boolean isNear(String typed, String declared) {
        String a = typed.toLowerCase(Locale.ROOT);
        String b = declared.toLowerCase(Locale.ROOT);
        int at = Arrays.mismatch(a.toCharArray(), b.toCharArray());
        if (at < 0 || Math.min(a.length(), b.length()) < 2) {
            return at < 0;
        }
        boolean swapped = a.length() == b.length()
                && at + 1 < a.length()
                && a.charAt(at) == b.charAt(at + 1)
                && a.charAt(at + 1) == b.charAt(at)
                && from(a, at + 2).equals(from(b, at + 2));
        return swapped
                || from(a, at + 1).equals(from(b, at + 1))
                || from(a, at + 1).equals(from(b, at))
                || from(a, at).equals(from(b, at + 1));
    }

    private static String from(String text, int start) {
        return text.substring(Math.min(start, text.length()));
    }
}

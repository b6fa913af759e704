package dev.stoker.input;

import dev.stoker.model.Placeholders;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Turns the headers of a table into names that placeholders can use. */
final class ColumnNames {
    private static final Pattern SEPARATORS = Pattern.compile("[\\h\\v_\\p{Cf}-]+");
    private static final Pattern NOT_IN_A_NAME = Pattern.compile("[^\\p{L}\\p{Nd}_.-]+|[^\\x{0}-\\x{FFFF}]+");

    private final Set<String> placeholders;
    private final Map<String, String> placeholderByKey = new HashMap<>();

    ColumnNames(Set<String> placeholders) {
        this.placeholders = placeholders;
        new TreeSet<>(placeholders).forEach(name -> placeholderByKey.putIfAbsent(key(name), name));
    }

    /** How many of the command's own names a row holds, which tells a header from titles and values. */
    int matches(List<String> cells) {
        return (int) cells.stream()
                .map(cell -> placeholderByKey.get(key(valid(cell))))
                .filter(name -> name != null && !Placeholders.BUILT_IN.contains(name))
                .distinct()
                .count();
    }

    List<String> of(List<String> headers, TableLines lines, int line, Notes notes) {
        Set<String> spelled =
                new HashSet<>(headers.stream().map(ColumnNames::valid).toList());
        Map<String, String> headerByName = new HashMap<>();
        List<String> names = new ArrayList<>();
        for (String header : headers) {
            String name = valid(header);
            String placeholder = placeholderByKey.get(key(name));
            if (name.isEmpty()) {
                name = "column" + (names.size() + 1);
            } else if (placeholder != null && !placeholders.contains(name) && !spelled.contains(placeholder)) {
                name = placeholder;
            }
            String rival = headerByName.put(name, header);
            if (rival != null) {
                throw lines.fault(
                        line,
                        "the columns " + Notes.excerpt(rival) + " and " + Notes.excerpt(header) + " would both be {"
                                + name + "}; rename one");
            }
            boolean asExpected = placeholders.contains(name) && key(name).equals(key(header));
            if (!asExpected && !name.equals(header.strip())) {
                String column = header.isBlank() ? "without a header" : Notes.excerpt(header);
                notes.once("name " + name, "the column " + column + " is {" + name + "}");
            }
            names.add(name);
        }
        return List.copyOf(names);
    }

    /** Empty if nothing of the header can stand in a name. */
    private static String valid(String header) {
        if (Placeholders.isName(header)) {
            return header;
        }
        String composed = Normalizer.normalize(header, Normalizer.Form.NFC);
        String name = NOT_IN_A_NAME.matcher(composed).replaceAll(" ").strip().replaceAll(" +", "_");
        return name.isEmpty() || Placeholders.isName(name) ? name : "_" + name;
    }

    private static String key(String name) {
        return SEPARATORS.matcher(name).replaceAll("").toLowerCase(Locale.ROOT);
    }
}

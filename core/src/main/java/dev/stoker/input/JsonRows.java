package dev.stoker.input;

import dev.stoker.json.Json;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** JSON Lines: an object per row, all with the keys of the first. */
final class JsonRows implements Rows {
    /** Braces around a bare word are left out: they may be a header, written like a placeholder. */
    private static final Pattern START = Pattern.compile("\\{\\s*([\"'}]|$|\\w+\\s*:)|\\[\\s*([\\[{\\]]|$)");

    private final TableLines lines;
    private final Notes notes;
    private final List<String> keys;
    private final List<String> columns;
    private @Nullable Json first;

    JsonRows(TableLines lines, ColumnNames names, Notes notes) {
        this.lines = lines;
        this.notes = notes;
        first = nextObject();
        if (first == null || first.keys().isEmpty()) {
            throw fault("the object has no keys; write one like {\"lr\": 0.1}");
        }
        keys = List.copyOf(first.keys());
        columns = names.of(keys, lines, lines.number(), notes);
    }

    static boolean recognises(List<String> sample) {
        return sample.stream()
                .map(String::strip)
                .filter(JsonRows::hasContent)
                .limit(1)
                .anyMatch(line -> START.matcher(line).lookingAt());
    }

    @Override
    public List<String> columns() {
        return columns;
    }

    @Override
    public @Nullable List<String> next() {
        Json object = first == null ? nextObject() : first;
        first = null;
        if (object == null) {
            return null;
        }
        List<String> cells = new ArrayList<>(keys.size());
        for (String key : keys) {
            if (!object.keys().contains(key)) {
                throw fault("the key " + Notes.excerpt(key) + " is missing; give every row the same keys");
            }
            cells.add(cell(key, object.get(key)));
        }
        if (object.keys().size() > keys.size()) {
            String extra = object.keys().stream()
                    .filter(key -> !keys.contains(key))
                    .findFirst()
                    .orElseThrow();
            throw fault("the key " + Notes.excerpt(extra) + " is not in the first row; give every row the same keys");
        }
        return cells;
    }

    private @Nullable Json nextObject() {
        for (String line = lines.next(); line != null; line = lines.next()) {
            String text = line.strip();
            if (hasContent(text)) {
                return parse(text);
            }
        }
        return null;
    }

    private Json parse(String text) {
        if (text.startsWith("[") || text.equals("{")) {
            String filter = text.equals("{") ? "." : "'.[]'";
            throw fault("JSON Lines has one whole object on each line; convert the file with: jq -c " + filter);
        }
        try {
            return Json.parse(text.contains("NaN") || text.contains("Infinity") ? PythonText.standardJson(text) : text);
        } catch (Json.MalformedException e) {
            throw fault(Text.printable(String.valueOf(e.getMessage())) + "; write one JSON object on each line");
        }
    }

    private String cell(String key, @Nullable Object value) {
        if (value == null) {
            notes.once("null", "line " + lines.number() + " has a null; each is passed as the word null");
        }
        String cell = switch (value) {
            case String text -> text;
            case Json.Numeral numeral -> PythonText.withConstants(numeral.text());
            case null, default -> PythonText.withConstants(Json.forUsers(value));
        };
        if (cell.indexOf('\0') >= 0) {
            throw fault("the value of " + Notes.excerpt(key) + " has a NUL, which no command can take; remove it");
        }
        return cell;
    }

    private UsageException fault(String complaint) {
        return lines.fault(lines.number(), complaint);
    }

    private static boolean hasContent(String line) {
        return !line.isEmpty() && !line.startsWith("#") && !line.startsWith("//");
    }
}

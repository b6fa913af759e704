package dev.stoker.pool.kubernetes;

import dev.stoker.json.Json;
import dev.stoker.model.Text;
import java.util.List;

/** Reads the fields of Kubernetes's objects. */
public final class Fields {
    private static final int MOST_CHARACTERS = 600;

    private Fields() {}

    /** The cluster's words, fit for a line of a terminal. */
    public static String oneLine(String text) {
        String line = text.strip().replaceAll("\\s+", " ");
        return Text.printable(line.length() > MOST_CHARACTERS ? line.substring(0, MOST_CHARACTERS) + "..." : line);
    }

    /** The object under these keys, or an empty one: Kubernetes leaves out what is empty. */
    public static Json part(Json object, String... keys) {
        Json part = object;
        for (String key : keys) {
            part = part.has(key) ? part.object(key) : new Json();
        }
        return part;
    }

    /** The same for a list of objects. */
    public static List<Json> list(Json object, String key) {
        return object.has(key) ? object.objects(key, each -> each) : List.of();
    }

    /** The same for a text. */
    public static String text(Json object, String key) {
        return object.has(key) ? object.string(key) : "";
    }
}

package dev.stoker.pool.provider;

import dev.stoker.json.Json;
import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.Captured;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The user's own {@code kubectl}. */
final class Kubectl {
    private static final long DEADLINE = 2 * Units.MINUTE;
    private static final int MOST_CHARACTERS = 600;

    private final Tool tool;

    Kubectl(List<String> options, Map<String, String> environment) {
        tool = new Tool("kubectl", options, environment);
    }

    boolean isInPod() {
        return tool.environment().containsKey("KUBERNETES_SERVICE_HOST");
    }

    Captured run(String... arguments) {
        return tool.run(List.of(arguments), DEADLINE);
    }

    /** @throws StorageException with kubectl's words if it fails */
    Json ask(String... arguments) {
        Captured result = run(arguments);
        if (!result.succeeded()) {
            throw new StorageException(complaint(result));
        }
        return Json.parse(result.text());
    }

    /** What went wrong, without the log lines and warnings that kubectl prints first. */
    static String complaint(Captured result) {
        String said = result.stderr()
                .lines()
                .filter(line -> !line.matches("[EWI]\\d{4} .*|Warning: .*"))
                .collect(Collectors.joining(" "));
        return oneLine(said.isBlank() || result.code() == Captured.TIMED_OUT ? result.complaint() : said);
    }

    /** The cluster's words, fit for a line of a terminal. */
    static String oneLine(String text) {
        String line = text.strip().replaceAll("\\s+", " ");
        return Text.printable(line.length() > MOST_CHARACTERS ? line.substring(0, MOST_CHARACTERS) + "..." : line);
    }

    /** The object under these keys, or an empty one: Kubernetes leaves out what is empty. */
    static Json part(Json object, String... keys) {
        Json part = object;
        for (String key : keys) {
            part = part.has(key) ? part.object(key) : new Json();
        }
        return part;
    }

    /** The same for a list of objects. */
    static List<Json> list(Json object, String key) {
        return object.has(key) ? object.objects(key, each -> each) : List.of();
    }

    /** The same for a text. */
    static String text(Json object, String key) {
        return object.has(key) ? object.string(key) : "";
    }
}

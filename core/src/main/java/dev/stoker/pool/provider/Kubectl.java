package dev.stoker.pool.provider;

import dev.stoker.json.Json;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.os.Captured;
import dev.stoker.pool.kubernetes.Fields;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The user's own {@code kubectl}. */
final class Kubectl {
    private static final long DEADLINE = 2 * Units.MINUTE;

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
        return Fields.oneLine(said.isBlank() || result.code() == Captured.TIMED_OUT ? result.complaint() : said);
    }
}

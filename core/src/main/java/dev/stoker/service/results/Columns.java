package dev.stoker.service.results;

import dev.stoker.model.UsageException;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The columns of one or several jobs, by the names that {@code --sort}, {@code --where} and {@code --group-by} take. */
public final class Columns {
    private final List<String> params;

    /** The metric of each column. A task may report one with a parameter's name, whose column is then metric_NAME. */
    private final Map<String, String> metrics = new LinkedHashMap<>();

    private final Map<String, Function<Results.Row, @Nullable Object>> readers = new LinkedHashMap<>();

    Columns(List<JobMetrics> jobs) {
        params = jobs.stream()
                .flatMap(job -> job.handle().job().spec().work().names().stream())
                .distinct()
                .toList();
        List<String> names =
                jobs.stream().flatMap(job -> job.names().stream()).distinct().toList();
        for (String name : names) {
            if (params.contains(name)
                    && jobs.stream().allMatch(job -> job.added().contains(name))) {
                throw new UsageException("--metric " + name + " has the name of another column; choose another");
            }
            String column = name;
            while (params.contains(column) || (!column.equals(name) && names.contains(column))) {
                column = "metric_" + column;
            }
            metrics.put(column, name);
            readers.put(column, row -> row.metrics().get(name));
        }
        params.forEach(
                param -> readers.put(param, row -> row.task().point().params().get(param)));
        builtIn("task", row -> row.task().id().index());
        builtIn("state", row -> row.task().state().label());
        builtIn("time", row -> row.time() == null ? null : BigDecimal.valueOf(row.time(), 3));
        builtIn("peak_vram", row -> row.usage().peakVram());
        builtIn("peak_mem", row -> row.usage().peakMemory());
        builtIn("gpu_utilisation", row -> row.usage().utilisation());
        builtIn("gpu_busy_sms", row -> row.usage().busySms());
        builtIn("job", row -> row.job().reference());
    }

    public List<String> params() {
        return params;
    }

    public List<String> metrics() {
        return List.copyOf(metrics.keySet());
    }

    /** The heading of one of Stoker's own columns. Readers of CSV drop one of two columns with the same name. */
    public String own(String name) {
        return params.contains(name) || metrics.containsKey(name) ? own("stoker_" + name) : name;
    }

    /** Times are in seconds, and sizes in bytes. */
    public @Nullable String value(Results.Row row, String column) {
        return Objects.toString(Objects.requireNonNull(readers.get(column)).apply(row), null);
    }

    Set<String> names() {
        return readers.keySet();
    }

    String require(String flag, String column) {
        if (!readers.containsKey(column)) {
            throw new UsageException(flag + " " + column + " is no column; choose from " + String.join(", ", names()));
        }
        return column;
    }

    /** The metrics that these columns show. */
    List<String> metricsOf(Collection<String> columns) {
        return columns.stream()
                .filter(metrics::containsKey)
                .map(metrics::get)
                .distinct()
                .toList();
    }

    /** The column of a metric; any other name stays. */
    String of(String metric) {
        return metrics.entrySet().stream()
                .filter(entry -> entry.getValue().equals(metric))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(metric);
    }

    private void builtIn(String name, Function<Results.Row, @Nullable Object> reader) {
        readers.put(own(name), reader);
    }
}

package dev.stoker.service.results;

import dev.stoker.model.Attempt;
import dev.stoker.model.Job;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Usage;
import dev.stoker.model.UsageException;
import dev.stoker.process.LogFile;
import dev.stoker.service.job.JobHandle;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A job as a table: a row for each task, with its parameters, its measurements and the metrics in its log. */
public final class Results {
    private static final Pattern NUMBER =
            Pattern.compile("[+-]?(\\d{1,40}\\.?\\d{0,40}|\\.\\d{1,40})([eE][+-]?\\d{1,4})?");

    private final JobHandle handle;
    private final List<Metric> metrics;
    private final @Nullable Function<Row, @Nullable Object> order;
    private final boolean descending;
    private final List<Metric> sortedMetrics;
    private final MetricWarnings warnings = new MetricWarnings();

    /** {@code metrics} has only those that were found. */
    public record Row(Task task, Map<String, String> metrics, String codeVersion) {
        public Usage usage() {
            Attempt latest = task.latest();
            return latest == null || latest.ending() == null
                    ? Usage.UNKNOWN
                    : latest.ending().usage();
        }

        /** Milliseconds, once the task has ended. */
        public @Nullable Long time() {
            Attempt latest = task.latest();
            return latest == null || latest.ending() == null ? null : latest.elapsed(0);
        }
    }

    /** Numbers come first, then other text and then unknown values, whichever way each of those is sorted. */
    private record SortKey(int rank, BigDecimal number, String text) {
        static SortKey of(@Nullable Object value) {
            if (value == null) {
                return new SortKey(2, BigDecimal.ZERO, "");
            }
            BigDecimal number = value instanceof Number whole
                    ? BigDecimal.valueOf(whole.longValue())
                    : Results.number(value.toString());
            return number == null ? new SortKey(1, BigDecimal.ZERO, value.toString()) : new SortKey(0, number, "");
        }

        int compareTo(SortKey other, boolean descending) {
            if (rank != other.rank) {
                return rank - other.rank;
            }
            int order = rank == 0 ? number.compareTo(other.number) : text.compareTo(other.text);
            return descending ? -order : order;
        }
    }

    /** Rows come in the order of their tasks, or sorted by a column with unknown values last. */
    public Results(JobHandle handle, List<Metric> metrics, @Nullable String sort, boolean descending) {
        this.descending = descending;
        this.handle = handle;
        Job job = handle.job();
        this.metrics = metrics;
        Set<String> names = new HashSet<>(job.spec().work().names());
        for (Metric metric : metrics) {
            if (!names.add(metric.name())) {
                throw new UsageException(
                        "--metric " + metric.name() + " has the name of another column; choose another");
            }
        }
        String by = sort == null && descending ? "task" : sort;
        order = by == null ? null : column(job, metrics, by);
        sortedMetrics =
                metrics.stream().filter(metric -> metric.name().equals(by)).toList();
    }

    public static @Nullable BigDecimal number(@Nullable String text) {
        return text != null && NUMBER.matcher(text).matches() ? new BigDecimal(text) : null;
    }

    /** Visits the rows until the visitor returns false. */
    public void visit(Predicate<Row> visitor) {
        Set<TaskState> all = EnumSet.allOf(TaskState.class);
        if (order == null) {
            handle.visit(all, task -> visitor.test(row(task)));
            return;
        }
        for (Row row : sorted(all, metrics, row -> row)) {
            if (!visitor.test(row)) {
                return;
            }
        }
    }

    /** About the metrics of the rows that have been read. */
    public List<String> warnings() {
        return warnings.all();
    }

    boolean isSorted() {
        return order != null;
    }

    /** The indices of the tasks in these states, in the order of their rows. Only the logs that decide it are read. */
    int[] order(Set<TaskState> states) {
        return sorted(states, sortedMetrics, row -> row.task.id().index()).stream()
                .mapToInt(Integer::intValue)
                .toArray();
    }

    Row row(Task task) {
        return row(task, metrics);
    }

    private <T> List<T> sorted(Set<TaskState> states, List<Metric> wanted, Function<Row, T> kept) {
        record Keyed<T>(T value, SortKey key) {}
        List<Keyed<T>> rows = new ArrayList<>();
        handle.visit(states, task -> {
            Row row = row(task, wanted);
            return rows.add(new Keyed<>(kept.apply(row), SortKey.of(order == null ? null : order.apply(row))));
        });
        rows.sort((one, other) -> one.key.compareTo(other.key, descending));
        return rows.stream().map(Keyed::value).toList();
    }

    private static Function<Row, @Nullable Object> column(Job job, List<Metric> metrics, String name) {
        Map<String, Function<Row, @Nullable Object>> columns = new LinkedHashMap<>();
        metrics.forEach(metric -> columns.put(metric.name(), row -> row.metrics.get(metric.name())));
        job.spec()
                .work()
                .names()
                .forEach(param ->
                        columns.put(param, row -> row.task.point().params().get(param)));
        columns.putIfAbsent("task", row -> row.task.id().index());
        columns.putIfAbsent("state", row -> row.task.state().label());
        columns.putIfAbsent("time", Row::time);
        columns.putIfAbsent("peak_vram", row -> row.usage().peakVram());
        columns.putIfAbsent("peak_mem", row -> row.usage().peakMemory());
        columns.putIfAbsent("gpu_utilisation", row -> row.usage().utilisation());
        columns.putIfAbsent("gpu_busy_sms", row -> row.usage().busySms());
        Function<Row, @Nullable Object> column = columns.get(name);
        if (column == null) {
            throw new UsageException(
                    "--sort " + name + " is no column; choose from " + String.join(", ", columns.keySet()));
        }
        return column;
    }

    private Row row(Task task, List<Metric> wanted) {
        Map<String, String> found = new HashMap<>();
        Attempt latest = task.latest();
        LogFile log = latest == null || wanted.isEmpty() ? null : handle.log(latest);
        for (Metric metric : wanted) {
            Metric.Found value = log == null ? null : metric.find(log);
            if (value != null) {
                found.put(metric.name(), value.value());
                warnings.see(metric, task.id(), value);
            }
        }
        return new Row(
                task,
                found,
                latest == null
                        ? handle.job().spec().origin().codeVersion()
                        : handle.job().spec().origin().shown(latest.location().code()));
    }
}

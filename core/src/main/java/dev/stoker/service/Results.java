package dev.stoker.service;

import dev.stoker.model.Attempt;
import dev.stoker.model.Job;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Usage;
import dev.stoker.model.UsageException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A job as a table: a row for each task, with its parameters, its measurements and the metrics in its log. */
public final class Results {
    private static final Pattern NUMBER =
            Pattern.compile("[+-]?(\\d{1,40}\\.?\\d{0,40}|\\.\\d{1,40})([eE][+-]?\\d{1,4})?");

    private final Inspector inspector;
    private final Job job;
    private final List<Metric> metrics;
    private final @Nullable Function<Row, @Nullable Object> order;
    private final boolean descending;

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

    /** Rows come in the order of their tasks, or sorted by a column with unknown values last. */
    public Results(Inspector inspector, Job job, List<Metric> metrics, @Nullable String sort, boolean descending) {
        this.descending = descending;
        this.inspector = inspector;
        this.job = job;
        this.metrics = metrics;
        Set<String> names = new HashSet<>(job.spec().work().names());
        for (Metric metric : metrics) {
            if (!names.add(metric.name())) {
                throw new UsageException(
                        "--metric " + metric.name() + " has the name of another column; choose another");
            }
        }
        order = sort == null ? null : column(job, metrics, sort);
    }

    public static @Nullable BigDecimal number(@Nullable String text) {
        return text != null && NUMBER.matcher(text).matches() ? new BigDecimal(text) : null;
    }

    /** Visits the rows until the visitor returns false. */
    public void visit(Predicate<Row> visitor) {
        Function<Row, @Nullable Object> column = order;
        Set<TaskState> all = EnumSet.allOf(TaskState.class);
        if (column == null) {
            inspector.visit(job, all, task -> visitor.test(row(task)));
            return;
        }
        record Keyed(
                Row row,
                @Nullable BigDecimal number,
                @Nullable String text) {}
        List<Keyed> rows = new ArrayList<>();
        inspector.visit(job, all, task -> {
            Row row = row(task);
            String text = Objects.toString(column.apply(row), null);
            return rows.add(new Keyed(row, number(text), text));
        });
        Comparator<Keyed> byValue = Comparator.<Keyed, BigDecimal>comparing(
                        keyed -> Objects.requireNonNullElse(keyed.number, BigDecimal.ZERO))
                .thenComparing(keyed -> keyed.number == null ? Objects.toString(keyed.text, "") : "");
        rows.sort(Comparator.<Keyed>comparingInt(keyed -> keyed.number != null ? 0 : keyed.text != null ? 1 : 2)
                .thenComparing(descending ? byValue.reversed() : byValue));
        for (Keyed keyed : rows) {
            if (!visitor.test(keyed.row)) {
                return;
            }
        }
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
        Function<Row, @Nullable Object> column = columns.get(name);
        if (column == null) {
            throw new UsageException(
                    "--sort " + name + " is no column; choose from " + String.join(", ", columns.keySet()));
        }
        return column;
    }

    private Row row(Task task) {
        Map<String, String> found = new HashMap<>();
        Attempt latest = task.latest();
        for (Metric metric : metrics) {
            String value = latest == null ? null : metric.find(latest.log());
            if (value != null) {
                found.put(metric.name(), value);
            }
        }
        return new Row(
                task,
                found,
                latest == null
                        ? job.spec().origin().codeVersion()
                        : latest.seat().code());
    }
}

package dev.stoker.service.results;

import dev.stoker.model.Attempt;
import dev.stoker.model.Curve;
import dev.stoker.model.Goal;
import dev.stoker.model.Job;
import dev.stoker.model.Origin;
import dev.stoker.model.Score;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Usage;
import dev.stoker.model.UsageException;
import dev.stoker.model.Values;
import dev.stoker.model.Where;
import dev.stoker.service.job.FailureReason;
import dev.stoker.service.job.JobHandle;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One or several jobs as a table: a row for each task, with its parameters, its measurements and its metrics. */
public final class Results {
    private final Query query;
    private final MetricWarnings warnings = new MetricWarnings();
    private final List<JobMetrics> jobs;
    private final Columns columns;
    private final Where where;
    private final @Nullable Goal goal;

    /** {@code metrics} has only those that were found. */
    public record Row(JobHandle handle, Task task, Map<String, String> metrics) {
        public Job job() {
            return handle.job();
        }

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

        public String codeVersion() {
            Attempt latest = task.latest();
            Origin origin = job().spec().origin();
            return latest == null
                    ? origin.codeVersion()
                    : origin.shown(latest.location().code());
        }

        /** Why the task failed, if it did. This reads its log. */
        public @Nullable String reason() {
            return FailureReason.of(handle, task);
        }
    }

    public Results(List<JobHandle> handles, Query query) {
        this(handles, query, Supplier::get);
    }

    Results(List<JobHandle> handles, Query query, Function<Supplier<Set<String>>, Set<String>> cache) {
        this.query = query;
        where = Where.parse(query.where());
        Set<String> seen = new HashSet<>();
        jobs = handles.stream()
                .filter(handle -> seen.add(handle.job().reference()))
                .map(handle -> new JobMetrics(handle, query, warnings, cache))
                .toList();
        columns = new Columns(jobs);
        where.requireAmong(columns.names());
        where.literals(columns.own("state")).forEach(TaskState::of);
        List<Goal> goals = query.goal() != null
                ? List.of(query.goal())
                : handles.stream()
                        .flatMap(handle -> Goal.of(handle.job().spec().policy()).stream())
                        .distinct()
                        .toList();
        goal = goals.size() == 1
                ? new Goal(
                        columns.of(goals.getFirst().metric()), goals.getFirst().maximize())
                : null;
        if (query.best() > 0 && query.sort() == null && goal == null) {
            throw new UsageException(
                    (goals.isEmpty() ? "--best needs to know what is best" : "the jobs differ in what is best")
                            + "; give --minimize METRIC or --maximize METRIC");
        }
        Order order = order();
        if (order != null && query.groupBy().isEmpty()) {
            columns.require(
                    query.goal() == null ? "--sort" : order.descending() ? "--maximize" : "--minimize", order.column());
        }
    }

    public List<Job> jobs() {
        return jobs.stream().map(job -> job.handle().job()).toList();
    }

    public Columns columns() {
        return columns;
    }

    /** What is best, by the name of its column, if the jobs agree on that. */
    public Optional<Goal> goal() {
        return Optional.ofNullable(goal);
    }

    public boolean hasFailures() {
        return jobs.stream().anyMatch(job -> job.handle().status().counts().failures() > 0);
    }

    /** Visits the rows until the visitor returns false. */
    public void visit(Predicate<Row> visitor) {
        Order order = order();
        if (order == null) {
            visitMatching(columns.metrics(), visitor);
            return;
        }
        Iterator<Row> rows = query.best() > 0 && jobs.size() == 1
                ? Arrays.stream(indices())
                        .mapToObj(index -> row(jobs.getFirst().handle().task(index)))
                        .iterator()
                : selected(order, columns.metrics(), row -> row).iterator();
        boolean wanted = true;
        while (wanted && rows.hasNext()) {
            wanted = visitor.test(rows.next());
        }
    }

    /** About the metrics of the rows that have been read. */
    public List<String> warnings() {
        List<String> all = new ArrayList<>(warnings.all());
        for (JobMetrics job : jobs) {
            if (!job.missing().isEmpty() && job.handle().status().counts().done() > 0) {
                job.missing()
                        .forEach(name -> all.add("job " + job.handle().job().reference() + " has stored no value of "
                                + name + "; --metric NAME=REGEX looks in its logs"));
            }
        }
        return all;
    }

    Query query() {
        return query;
    }

    /** The order that was asked for. The best by the goal's own metric are the goal's, whatever the direction of --sort. */
    @Nullable
    Order order() {
        boolean byGoal = query.goal() != null || query.best() > 0;
        if (goal != null && byGoal && (query.sort() == null || query.sort().equals(goal.metric()))) {
            return Order.bestFirst(goal);
        }
        if (query.sort() != null) {
            return new Order(query.sort(), query.reverse());
        }
        return query.reverse() ? new Order(columns.own("task"), true) : null;
    }

    /** Whether a row's values are final, or the user has chosen the states that count. One that stopped early cannot be compared. */
    boolean counts(Row row) {
        return row.task.state() == TaskState.SUCCEEDED
                || !query.takesAllStates()
                || where.names().contains(columns.own("state"));
    }

    /** Visits the rows that pass the conditions, in the order of their tasks. They have the metrics of {@code shown}. */
    void visitMatching(List<String> shown, Predicate<Row> visitor) {
        List<String> wanted = columns.metricsOf(
                Stream.concat(shown.stream(), where.names().stream()).toList());
        AtomicBoolean goesOn = new AtomicBoolean(true);
        for (JobMetrics job : jobs) {
            if (goesOn.get()) {
                job.handle().visit(query.states(), task -> {
                    Row row = new Row(job.handle(), task, job.last(task, wanted));
                    goesOn.set(!where.test(column -> columns.value(row, column)) || visitor.test(row));
                    return goesOn.get();
                });
            }
        }
    }

    /** For one job: the indices of the rows' tasks. Only the logs that decide them are read. */
    int[] indices() {
        Order order = Objects.requireNonNullElse(order(), new Order(columns.own("task"), false));
        JobMetrics job = jobs.getFirst();
        List<String> metric = columns.metricsOf(List.of(order.column()));
        if (!metric.isEmpty()
                && !job.isInLogs(metric.getFirst())
                && query.takesAllStates()
                && query.where().isEmpty()) {
            return indicesByStored(job, metric.getFirst(), order);
        }
        return selected(order, List.of(order.column()), row -> row.task.id().index()).stream()
                .mapToInt(Integer::intValue)
                .toArray();
    }

    /** For one job. */
    Row row(Task task) {
        JobMetrics job = jobs.getFirst();
        return new Row(job.handle(), task, job.last(task, job.names()));
    }

    JobMetrics metricsOf(Row row) {
        return jobs.stream()
                .filter(job -> job.handle().equals(row.handle))
                .findFirst()
                .orElseThrow();
    }

    private <T> List<T> selected(Order order, List<String> shown, Function<Row, T> kept) {
        Order.Sorter<T> sorter = new Order.Sorter<>(order);
        visitMatching(shown, row -> {
            String value = columns.value(row, order.column());
            return (query.best() > 0 && (!counts(row) || Values.number(value) == null))
                    || sorter.add(kept.apply(row), value);
        });
        return sorter.sorted().stream()
                .limit(query.best() > 0 ? query.best() : Long.MAX_VALUE)
                .toList();
    }

    /** The same order as {@link #selected} gives, without reading any task. */
    private int[] indicesByStored(JobMetrics job, String metric, Order order) {
        record Scored(int index, double value) {}
        List<Scored> numbers = new ArrayList<>();
        List<Scored> others = new ArrayList<>();
        BitSet known = new BitSet();
        for (Score score : job.scores()) {
            Double value = query.best() > 0 ? score.result(metric) : score.last(metric);
            if (value != null && score.index() < job.handle().job().tasks()) {
                (Double.isFinite(value) ? numbers : others).add(new Scored(score.index(), value + 0.0));
                known.set(score.index());
            }
        }
        Comparator<Scored> ascending = Comparator.comparingDouble(Scored::value);
        numbers.sort(order.descending() ? ascending.reversed() : ascending);
        if (query.best() > 0) {
            return numbers.stream().limit(query.best()).mapToInt(Scored::index).toArray();
        }
        numbers.addAll(order.sort(others, scored -> Curve.format(scored.value)));
        return IntStream.concat(
                        numbers.stream().mapToInt(Scored::index),
                        IntStream.range(0, job.handle().job().tasks()).filter(index -> !known.get(index)))
                .toArray();
    }
}

package dev.stoker.service.results;

import dev.stoker.model.Counts;
import dev.stoker.model.TaskState;
import dev.stoker.model.UsageException;
import dev.stoker.model.Values;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The tasks that agree in the columns of {@code --group-by}, with statistics of each metric and of their time. */
public final class Groups {
    private final Results results;
    private final Columns columns;
    private final List<String> by;
    private final Map<String, Function<Group, @Nullable String>> sortable = new LinkedHashMap<>();
    private final Map<TaskState, Integer> leftOut = new EnumMap<>(TaskState.class);
    private final List<Group> all;

    /** The tasks with one value in each of the columns. */
    public static final class Group {
        private final Map<String, @Nullable String> key = new LinkedHashMap<>();
        private final Map<String, Statistics> metrics = new LinkedHashMap<>();
        private final Statistics time = new Statistics();
        private int tasks;

        /** As its first task spells them. */
        public Map<String, @Nullable String> key() {
            return key;
        }

        /** In any state, so also those that its statistics leave out. */
        public int tasks() {
            return tasks;
        }

        public Statistics metric(String column) {
            return metrics.computeIfAbsent(column, _ -> new Statistics());
        }

        /** In seconds. */
        public Statistics time() {
            return time;
        }
    }

    public Groups(Results results) {
        this.results = results;
        columns = results.columns();
        by = results.query().groupBy().stream()
                .map(column -> columns.require("--group-by", column))
                .toList();
        by.forEach(column -> sortable.put(column, group -> group.key.get(column)));
        for (String metric : metrics()) {
            sortable.put(metric, group -> group.metric(metric).mean());
        }
        for (String metric : metrics()) {
            sortable.putIfAbsent(metric + "_mean", group -> group.metric(metric).mean());
            sortable.putIfAbsent(metric + "_std", group -> group.metric(metric).deviation());
            sortable.putIfAbsent(
                    metric + "_count",
                    group -> Integer.toString(group.metric(metric).count()));
        }
        sortable.putIfAbsent(columns.own("tasks"), group -> Integer.toString(group.tasks));
        sortable.putIfAbsent(columns.own("time"), group -> group.time.mean());
        sortable.putIfAbsent(columns.own("time") + "_mean", group -> group.time.mean());
        all = sorted(order());
    }

    public List<String> by() {
        return by;
    }

    /** The columns that have statistics. */
    public List<String> metrics() {
        return columns.metrics().stream().filter(metric -> !by.contains(metric)).toList();
    }

    public List<Group> all() {
        return all;
    }

    /** Which tasks the statistics leave out, if any that have run. */
    public Optional<String> omission() {
        return leftOut.isEmpty()
                ? Optional.empty()
                : Optional.of("the means leave out tasks that have not succeeded (" + new Counts(leftOut).describe()
                        + "); to count some, name the states, as in --where " + columns.own("state") + "=succeeded,"
                        + leftOut.keySet().iterator().next().label());
    }

    /** Without --sort, the best come first if the job says what is best. */
    private @Nullable Order order() {
        Query query = results.query();
        if (query.sort() == null && query.goal() == null && query.best() == 0) {
            return results.goal()
                    .filter(goal -> sortable.containsKey(goal.metric()))
                    .map(goal -> new Order(goal.metric(), goal.maximize() != query.reverse()))
                    .orElse(null);
        }
        Order order = Objects.requireNonNull(results.order());
        if (!sortable.containsKey(order.column())) {
            throw new UsageException("groups cannot be sorted by " + order.column() + "; choose from "
                    + String.join(", ", sortable.keySet()));
        }
        return order;
    }

    private List<Group> sorted(@Nullable Order order) {
        List<Group> groups = collect();
        for (String column : by.reversed()) {
            groups = new Order(column, order == null && results.query().reverse())
                    .sort(groups, group -> group.key.get(column));
        }
        if (order == null) {
            return groups;
        }
        Function<Group, @Nullable String> value = Objects.requireNonNull(sortable.get(order.column()));
        groups = order.sort(groups, value);
        int best = results.query().best();
        return best == 0
                ? groups
                : groups.stream()
                        .filter(group -> Values.number(value.apply(group)) != null)
                        .limit(best)
                        .toList();
    }

    private List<Group> collect() {
        Map<List<Order.Key>, Group> groups = new LinkedHashMap<>();
        List<String> metrics = metrics();
        boolean byState = by.contains(columns.own("state"));
        results.visitMatching(columns.metrics(), row -> {
            Group group = groups.computeIfAbsent(
                    by.stream()
                            .map(column -> Order.Key.of(columns.value(row, column)))
                            .toList(),
                    _ -> new Group());
            if (group.tasks++ == 0) {
                by.forEach(column -> group.key.put(column, columns.value(row, column)));
            }
            if (byState || results.counts(row)) {
                metrics.forEach(metric -> group.metric(metric).add(columns.value(row, metric)));
                group.time.add(columns.value(row, columns.own("time")));
            } else if (row.task().latest() != null) {
                leftOut.merge(row.task().state(), 1, Integer::sum);
            }
            return true;
        });
        return List.copyOf(groups.values());
    }
}

package dev.stoker.view;

import dev.stoker.json.Json;
import dev.stoker.model.Values;
import dev.stoker.service.results.Columns;
import dev.stoker.service.results.Groups;
import dev.stoker.service.results.History;
import dev.stoker.service.results.Results;
import dev.stoker.service.results.Statistics;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code stoker results} for programs. Fields may be added, and none may change. */
public final class ResultsJson {
    private ResultsJson() {}

    /** What comes before the rows, groups or points. */
    public static Json head(Results results) {
        List<Object> jobs = results.jobs().stream().map(StatusJson::id).toList();
        return new Json()
                .put("job", jobs.size() == 1 ? jobs.getFirst() : null)
                .put("jobs", jobs)
                .put("params", results.columns().params())
                .put("metrics", results.columns().metrics())
                .put(
                        "objective",
                        results.goal()
                                .map(goal -> new Json()
                                        .put("metric", goal.metric())
                                        .put("goal", goal.maximize() ? "maximize" : "minimize"))
                                .orElse(null));
    }

    public static Json row(Results.Row row, Columns columns) {
        Json metrics = new Json();
        columns.metrics().forEach(metric -> metrics.put(metric, number(columns.value(row, metric))));
        return task(row)
                .put("metrics", metrics)
                .put("time", Phrases.seconds(row.time()))
                .put("peak_vram", row.usage().peakVram())
                .put("peak_mem", row.usage().peakMemory())
                .put("gpu_utilisation", row.usage().utilisation())
                .put("gpu_busy_sms", row.usage().busySms())
                .put("code", Phrases.orNull(row.codeVersion()))
                .put("command", row.task().command().shellLine())
                .put("reason", row.reason())
                .put("job", StatusJson.id(row.job()));
    }

    public static Json group(Groups.Group group, Groups groups) {
        Json metrics = new Json();
        groups.metrics().forEach(metric -> metrics.put(metric, statistics(group.metric(metric))));
        return new Json()
                .put("group", group.key())
                .put("tasks", group.tasks())
                .put("metrics", metrics)
                .put("time", statistics(group.time()));
    }

    public static Json point(History.Point point) {
        return task(point.row())
                .put("metric", point.metric())
                .put("step", number(point.step()))
                .put("value", number(point.value()))
                .put("job", StatusJson.id(point.row().job()));
    }

    private static Json task(Results.Row row) {
        return new Json()
                .put("task", row.task().id().toString())
                .put("state", row.task().state().label())
                .put("params", row.task().point().params());
    }

    private static Json statistics(Statistics values) {
        return new Json()
                .put("mean", number(values.mean()))
                .put("std", number(values.deviation()))
                .put("count", values.count());
    }

    /** Other text, such as nan, stays text. */
    private static @Nullable Object number(@Nullable String text) {
        BigDecimal number = Values.number(text);
        return number != null ? number : text;
    }
}

package dev.stoker.service.results;

import dev.stoker.model.TaskId;
import dev.stoker.model.Text;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The metrics whose values are probably not the ones meant: a line for each metric and cause, with its first task. */
final class MetricWarnings {
    private final Map<String, Warning> warnings = new LinkedHashMap<>();

    private record Warning(String example, BitSet tasks) {
        String text() {
            int others = tasks.cardinality() - 1;
            return example + (others == 0 ? "" : " (likewise in " + Text.count(others, "other task") + ")") + "; "
                    + Metric.WHOLE_VALUE + " takes values like 1e-05, -0.3 and nan";
        }
    }

    void see(Metric metric, TaskId task, Metric.Found found) {
        if (found.wholeNumber() != null) {
            add("cut", metric, task, found.value() + ", which is only a part of " + found.wholeNumber());
        }
        if (found.laterText() != null) {
            add(
                    "stale",
                    metric,
                    task,
                    found.value() + ", because the later '" + found.laterText() + "' does not match");
        }
    }

    List<String> all() {
        return warnings.values().stream().map(Warning::text).toList();
    }

    private void add(String cause, Metric metric, TaskId task, String value) {
        warnings.computeIfAbsent(
                        cause + " " + metric.name(),
                        _ -> new Warning(metric.name() + " of task " + task + " is " + value, new BitSet()))
                .tasks
                .set(task.index());
    }
}

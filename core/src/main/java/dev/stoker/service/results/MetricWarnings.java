package dev.stoker.service.results;

import dev.stoker.model.TaskId;
import dev.stoker.model.Text;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The metrics whose values are probably not the ones meant: a line for each metric and cause, with its first task. */
final class MetricWarnings {
    private static final int MOST_PROBLEMS = 10;
    private static final String ADVICE = "; " + Metric.WHOLE_VALUE + " takes values like 1e-05, -0.3 and nan";

    private final Map<String, Warning> warnings = new LinkedHashMap<>();

    private record Warning(String example, String advice, Set<TaskId> tasks) {
        String text() {
            int others = tasks.size() - 1;
            return example + (others == 0 ? "" : " (likewise in " + Text.count(others, "other task") + ")") + advice;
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

    /** One of the problems that the agent has stored. */
    void see(TaskId task, String problem) {
        String kind = problem.replaceAll("[-+]?\\d[\\d.e+-]*", "0");
        if (warnings.containsKey(kind) || warnings.size() < MOST_PROBLEMS) {
            add(kind, task, "task " + task + " " + problem, "");
        }
    }

    List<String> all() {
        return warnings.values().stream().map(Warning::text).toList();
    }

    private void add(String cause, Metric metric, TaskId task, String value) {
        add(cause + " " + metric.name(), task, metric.name() + " of task " + task + " is " + value, ADVICE);
    }

    private void add(String kind, TaskId task, String example, String advice) {
        warnings.computeIfAbsent(kind, _ -> new Warning(example, advice, new HashSet<>()))
                .tasks
                .add(task);
    }
}

package dev.stoker.model;

import java.util.List;
import java.util.Map;

/**
 * What a task's latest attempt has reported, without its curves.
 *
 * @param last the last value of each metric, which may be NaN or infinite
 * @param problems why values are missing or doubtful, as phrases with the task as their subject
 */
public record TaskMetrics(Map<String, Double> last, Rungs rungs, List<String> problems) {
    public static final TaskMetrics NONE = new TaskMetrics(Map.of(), Rungs.NONE, List.of());

    /**
     * How the task stood at the moments at which pruning compares tasks.
     *
     * @param metric that of the job's goal at the time
     * @param reports how often the attempt has reported it
     * @param values by the number of the report; those of earlier attempts stay
     */
    public record Rungs(String metric, long reports, Map<Long, Double> values) {
        public static final Rungs NONE = new Rungs("", 0, Map.of());
    }
}

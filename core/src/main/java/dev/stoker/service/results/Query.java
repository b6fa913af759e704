package dev.stoker.service.results;

import dev.stoker.model.Goal;
import dev.stoker.model.TaskState;
import dev.stoker.model.UsageException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Which rows of a job's results are wanted, and in which order.
 *
 * @param metrics as {@code --metric} takes them
 * @param where as {@code --where} takes them
 * @param goal one that takes the place of the job's own, and orders the rows
 * @param best how many of the best to keep, or 0 for all
 */
public record Query(
        Set<TaskState> states,
        List<String> metrics,
        List<String> where,
        List<String> groupBy,
        @Nullable String sort,
        boolean reverse,
        @Nullable Goal goal,
        int best) {
    public Query {
        if (goal != null && (sort != null || reverse)) {
            throw new UsageException("--minimize and --maximize set the order; leave out --sort and --reverse");
        }
        if (best > 0 && sort == null && reverse) {
            throw new UsageException("--best puts the best first; give --reverse only with --sort");
        }
        groupBy = groupBy.stream().map(String::strip).distinct().toList();
    }

    boolean takesAllStates() {
        return states.size() == TaskState.values().length;
    }
}

package dev.stoker.plan;

import dev.stoker.model.Goal;
import dev.stoker.model.Goal.Halving;
import dev.stoker.model.Score;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.TaskState;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Asynchronous successive halving. A task that reaches a rung goes on if it is among the best of those that have
 * reached that rung so far, so no task waits for another.
 */
public final class Ladder {
    private final Halving halving;

    /** For each rung, the value with which each task first stood on it. */
    private final NavigableMap<Long, Map<Integer, Double>> rungs = new TreeMap<>();

    /** The most reports of a task that ran to its end, or 0. */
    private long length;

    public Ladder(Halving halving) {
        this.halving = halving;
    }

    public Halving halving() {
        return halving;
    }

    /** Takes in what is stored of a task, whichever agent ran it. */
    public void learn(Score score) {
        TaskMetrics.Rungs stored = score.metrics().rungs();
        if (stored.metric().equals(halving.goal().metric())) {
            stored.values().forEach((rung, value) -> place(score.index(), rung, value));
            length = score.state() == TaskState.SUCCEEDED ? Math.max(length, stored.reports()) : length;
        }
    }

    /**
     * Takes a running task up the rungs that it has reached, and says whether it may go on. A rung that it passed before,
     * in any attempt, is not judged again.
     */
    public boolean climb(int task, Map<Long, Double> reached) {
        for (Map.Entry<Long, Double> rung : new TreeMap<>(reached).entrySet()) {
            if (stops(task, rung.getKey(), rung.getValue())) {
                return false;
            }
            place(task, rung.getKey(), rung.getValue());
        }
        return true;
    }

    /**
     * What to store of a task that is now in this state. The rung at which it fell behind counts only once it is pruned,
     * so that after a crash in between it is judged there again.
     */
    public Map<Long, Double> record(int task, Map<Long, Double> reached, TaskState state) {
        Map<Long, Double> stood = new TreeMap<>();
        rungs.forEach(
                (rung, values) -> Optional.ofNullable(values.get(task)).ifPresent(value -> stood.put(rung, value)));
        if (state.isDone()) {
            new TreeMap<>(reached)
                    .entrySet().stream()
                            .filter(rung -> !stood.containsKey(rung.getKey())
                                    || halving.goal().isHopeless(rung.getValue()))
                            .limit(state == TaskState.PRUNED ? 1 : Long.MAX_VALUE)
                            .forEachOrdered(rung -> stood.put(rung.getKey(), rung.getValue()));
        }
        return stood;
    }

    private boolean stops(int task, long rung, double value) {
        Goal goal = halving.goal();
        if (goal.isHopeless(value)) {
            return true;
        }
        Map<Integer, Double> others = rungs.getOrDefault(rung, Map.of());
        // At its last report a task has nothing left to save, and may be writing its results.
        if (others.containsKey(task) || (length > 0 && rung >= length)) {
            return false;
        }
        long better = others.values().stream()
                .filter(other -> goal.cost(other) < goal.cost(value))
                .count();
        // Rounded up, since the few tasks that come first say little about how good a value is.
        return better >= Math.ceilDiv(others.size() + 1, halving.factor());
    }

    private void place(int task, long rung, double value) {
        if (halving.isRung(rung) && !halving.goal().isHopeless(value)) {
            rungs.computeIfAbsent(rung, _ -> new HashMap<>()).putIfAbsent(task, value);
        }
    }
}

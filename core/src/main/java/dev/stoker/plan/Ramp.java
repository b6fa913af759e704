package dev.stoker.plan;

import dev.stoker.model.Reading;
import dev.stoker.model.Units;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds how many of one job's tasks should share one card. It starts at one and doubles. After each step it waits for
 * the new tasks to reach the card, and then judges the mean of the readings. A verdict against a further step is
 * reviewed over ever longer times, since tasks may only have been loading their data.
 */
public final class Ramp {
    private static final long FIRST_WINDOW = 2 * Units.SECOND;
    private static final long STEP_WINDOW = Units.SECOND;
    private static final long LONGEST_WINDOW = 16 * Units.SECOND;
    private static final int FEWEST_READINGS = 3;

    /** A task computes a little after it has taken memory, and utilisation looks back by up to a second. */
    private static final long LAG = Units.SECOND;

    private static final long LEAST_PATIENCE = 30 * Units.SECOND;
    private static final double SETTLED_GROWTH = 1.03;

    /** Less than a CUDA context, and more than an idle MPS server. */
    private static final long LEAST_HIDDEN_MEMORY = 128 * Units.MIB;

    private final boolean mps;
    private final Set<Long> awaited = new HashSet<>();
    private Sharing.Level level = Sharing.Level.FIRST;
    private Phase phase = Phase.FILLING;
    private long phaseAt;
    private long patience = LEAST_PATIENCE;
    private long usedWithoutTasks = Long.MAX_VALUE;
    private long settledMemory;
    private boolean hasComputed;
    private long window = FIRST_WINDOW;
    private double fewestWorking;
    private @Nullable Sight first;
    private @Nullable Load firstLoad;
    private @Nullable Load beforeStep;
    private @Nullable Load mean;
    private int readings;
    private long watched;
    private long seenAt;

    private enum Phase {
        /** Fewer tasks run than the level allows. */
        FILLING,
        /** The tasks that filled the level have not all reached the card. */
        ARRIVING,
        JUDGING
    }

    /**
     * One fresh reading of the card.
     *
     * @param at in milliseconds of a steady clock
     * @param marks of the job's running tasks there, by attempt; not empty
     * @param usedBefore the least memory that was in use on the card when one of them started
     * @param taskMemory the most that a task of the job is known to take, or 0
     */
    public record Sight(long at, Reading reading, Map<Long, Long> marks, long usedBefore, long taskMemory) {}

    public Ramp(boolean mps) {
        this.mps = mps;
    }

    public Sharing.Level level() {
        return level;
    }

    /** Takes from {@code room} what a step needs, so that the ramps of several cards do not count on the same cores. */
    public void observe(Sight sight, HostRoom room, HostRoom.Appetite appetite) {
        if (first == null) {
            first = sight;
            // An agent that adopts tasks carries on from their number.
            level = new Sharing.Level(sight.marks.size(), Obstacle.Kind.SETTLING);
            seenAt = sight.at;
        }
        long elapsed = Math.min(sight.at - seenAt, Units.SECOND);
        seenAt = sight.at;
        shrinkToHost(sight, room, appetite);
        Reading.Memory memory = sight.reading.memory();
        if (memory == null || sight.reading.utilisation() == null) {
            return;
        }
        usedWithoutTasks = Math.min(usedWithoutTasks, sight.usedBefore);
        long taken = memory.used() - usedWithoutTasks;
        Load load = Load.of(followArrivals(sight, working(sight, taken)), sight.reading);
        if (firstLoad == null && taken > settledMemory * SETTLED_GROWTH) {
            settledMemory = taken;
            startWindow(window);
        } else if (phase == Phase.JUDGING && (firstLoad == null || sight.at - phaseAt >= LAG) && tells(load, sight)) {
            mean = mean == null ? load : mean.averagedWith(load, readings);
            readings++;
            watched += elapsed;
            if (watched >= window && readings >= FEWEST_READINGS) {
                judge(mean, sight.at, room, appetite);
            }
        }
    }

    private void shrinkToHost(Sight sight, HostRoom room, HostRoom.Appetite appetite) {
        int seated = Math.min(level.tasks(), sight.marks.size());
        int kept = (int) Math.max(1, seated - room.excess(appetite));
        if (kept < seated) {
            room.take(kept - seated, appetite);
            level = new Sharing.Level(kept, Obstacle.Kind.HOST_BUSY);
            fewestWorking = 0;
            startWindow(LONGEST_WINDOW);
        }
    }

    /** How many tasks have memory on the card. Where the driver hides pids, the memory in use tells. */
    private static int working(Sight sight, long taken) {
        if (sight.reading.processes().stream().anyMatch(process -> process.mark() != 0 && !process.isMpsServer())) {
            return (int) sight.marks.values().stream()
                    .filter(mark -> sight.reading.memoryOf(mark) > 0)
                    .count();
        }
        if (taken < LEAST_HIDDEN_MEMORY) {
            return 0;
        }
        return sight.taskMemory == 0
                ? sight.marks.size()
                : Math.clamp(Math.round((double) taken / sight.taskMemory), 1, sight.marks.size());
    }

    /** Returns how many tasks should be at work. Those that are long overdue count, so a step without effect is the last. */
    private int followArrivals(Sight sight, int working) {
        if (phase == Phase.FILLING && sight.marks.size() >= level.tasks()) {
            awaited.clear();
            awaited.addAll(sight.marks.keySet());
            enter(Phase.ARRIVING, sight.at);
        }
        awaited.retainAll(sight.marks.keySet());
        boolean overdue = firstLoad != null && sight.at - phaseAt >= patience;
        if (phase == Phase.ARRIVING && (working >= awaited.size() || overdue)) {
            enter(Phase.JUDGING, sight.at);
        }
        return phase == Phase.JUDGING ? Math.max(working, awaited.size()) : working;
    }

    /**
     * An idle card says nothing of a task that is still preparing, unless a whole task has passed that way. Nor does a
     * lull between tasks overturn a verdict.
     */
    private boolean tells(Load load, Sight sight) {
        if (load.tasks() == 0) {
            return false;
        }
        hasComputed |= load.utilisation() > 0;
        boolean oneEnded = !sight.marks
                .keySet()
                .containsAll(Objects.requireNonNull(first).marks.keySet());
        return load.tasks() >= fewestWorking && (load.utilisation() > 0 || (!hasComputed && oneEnded));
    }

    private void judge(Load load, long now, HostRoom room, HostRoom.Appetite appetite) {
        if (firstLoad == null) {
            firstLoad = load;
            patience = Math.max(LEAST_PATIENCE, 2 * (now - Objects.requireNonNull(first).at));
        }
        int wanted = Math.min(worthTrying(load, firstLoad), Sharing.MOST_TASKS) - level.tasks();
        int step = wanted <= 0 ? 0 : room.admits(wanted, appetite);
        if (step == 0) {
            level = new Sharing.Level(level.tasks(), wanted <= 0 ? Obstacle.Kind.SATURATED : Obstacle.Kind.HOST_BUSY);
            fewestWorking = Math.max(fewestWorking, 0.75 * load.tasks());
            startWindow(Math.min(LONGEST_WINDOW, 2 * window));
            return;
        }
        room.take(step, appetite);
        level = new Sharing.Level(level.tasks() + step, Obstacle.Kind.SETTLING);
        beforeStep = beforeStep == null || load.tasks() >= beforeStep.tasks() ? load : beforeStep;
        fewestWorking = 0;
        enter(Phase.FILLING, now);
        startWindow(STEP_WINDOW);
    }

    private int worthTrying(Load load, Load atFirst) {
        int tasks = level.tasks();
        if (tasks == 1) {
            return load.fillsCardAlone(mps) ? 1 : 2;
        }
        if (load.fillsCard()) {
            // Utilisation reads full too soon once tasks take turns. What a task showed alone is the better guide.
            return load.busySms() == null ? Math.min(2 * tasks, atFirst.tasksToFill()) : tasks;
        }
        return beforeStep == null || load.gainsOn(beforeStep) ? 2 * tasks : tasks;
    }

    private void enter(Phase next, long now) {
        phase = next;
        phaseAt = now;
    }

    private void startWindow(long length) {
        window = length;
        mean = null;
        readings = 0;
        watched = 0;
    }
}

package dev.stoker.plan;

import dev.stoker.model.Reading;
import dev.stoker.model.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;

/** Runs a sweep in simulated time on a card that behaves as an H200 did. Times are in milliseconds. */
final class MeasuredCard {
    private static final long TICK = 100;
    private static final long TASK_MEMORY = 2 * Units.GIB;
    private static final long CARD_MEMORY = 140 * Units.GIB;

    /** Columns of sharers, their joint speed in hundredths, utilisation and busy SMs, as in testing/training.sh. */
    private static final Map<String, int[][]> TABLE = Map.of(
            "mlp sliced", new int[][] {{1, 100, 13, 3}, {4, 340, 99, 15}, {8, 480, 99, 21}, {14, 480, 99, 21}},
            "mlp mps", new int[][] {{1, 100, 13, 3}, {4, 400, 49, 16}, {8, 810, 79, 34}, {14, 1450, 95, 55}},
            "resnet sliced", new int[][] {{1, 100, 19, 9}, {4, 400, 100, 37}, {8, 490, 100, 46}, {14, 490, 100, 46}},
            "resnet mps", new int[][] {{1, 100, 19, 9}, {4, 430, 71, 42}, {8, 850, 94, 81}, {14, 1020, 100, 98}},
            "transformer sliced",
                    new int[][] {{1, 100, 13, 6}, {4, 410, 99, 25}, {8, 660, 100, 40}, {14, 750, 100, 44}},
            "transformer mps", new int[][] {{1, 100, 13, 6}, {4, 420, 53, 25}, {8, 890, 85, 51}, {14, 1370, 95, 74}},
            "large sliced", new int[][] {{1, 100, 97, 83}, {3, 92, 100, 76}},
            "large mps", new int[][] {{1, 100, 97, 83}, {3, 122, 100, 100}});

    /** From a task's start until it has memory, from then until it computes, and what its work takes alone. */
    long imports = 1000;

    long preparation = 800;
    long work = 7200;
    long readEvery = TICK;
    boolean hasGpm = true;
    boolean hidesPids;

    /** The most by which a reading is off, as a share of it. */
    double noise;

    double hostCores = 16;
    long hostMemory = 128 * Units.GIB;
    HostRoom.Appetite appetite = new HostRoom.Appetite(1, 3 * Units.GIB);

    private final int[][] row;
    private final boolean mps;
    private final Random random = new Random(1);
    private final List<Task> running = new ArrayList<>();
    private long now;

    /** {@code sharedAt} is when a second task first ran, or 0. */
    record Outcome(long took, int mostAtOnce, long sharedAt) {}

    private static final class Task {
        private final long id;
        private final long startedAt;
        private double done;

        Task(long id, long startedAt) {
            this.id = id;
            this.startedAt = startedAt;
        }
    }

    MeasuredCard(String model, String mode) {
        row = TABLE.get(model + " " + mode);
        mps = mode.equals("mps");
    }

    Outcome fixed(int tasks, int atOnce) {
        return sweep(tasks, () -> atOnce);
    }

    Outcome ramped(int tasks) {
        Ramp ramp = new Ramp(mps);
        return sweep(tasks, () -> {
            if (!running.isEmpty() && now % readEvery == 0) {
                HostRoom room = new HostRoom(hostCores, hostMemory);
                room.take(Math.min(running.size(), ramp.level().tasks()), appetite);
                Map<Long, Long> marks = running.stream().collect(Collectors.toMap(task -> task.id, task -> task.id));
                long known = ramp.level().tasks() > 1 ? TASK_MEMORY : 0;
                ramp.observe(new Ramp.Sight(now, reading(), marks, 0, known), room, appetite);
            }
            return ramp.level().tasks();
        });
    }

    private Outcome sweep(int tasks, IntSupplier level) {
        int started = 0;
        int most = 0;
        long sharedAt = 0;
        for (now = 0; started < tasks || !running.isEmpty(); now += TICK) {
            for (int allowed = level.getAsInt(); started < tasks && running.size() < allowed; ) {
                running.add(new Task(++started, now));
            }
            most = Math.max(most, running.size());
            sharedAt = sharedAt == 0 && most > 1 ? now : sharedAt;
            List<Task> computing = olderThan(imports + preparation);
            computing.forEach(task -> task.done += TICK * lookUp(computing.size(), 1) / 100 / computing.size());
            running.removeIf(task -> task.done >= work);
        }
        return new Outcome(now, most, sharedAt);
    }

    private Reading reading() {
        List<Reading.GpuProcess> processes = olderThan(imports).stream()
                .map(task -> new Reading.GpuProcess(task.id, TASK_MEMORY, task.id, "ann", "python"))
                .toList();
        long used = processes.size() * TASK_MEMORY;
        int computing = olderThan(imports + preparation).size();
        return new Reading(
                new Reading.Memory(CARD_MEMORY, used, CARD_MEMORY - used),
                percent(computing, 2),
                hasGpm ? Long.valueOf(percent(computing, 3)) : null,
                null,
                null,
                hidesPids ? List.of() : processes,
                null,
                false);
    }

    private List<Task> olderThan(long age) {
        return running.stream().filter(task -> now - task.startedAt >= age).toList();
    }

    private long percent(int sharers, int figure) {
        double off = 1 + noise * (2 * random.nextDouble() - 1);
        return sharers == 0 ? 0 : Math.min(100, Math.round(lookUp(sharers, figure) * off));
    }

    /** Straight between the columns, and level after the last. */
    private double lookUp(int sharers, int figure) {
        for (int next = 1; next < row.length; next++) {
            int[] low = row[next - 1];
            int[] high = row[next];
            if (sharers < high[0]) {
                return low[figure] + (double) (high[figure] - low[figure]) * (sharers - low[0]) / (high[0] - low[0]);
            }
        }
        return row[row.length - 1][figure];
    }
}

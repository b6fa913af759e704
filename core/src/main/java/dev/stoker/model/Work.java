package dev.stoker.model;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A job's tasks, lazily: index in, command out. The points are lines × draws × rows × grid, the last varying
 * fastest, so the lines of a stream only add indices at the end.
 *
 * @param template the one command of all tasks, or null if they come from lines
 * @param columns the parameter names of the table, if there is one
 * @param rows of the table, or 1 without one
 * @param shuffle the order of the points, or null for their own
 * @param verbatim whether its lines have no placeholders
 * @param draws the points of {@code --random}, if it has any
 * @param addedFrom the index of the first task that was added later, if any was. Those are stored one by one
 * @param leader the job of {@code --after-each}, whose points these are
 */
public record Work(
        @Nullable Command template,
        List<String> columns,
        int rows,
        List<Axis> axes,
        @Nullable Shuffle shuffle,
        boolean verbatim,
        @Nullable Draws draws,
        @Nullable Integer addedFrom,
        @Nullable Long leader) {
    public Work(
            @Nullable Command template,
            List<String> columns,
            int rows,
            List<Axis> axes,
            @Nullable Shuffle shuffle,
            boolean verbatim,
            @Nullable Draws draws) {
        this(template, columns, rows, axes, shuffle, verbatim, draws, null, null);
    }

    public Work(
            @Nullable Command template, List<String> columns, int rows, List<Axis> axes, @Nullable Shuffle shuffle) {
        this(template, columns, rows, axes, shuffle, false, null);
    }

    /** A task's command with its placeholders still in it, and the values of the declared ones. */
    public record Point(Command template, Map<String, String> params) {
        /** The command, given whichever built-in values are known by now. */
        public Command command(Map<String, String> builtIn) {
            Map<String, String> values = new HashMap<>(builtIn);
            values.putAll(params);
            try {
                return template.fill(values);
            } catch (UsageException e) {
                // One impossible point fails as a task, and the others go on.
                return new Command.Line("echo " + Shell.quote("stoker: " + e.getMessage()) + " >&2; exit 2");
            }
        }

        public Command command(TaskId task) {
            return command(Map.of("job", Long.toString(task.job()), "task", Integer.toString(task.index())));
        }

        /** Such as "lr=0.1 seed=2". */
        public String describeParams() {
            return params.entrySet().stream()
                    .map(param -> param.getKey() + "=" + Shell.quote(param.getValue()))
                    .collect(Collectors.joining(" "));
        }
    }

    public static Work of(Command command) {
        return new Work(command, List.of(), 1, List.of(), null);
    }

    public List<String> names() {
        List<String> names = new ArrayList<>(draws == null ? List.of() : draws.names());
        names.addAll(columns);
        axes.forEach(axis -> names.add(axis.name()));
        return names;
    }

    /** The seed of its draws and its order, if either is random. */
    public Optional<Long> seed() {
        return draws != null
                ? Optional.of(draws.seed())
                : Optional.ofNullable(shuffle).map(Shuffle::seed);
    }

    public Work withDraws(Draws drawn) {
        return new Work(template, columns, rows, axes, shuffle, verbatim, drawn, addedFrom, leader);
    }

    public Work withShuffle(Shuffle order) {
        return new Work(template, columns, rows, axes, order, verbatim, draws, addedFrom, leader);
    }

    /** For a job of so many tasks that is about to get more. */
    public Work growingFrom(int tasks) {
        return new Work(
                template, columns, rows, axes, shuffle, verbatim, draws, addedFrom == null ? tasks : addedFrom, leader);
    }

    public Work withLeader(long job) {
        return new Work(template, columns, rows, axes, shuffle, verbatim, draws, addedFrom, job);
    }

    /** The same points, with another command. */
    public Work withTemplate(Command command) {
        return new Work(command, columns, rows, axes, shuffle, false, draws, addedFrom, leader);
    }

    /** The number of points that this many lines make. A template counts as one line. */
    public long points(long lines) {
        try {
            long points = Math.multiplyExact(lines, (long) rows * (draws == null ? 1 : draws.count()));
            for (Axis axis : axes) {
                points = Math.multiplyExact(points, axis.size());
            }
            return points;
        } catch (ArithmeticException e) {
            throw new UsageException(
                    "the grid has more than 2^63 points, and a job holds at most 10 million tasks; narrow it", e);
        }
    }

    public Point point(int index, Inputs inputs) {
        return addedFrom == null || index < addedFrom
                ? submittedPoint(index, inputs)
                : addedPoint(inputs.get(Inputs.Kind.ADDED, index - addedFrom));
    }

    /** Reads a record of {@link Inputs.Kind#ADDED}. */
    public Point addedPoint(String record) {
        String[] cells = record.split(Inputs.CELL_SEPARATOR, -1);
        Map<String, String> params = new LinkedHashMap<>();
        names().forEach(name -> params.put(name, cells[params.size() + 1]));
        return new Point(
                template != null && (cells[0].isEmpty() || leader != null) ? template : line(cells[0]), params);
    }

    /** The point that the sweep itself has at this index, even beyond those that were sampled. */
    public Point submittedPoint(int index, Inputs inputs) {
        long rest = shuffle == null ? index : shuffle.at(index);
        String[] gridValues = new String[axes.size()];
        for (int i = axes.size() - 1; i >= 0; i--) {
            long size = axes.get(i).size();
            gridValues[i] = axes.get(i).value(rest % size);
            rest /= size;
        }
        Map<String, String> params = new LinkedHashMap<>();
        long line = rest / rows;
        if (draws != null) {
            params.putAll(draws.at(line % draws.count()));
            line /= draws.count();
        }
        if (!columns.isEmpty()) {
            String[] cells = inputs.get(Inputs.Kind.ROWS, (int) (rest % rows)).split(Inputs.CELL_SEPARATOR, -1);
            for (int i = 0; i < columns.size(); i++) {
                params.put(columns.get(i), cells[i]);
            }
        }
        for (int i = 0; i < axes.size(); i++) {
            params.put(axes.get(i).name(), gridValues[i]);
        }
        if (template != null) {
            return new Point(template, params);
        }
        return new Point(line(inputs.get(Inputs.Kind.LINES, (int) line)), params);
    }

    private Command line(String text) {
        return verbatim ? new Command.Verbatim(text) : new Command.Line(text);
    }
}

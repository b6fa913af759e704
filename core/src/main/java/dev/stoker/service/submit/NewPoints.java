package dev.stoker.service.submit;

import dev.stoker.model.Command;
import dev.stoker.model.Draws;
import dev.stoker.model.Inputs;
import dev.stoker.model.Shuffle;
import dev.stoker.model.UsageException;
import dev.stoker.model.Work;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Works out which tasks an addition makes. It gives some of a task's cells, which are its command and its parameters,
 * and is crossed with every combination of the other cells that the job has so far.
 */
final class NewPoints {
    /** They are compared in memory. */
    static final int MOST = 1_000_000;
    /** The command's name among the cells, which no parameter can have. */
    static final String COMMAND = "";

    private final Work work;
    private final int tasks;
    private final Inputs inputs;
    private final List<String> names;

    /** {@code records} are as {@link Inputs.Kind#ADDED} stores them. {@code known} were left out, as the job has them. */
    record Found(List<String> records, int known) {}

    NewPoints(Work work, int tasks, Inputs inputs) {
        this.work = work;
        this.tasks = tasks;
        this.inputs = inputs;
        names = Stream.concat(Stream.of(COMMAND), work.names().stream()).toList();
    }

    static UsageException tooMany() {
        return new UsageException("one `stoker add` makes at most 1 million tasks; submit them as a new job");
    }

    /** Each of {@code parts} has the same names. Of equal tasks, as many are left out as the job has, unless {@code repeats}. */
    Found cross(List<Map<String, String>> parts, boolean repeats) {
        if (parts.isEmpty()) {
            return new Found(List.of(), 0);
        }
        Set<String> given = parts.getFirst().keySet();
        Set<Map<String, String>> wanted = new HashSet<>(parts);
        Set<Map<String, String>> others = new LinkedHashSet<>();
        Map<String, Integer> present = new HashMap<>();
        for (int index = 0; index < tasks; index++) {
            Map<String, String> cells = cells(index);
            if (!repeats && wanted.contains(only(cells, given))) {
                present.merge(record(cells), 1, Integer::sum);
            }
            cells.keySet().removeAll(given);
            if (others.add(cells) && (long) others.size() * parts.size() > MOST) {
                throw tooMany();
            }
        }
        if (tasks == 0) {
            if (!given.containsAll(names)) {
                throw new UsageException("the job has no tasks, so give a command and a value for each parameter");
            }
            others.add(Map.of());
        }
        List<String> records = new ArrayList<>();
        for (Map<String, String> part : parts) {
            for (Map<String, String> other : others) {
                Map<String, String> cells = new HashMap<>(other);
                cells.putAll(part);
                String record = record(cells);
                if (present.merge(record, -1, Integer::sum) < 0) {
                    records.add(record);
                }
            }
        }
        return new Found(records, parts.size() * others.size() - records.size());
    }

    /** The next points of the job's {@code --random} or {@code --samples}; fewer if it has no more. */
    List<Map<String, String>> samples(int count) {
        Draws draws = work.draws();
        Shuffle shuffle = work.shuffle();
        int submitted = Objects.requireNonNullElse(work.addedFrom(), tasks);
        Stream<Map<String, String>> next;
        Collection<String> drawn = draws == null ? names : draws.names();
        if (draws != null) {
            next = LongStream.range(draws.count(), Draws.distinct(draws.laws())).mapToObj(draws::at);
        } else if (shuffle != null) {
            next = IntStream.range(submitted, (int) Math.min(shuffle.size(), Integer.MAX_VALUE))
                    .mapToObj(index -> cells(work.submittedPoint(index, inputs)));
        } else {
            throw new UsageException(
                    "--samples draws more points for a job that was submitted with --samples; give -p for this one");
        }
        Set<Map<String, String>> added = new HashSet<>();
        IntStream.range(submitted, tasks).forEach(index -> added.add(only(cells(index), drawn)));
        return next.filter(point -> !added.contains(point)).limit(count).toList();
    }

    /** The job's own template is an empty cell. */
    String commandCell(Command command) {
        return command.equals(work.template()) ? "" : command.shellLine();
    }

    private Map<String, String> cells(int index) {
        return cells(work.point(index, inputs));
    }

    private Map<String, String> cells(Work.Point point) {
        Map<String, String> cells = new HashMap<>(point.params());
        cells.put(COMMAND, commandCell(point.template()));
        return cells;
    }

    private String record(Map<String, String> cells) {
        return String.join(Inputs.CELL_SEPARATOR, names.stream().map(cells::get).toList());
    }

    private static Map<String, String> only(Map<String, String> cells, Collection<String> kept) {
        Map<String, String> some = new HashMap<>(cells);
        some.keySet().retainAll(kept);
        return some;
    }
}

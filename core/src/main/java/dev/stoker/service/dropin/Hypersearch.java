package dev.stoker.service.dropin;

import dev.stoker.input.PythonFormat;
import dev.stoker.model.Axis;
import dev.stoker.model.Command;
import dev.stoker.model.Limits;
import dev.stoker.model.Shuffle;
import dev.stoker.model.UsageException;
import dev.stoker.model.Work;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The commands that {@code simple_hypersearch} prints: a pattern in Python's format, over a grid. */
public final class Hypersearch {
    private Hypersearch() {}

    /**
     * Gives each command to {@code printer} until it returns false.
     *
     * @param seed of the order, or null for that of the grid
     * @param most as the end of a slice in Python, where -1 leaves out the last
     */
    public static void print(
            String pattern,
            Map<String, List<String>> parameters,
            @Nullable Long seed,
            long most,
            Predicate<String> printer) {
        if (parameters.containsValue(List.of())) {
            return;
        }
        List<Axis> axes = parameters.entrySet().stream()
                .map(parameter -> new Axis(
                        parameter.getKey(),
                        parameter.getValue().stream()
                                .<Axis.Segment>map(Axis.Literal::new)
                                .toList()))
                .toList();
        Work grid = new Work(new Command.Line(pattern), List.of(), 1, axes, null);
        long points = grid.points(1);
        long count = most < 0 ? points + most : Math.min(points, most);
        Work work = seed == null ? grid : grid.withShuffle(new Shuffle(seed, points));
        if (count > Limits.TASKS) {
            throw new UsageException("that is more than 10 million commands; pick some with --n-samples");
        }
        for (int index = 0; index < count; index++) {
            if (!printer.test(PythonFormat.fill(
                    pattern, work.point(index, (kind, position) -> "").params()))) {
                return;
            }
        }
    }
}

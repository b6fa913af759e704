package dev.stoker.service.dropin;

import dev.stoker.model.Axis;
import dev.stoker.model.Command;
import dev.stoker.model.Limits;
import dev.stoker.model.Shuffle;
import dev.stoker.model.UsageException;
import dev.stoker.model.Work;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The commands that {@code simple_hypersearch} prints: a pattern in Python's format, over a grid. */
public final class Hypersearch {
    private static final Pattern FIELD = Pattern.compile("\\{\\{|}}|\\{([^{}]*)}|[{}]");

    private Hypersearch() {}

    /**
     * Gives each command to {@code printer} until it returns false.
     *
     * @param seed of the order, or null for that of the grid
     */
    public static void print(
            String pattern,
            Map<String, List<String>> parameters,
            @Nullable Long seed,
            long most,
            Predicate<String> printer) {
        List<Axis> axes = parameters.entrySet().stream()
                .map(parameter -> new Axis(
                        parameter.getKey(),
                        parameter.getValue().stream()
                                .<Axis.Segment>map(Axis.Literal::new)
                                .toList()))
                .toList();
        Work grid = new Work(new Command.Line(pattern), List.of(), 1, axes, null);
        long points = grid.points(1);
        Work work = seed == null ? grid : grid.withShuffle(new Shuffle(seed, points));
        if (Math.min(points, most) > Limits.TASKS) {
            throw new UsageException("that is more than 10 million commands; pick some with --n-samples");
        }
        for (int index = 0; index < Math.min(points, most); index++) {
            if (!printer.test(
                    fill(pattern, work.point(index, (kind, position) -> "").params()))) {
                return;
            }
        }
    }

    private static String fill(String pattern, Map<String, String> values) {
        return FIELD.matcher(pattern).replaceAll(field -> {
            if (field.group().equals("{{") || field.group().equals("}}")) {
                return field.group().substring(1);
            }
            String value = field.group(1) == null ? null : values.get(field.group(1));
            if (value == null) {
                throw new UsageException("the pattern has " + field.group()
                        + ", which no -p declares; declare it, or write {{ and }} for plain braces");
            }
            return Matcher.quoteReplacement(value);
        });
    }
}

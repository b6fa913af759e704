package dev.stoker.model;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The points of {@code --random}. A point depends on the laws, the seed and its position, but not on {@code count}, so
 * a larger search begins with the points of a smaller one.
 */
public record Draws(List<Law> laws, long seed, int count) {
    public Draws {
        if (laws.isEmpty() || laws.size() > Spread.MOST_DIMENSIONS) {
            throw new UsageException("--random takes from 1 to " + Spread.MOST_DIMENSIONS + " parameters");
        }
        if (count < 1 || count > distinct(laws)) {
            throw new UsageException("--random cannot draw " + Text.count(count, "point") + " from these laws");
        }
    }

    /** How many different points these laws have, or {@link Long#MAX_VALUE} if they have more. */
    public static long distinct(List<Law> laws) {
        double points = 1;
        for (Law law : laws) {
            points *= law instanceof Law.Discrete discrete
                    ? (double) discrete.values().size()
                    : Double.POSITIVE_INFINITY;
        }
        return (long) points;
    }

    public List<String> names() {
        return laws.stream().map(Law::name).toList();
    }

    /** The value of each parameter, in the order of the laws. */
    public Map<String, String> at(long position) {
        long[] sizes = new long[laws.size()];
        boolean isGrid = true;
        for (Law law : laws) {
            if (law instanceof Law.Discrete discrete) {
                sizes[dimension(law)] = discrete.values().size();
            } else {
                isGrid = false;
            }
        }
        long[] cell = isGrid ? Spread.cell(seed, sizes, position) : null;
        Map<String, String> values = new LinkedHashMap<>();
        for (Law law : laws) {
            values.put(
                    law.name(),
                    cell != null && law instanceof Law.Discrete discrete
                            ? discrete.values().value(cell[dimension(law)])
                            : law.at(Spread.fraction(seed, dimension(law), position)));
        }
        return values;
    }

    /** By name, so that the order of the flags does not change the points. */
    private int dimension(Law law) {
        int before = 0;
        for (Law other : laws) {
            before += other.name().compareTo(law.name()) < 0 ? 1 : 0;
        }
        return before;
    }
}

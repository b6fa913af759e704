package dev.stoker.service.results;

import dev.stoker.model.Goal;
import dev.stoker.model.Values;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An order by one column. Numbers come first, then other text and then unknown values, whichever way each is sorted. */
record Order(String column, boolean descending) {
    /** A value, read once for all its comparisons. */
    record Key(int rank, BigDecimal number, String text) {
        static Key of(@Nullable String value) {
            BigDecimal number = Values.number(value);
            return number != null
                    ? new Key(0, number.stripTrailingZeros(), "")
                    : new Key(value == null ? 2 : 1, BigDecimal.ZERO, value == null ? "" : value);
        }
    }

    static Order bestFirst(Goal goal) {
        return new Order(goal.metric(), goal.maximize());
    }

    /** Equal ones keep their order. */
    <T> List<T> sort(Collection<T> items, Function<T, @Nullable String> value) {
        Sorter<T> sorter = new Sorter<>(this);
        items.forEach(item -> sorter.add(item, value.apply(item)));
        return sorter.sorted();
    }

    /** Collects items one at a time, so that only they and their keys stay in memory. */
    static final class Sorter<T> {
        private final Order order;
        private final List<Map.Entry<Key, T>> items = new ArrayList<>();

        Sorter(Order order) {
            this.order = order;
        }

        boolean add(T item, @Nullable String value) {
            return items.add(Map.entry(Key.of(value), item));
        }

        List<T> sorted() {
            items.sort(Map.Entry.comparingByKey(order::compare));
            return items.stream().map(Map.Entry::getValue).toList();
        }
    }

    private int compare(Key one, Key other) {
        if (one.rank != other.rank) {
            return one.rank - other.rank;
        }
        int order = one.rank == 0 ? one.number.compareTo(other.number) : one.text.compareTo(other.text);
        return descending ? -order : order;
    }
}

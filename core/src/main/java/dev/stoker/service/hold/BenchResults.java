package dev.stoker.service.hold;

import dev.stoker.model.Device;
import dev.stoker.model.Figure;
import dev.stoker.model.Figure.Measure;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** What one round of {@code stoker bench} found. */
public record BenchResults(
        long startedAt,
        List<Row> rows,
        List<Pair> pairs,
        @Nullable String pairsFailure) {
    private static final int SLOW_THOUSANDTHS = 100;

    /**
     * One device's figures.
     *
     * @param failure why some or all of its figures are missing
     * @param shared whether other work was on the device, which only the drop-in allows
     */
    public record Row(
            Device device, List<Figure> figures, @Nullable String failure, boolean shared) {
        public Optional<Figure> figure(Measure measure) {
            return figures.stream()
                    .filter(figure -> figure.measure() == measure)
                    .findFirst();
        }

        public boolean failed() {
            return failure != null || figures.stream().anyMatch(Figure::failed);
        }
    }

    public record Pair(Device from, Device to, Figure figure) {}

    public boolean failed() {
        return pairsFailure != null
                || rows.stream().anyMatch(Row::failed)
                || pairs.stream().anyMatch(pair -> pair.figure.failed());
    }

    /** By how many percent a figure is below the median of the model's other cards, if that is 10 or more. */
    public OptionalInt slowBy(Row row, Figure figure) {
        Long rate = figure.rate();
        double[] others = rows.stream()
                .filter(other -> !other.equals(row) && !other.shared)
                .filter(other -> other.device.model().equals(row.device.model()))
                .flatMap(other -> other.figure(figure.measure()).map(Figure::rate).stream())
                .mapToDouble(Long::doubleValue)
                .sorted()
                .toArray();
        if (rate == null
                || others.length == 0
                || row.shared
                || row.device.model().isEmpty()) {
            return OptionalInt.empty();
        }
        double median = (others[(others.length - 1) / 2] + others[others.length / 2]) / 2;
        long thousandths = Math.round(1000 * (1 - rate / median));
        return thousandths >= SLOW_THOUSANDTHS ? OptionalInt.of((int) ((thousandths + 5) / 10)) : OptionalInt.empty();
    }
}

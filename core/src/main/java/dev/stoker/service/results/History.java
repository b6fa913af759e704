package dev.stoker.service.results;

import dev.stoker.model.Curve;
import dev.stoker.model.MetricPattern;
import dev.stoker.model.UsageException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** The curves of the rows' tasks, a point at a time: those that {@code --metric} names, or else all. */
public final class History {
    private final Results results;
    private final List<String> metrics;
    private boolean thinned;

    /** {@code metric} is the name of its column. */
    public record Point(Results.Row row, String metric, String step, String value) {}

    public History(Results results) {
        this.results = results;
        Query query = results.query();
        if (!query.groupBy().isEmpty()) {
            throw new UsageException("give --history or --group-by, not both");
        }
        metrics = query.metrics().isEmpty()
                ? results.columns().metricsOf(results.columns().metrics())
                : query.metrics().stream()
                        .map(metric -> MetricPattern.parse(metric).name())
                        .toList();
    }

    /** Visits the points of one row, and returns false as soon as the visitor does. */
    public boolean visit(Results.Row row, Predicate<Point> visitor) {
        for (Map.Entry<String, Curve> curve :
                results.metricsOf(row).curves(row.task(), metrics).entrySet()) {
            String column = results.columns().of(curve.getKey());
            thinned |= curve.getValue().reports() > curve.getValue().points().size();
            for (Curve.Point point : curve.getValue().points()) {
                if (!visitor.test(new Point(row, column, Curve.format(point.step()), Curve.format(point.value())))) {
                    return false;
                }
            }
        }
        return true;
    }

    /** What to know about the points that were visited. */
    public Optional<String> remark() {
        if (metrics.isEmpty()) {
            return Optional.of("no metrics are stored; --metric NAME looks in the logs");
        }
        return thinned
                ? Optional.of("long curves are thinned evenly to at most " + Curve.MOST_POINTS + " points")
                : Optional.empty();
    }
}

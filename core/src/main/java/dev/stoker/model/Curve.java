package dev.stoker.model;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;

/**
 * The values that one attempt reported for a metric, in order. A long curve is thinned evenly, and keeps its first and
 * last point.
 *
 * @param reports how many points there were before thinning
 */
public record Curve(List<Point> points, long reports) {
    public static final int MOST_POINTS = 512;

    /** {@code step} is the one that the task gave, or else counts the reports from 1. {@code value} may be NaN or infinite. */
    public record Point(double step, double value) {}

    /** Collects any number of points in bounded memory. */
    public static final class Builder {
        private final List<Point> kept = new ArrayList<>();
        private Point last = new Point(0, Double.NaN);
        private long stride = 1;
        private long reports;

        public long reports() {
            return reports;
        }

        public void add(Point point) {
            if (reports % stride == 0) {
                kept.add(point);
            }
            if (kept.size() == MOST_POINTS) {
                for (int i = 0; i < MOST_POINTS / 2; i++) {
                    kept.set(i, kept.get(2 * i));
                }
                kept.subList(MOST_POINTS / 2, MOST_POINTS).clear();
                stride *= 2;
            }
            last = point;
            reports++;
        }

        public Curve build() {
            List<Point> points = new ArrayList<>(kept);
            if (reports > 0 && (reports - 1) % stride != 0) {
                points.add(last);
            }
            return new Curve(List.copyOf(points), reports);
        }
    }

    public double last() {
        return points.getLast().value;
    }

    /** The shortest text that reads back as the value: {@code 3}, {@code 0.25}, {@code 1e-5}, {@code nan} or {@code -inf}. */
    public static String format(double value) {
        if (!Double.isFinite(value)) {
            return Double.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
        }
        BigDecimal exact = BigDecimal.valueOf(value).stripTrailingZeros();
        double size = Math.abs(value);
        return size >= 1e-4 && size < 1e15
                ? exact.toPlainString()
                : Double.toString(value).replace(".0E", "E").replace('E', 'e').replaceFirst("\\.0$", "");
    }
}

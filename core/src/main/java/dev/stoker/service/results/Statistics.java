package dev.stoker.service.results;

import dev.stoker.model.Curve;
import dev.stoker.model.MetricPattern;
import java.math.BigDecimal;
import java.math.MathContext;
import org.jspecify.annotations.Nullable;

/** The mean and standard deviation of some values. A NaN among them makes both NaN, so that a run that diverged shows. */
public final class Statistics {
    private static final MathContext SHOWN = new MathContext(15);

    // Exact sums, so that nearly equal values lose nothing to cancellation.
    private BigDecimal sum = BigDecimal.ZERO;
    private BigDecimal squares = BigDecimal.ZERO;
    private double nonFinite;
    private int count;

    /** Text that is no number is not counted. */
    void add(@Nullable String text) {
        Double value = text == null ? null : MetricPattern.value(text);
        if (value == null) {
            return;
        }
        count++;
        if (Double.isFinite(value)) {
            BigDecimal exact = BigDecimal.valueOf(value);
            sum = sum.add(exact);
            squares = squares.add(exact.multiply(exact));
        } else {
            nonFinite += value;
        }
    }

    public int count() {
        return count;
    }

    public @Nullable String mean() {
        return count == 0
                ? null
                : Curve.format(
                        nonFinite + sum.divide(BigDecimal.valueOf(count), SHOWN).doubleValue());
    }

    /** That of a sample, as pandas gives it, so unknown for one value. */
    public @Nullable String deviation() {
        if (count < 2) {
            return null;
        }
        BigDecimal variance = squares.multiply(BigDecimal.valueOf(count))
                .subtract(sum.multiply(sum))
                .divide(BigDecimal.valueOf(count * (count - 1L)), MathContext.DECIMAL128);
        return Curve.format(nonFinite == 0 ? variance.sqrt(SHOWN).doubleValue() : Double.NaN);
    }
}

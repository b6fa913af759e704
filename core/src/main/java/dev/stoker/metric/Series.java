package dev.stoker.metric;

import dev.stoker.model.Curve;
import dev.stoker.model.Goal.Halving;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One metric of one attempt, as it grows. */
final class Series {
    private final Curve.Builder curve = new Curve.Builder();
    private final Map<Long, Double> rungs = new TreeMap<>();
    private final @Nullable Halving halving;
    private boolean brokenDown;

    /** {@code halving} is the job's, if this is the metric of its goal. */
    Series(@Nullable Halving halving) {
        this.halving = halving;
    }

    void add(@Nullable Double step, double value) {
        long report = curve.reports() + 1;
        curve.add(new Curve.Point(step == null ? report : step, value));
        if (halving != null && !brokenDown) {
            brokenDown = halving.goal().isHopeless(value);
            if (brokenDown || halving.isRung(report)) {
                rungs.put(report, value);
            }
        }
    }

    long reports() {
        return curve.reports();
    }

    Curve curve() {
        return curve.build();
    }

    /** The values at the rungs, up to and with the first hopeless one, wherever that came. */
    Map<Long, Double> rungs() {
        return new TreeMap<>(rungs);
    }
}

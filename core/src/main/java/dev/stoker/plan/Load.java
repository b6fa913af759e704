package dev.stoker.plan;

import dev.stoker.model.Reading;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How hard some tasks keep a card at work, in percent.
 *
 * @param tasks how many had memory on it
 */
record Load(double tasks, double utilisation, @Nullable Double busySms) {
    private static final double FULL_UTILISATION_ALONE = 85;
    private static final double FULL_UTILISATION = 95;
    private static final double FULL_SMS_ALONE = 70;
    private static final double FULL_SMS = 90;

    /** Twice the tasks must bring this much more load for a further step to be worth trying. */
    private static final double LEAST_GAIN = 0.3;

    /** With hardly more tasks at work than before, a gain would be lost in the noise. */
    private static final double LEAST_GROWTH = 0.05;

    /** The driver gives whole percents. */
    private static final double ROUNDING = 0.5;

    /** The reading must have a utilisation. */
    static Load of(int tasks, Reading reading) {
        Long sms = reading.busySms();
        return new Load(tasks, Objects.requireNonNull(reading.utilisation()), sms == null ? null : sms.doubleValue());
    }

    /** The mean of this, which stands for {@code count} readings, and one more. */
    Load averagedWith(Load next, int count) {
        return new Load(
                (tasks * count + next.tasks) / (count + 1),
                (utilisation * count + next.utilisation) / (count + 1),
                busySms == null || next.busySms == null ? null : (busySms * count + next.busySms) / (count + 1));
    }

    /** Without MPS, kernels take turns, so one task whose kernels run all the time leaves nothing however small they are. */
    boolean fillsCardAlone(boolean mps) {
        return (busySms != null && busySms >= FULL_SMS_ALONE)
                || ((busySms == null || !mps) && utilisation >= FULL_UTILISATION_ALONE);
    }

    boolean fillsCard() {
        return busySms != null ? busySms >= FULL_SMS : utilisation >= FULL_UTILISATION;
    }

    boolean gainsOn(Load earlier) {
        double growth = tasks / earlier.tasks - 1;
        double factor = 1 + LEAST_GAIN * growth;
        if (growth < LEAST_GROWTH) {
            return true;
        }
        if (busySms != null && earlier.busySms != null) {
            return busySms + ROUNDING >= earlier.busySms * factor;
        }
        return utilisation + ROUNDING >= earlier.utilisation * factor;
    }

    /** How many such tasks it takes for their utilisations to add up to the whole card. */
    int tasksToFill() {
        return (int) Math.round(100 * tasks / Math.max(1, utilisation));
    }
}

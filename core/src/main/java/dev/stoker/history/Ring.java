package dev.stoker.history;

import dev.stoker.model.Units;
import java.util.stream.Stream;

/** One resolution of a GPU's history: a fixed row of slices, in which the newest overwrites the oldest. The sizes are stored. */
enum Ring {
    FINE(10 * Units.SECOND, 7 * Units.HOUR),
    MEDIUM(2 * Units.MINUTE, 8 * Units.DAY),
    COARSE(Units.HOUR, 400 * Units.DAY);

    final int step;
    final int slices;

    Ring(long step, long reach) {
        this.step = (int) step;
        slices = (int) (reach / step);
    }

    /** The finest that goes back so far. */
    static Ring reaching(long span) {
        return Stream.of(values())
                .filter(ring -> span <= ring.reach())
                .findFirst()
                .orElse(COARSE);
    }

    /** Less one slice, since the current one has overwritten it. */
    long reach() {
        return (slices - 1L) * step;
    }

    long startOf(long time) {
        return time - Math.floorMod(time, step);
    }

    /** The slices of all rings together. */
    static long allSlices() {
        return COARSE.offset() + COARSE.slices;
    }

    /** Slices from the start of the first ring to the start of this one. */
    long offset() {
        long before = 0;
        for (Ring ring : values()) {
            before += ring.compareTo(this) < 0 ? ring.slices : 0;
        }
        return before;
    }

    /** Slices from the start of this ring to the one that holds the time. */
    int place(long time) {
        return Math.floorMod(Math.floorDiv(time, step), slices);
    }
}

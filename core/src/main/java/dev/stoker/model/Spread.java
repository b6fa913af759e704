package dev.stoker.model;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Seeded sequences of points that cover a space evenly, however many are taken. Each point is computed from its
 * position alone. Stored jobs depend on them, so they must never change.
 */
final class Spread {
    static final int MOST_DIMENSIONS = 100;

    private static final double FINEST = 0x1p-48;

    private Spread() {}

    /** Only a job with {@code --random} pays for these. */
    private static final class Primes {
        static final int[] FIRST = IntStream.iterate(2, number -> number + 1)
                .filter(number -> IntStream.range(2, number).noneMatch(divisor -> number % divisor == 0))
                .limit(MOST_DIMENSIONS)
                .toArray();
    }

    /** One coordinate, from 0 to 1, of a Halton sequence in which each digit is scrambled by the digits before it. */
    static double fraction(long seed, int dimension, long position) {
        int base = Primes.FIRST[dimension];
        long state = next(seed, dimension);
        long rest = position;
        double fraction = 0;
        for (double weight = 1.0 / base; weight > FINEST; weight /= base) {
            long digit = rest % base;
            long factor = 1 + (state >>> 32) % (base - 1);
            fraction += weight * ((factor * digit + (state & 0xFFFFFFFFL)) % base);
            rest /= base;
            state = next(state, digit);
        }
        return fraction;
    }

    /**
     * A cell of a grid with these sizes, such that no cell comes twice. The grid is halved along each dimension in
     * turn, and the positions are dealt to the halves in proportion to their sizes.
     */
    static long[] cell(long seed, long[] sizes, long position) {
        long[] first = new long[sizes.length];
        long[] width = sizes.clone();
        long state = next(seed, 0);
        long rank = position;
        while (Arrays.stream(width).anyMatch(each -> each > 1)) {
            for (int i = 0; i < width.length; i++) {
                long lower = width[i] / 2;
                long dealt = rank * lower + Math.floorMod(state, width[i]);
                long lowerBefore = dealt / width[i];
                boolean isLower = (dealt + lower) / width[i] > lowerBefore;
                rank = isLower ? lowerBefore : rank - lowerBefore;
                first[i] += isLower ? 0 : lower;
                width[i] = isLower ? lower : width[i] - lower;
                state = next(state, isLower ? 0 : 1);
            }
        }
        return first;
    }

    private static long next(long state, long step) {
        return Shuffle.mix(Shuffle.mix(state) + (step + 1) * Shuffle.GOLDEN_RATIO);
    }
}

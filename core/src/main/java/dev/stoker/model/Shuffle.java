package dev.stoker.model;

/**
 * A seeded order of the numbers below {@code size} that is computed one position at a time: a Feistel network, applied
 * again until the result is in range. Stored jobs depend on it, so it must never change.
 */
public record Shuffle(long seed, long size) {
    private static final int ROUNDS = 8;
    static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    public long at(long position) {
        int halfBits = Math.max(2, (Long.SIZE - Long.numberOfLeadingZeros(size - 1) + 1) / 2);
        long mask = (1L << halfBits) - 1;
        long value = position;
        do {
            long left = value >>> halfBits;
            long right = value & mask;
            for (int round = 1; round <= ROUNDS; round++) {
                long mixed = left ^ (mix(mix(seed + round * GOLDEN_RATIO) ^ right) & mask);
                left = right;
                right = mixed;
            }
            value = (left << halfBits) | right;
        } while (Long.compareUnsigned(value, size) >= 0);
        return value;
    }

    static long mix(long input) {
        long value = (input ^ (input >>> 30)) * 0xBF58476D1CE4E5B9L;
        value = (value ^ (value >>> 27)) * 0x94D049BB133111EBL;
        return value ^ (value >>> 31);
    }
}

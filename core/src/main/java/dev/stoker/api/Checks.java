package dev.stoker.api;

import java.time.Duration;

/** Refuses nonsense where it is given. */
final class Checks {
    private static final Duration LONGEST = Duration.ofDays(36_500);

    private Checks() {}

    static void require(boolean condition, String message) {
        if (!condition) {
            throw new IllegalArgumentException(message);
        }
    }

    static int retries(int count) {
        require(count >= 0, "the number of retries cannot be " + count);
        return count;
    }

    /** Rounded up, so that only zero gives 0. */
    static long millis(Duration time, String what) {
        require(
                !time.isNegative() && time.compareTo(LONGEST) <= 0,
                what + " must be between 0 and 100 years, not " + time);
        return time.plusNanos(999_999).toMillis();
    }

    static long positiveMillis(Duration time, String what) {
        require(time.isPositive(), what + " must be above 0, not " + time);
        return millis(time, what);
    }

    static String text(String text, String what) {
        require(text.indexOf('\0') < 0, what + " cannot hold a NUL character");
        return text;
    }
}

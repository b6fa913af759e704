package dev.stoker.model;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the values of options, with errors that name the option. */
public final class Values {
    private static final Pattern NUMBER =
            Pattern.compile("[+-]?(\\d{1,40}\\.?\\d{0,40}|\\.\\d{1,40})([eE][+-]?\\d{1,4})?");

    private Values() {}

    /** The decimal number that a text is, if it is one. */
    public static @Nullable BigDecimal number(@Nullable String text) {
        return text != null && NUMBER.matcher(text).matches() ? new BigDecimal(text) : null;
    }

    public static long duration(String option, String text) {
        return named(option, () -> Units.parseDuration(text));
    }

    public static long positiveDuration(String option, String text) {
        long duration = duration(option, text);
        if (duration == 0) {
            throw new UsageException(option + " must be longer than 0");
        }
        return duration;
    }

    public static long size(String option, String text) {
        return named(option, () -> Units.parseSize(text));
    }

    public static int whole(String option, String text, int least, int most) {
        if (text.matches("[+-]?\\d{1,18}") && Long.parseLong(text) >= least && Long.parseLong(text) <= most) {
            return Integer.parseInt(text);
        }
        throw new UsageException(
                option + " takes a whole number from " + least + " to " + most + ", not " + Shell.quote(text));
    }

    public static int taskCount(String option, String text) {
        if (text.matches("\\d+") && new BigInteger(text).compareTo(BigInteger.valueOf(Limits.TASKS)) > 0) {
            throw Limits.tooManyTasks();
        }
        return whole(option, text, 1, Limits.TASKS);
    }

    public static int priority(String option, String text) {
        return whole(option, text, -Limits.PRIORITY, Limits.PRIORITY);
    }

    public static <T> T named(String option, Supplier<T> reader) {
        try {
            return reader.get();
        } catch (UsageException e) {
            throw new UsageException(option + ": " + e.getMessage(), e);
        }
    }
}

package dev.stoker.model;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations in milliseconds and sizes in bytes, as people write them. */
public final class Units {
    public static final long SECOND = 1000;
    public static final long MINUTE = 60 * SECOND;
    public static final long HOUR = 60 * MINUTE;
    public static final long DAY = 24 * HOUR;
    public static final long MIB = 1L << 20;
    public static final long GIB = 1L << 30;

    private static final long LONGEST = 36_500 * DAY;
    private static final String NUMBER = "(\\d{1,15}(?:\\.\\d{1,9})?|\\.\\d{1,9})";
    private static final Pattern DURATION_PART = Pattern.compile(NUMBER + " ?(ms|min|s|m|h|d|w) ?");
    private static final Pattern SIZE = Pattern.compile(NUMBER + " ?(?:([kmgt])(?:i?b?)|b)");

    private Units() {}

    /** Reads {@code 90s}, {@code 1.5h} or {@code 1h30m}. A bare number is seconds. */
    public static long parseDuration(String text) {
        String rest = text.strip().toLowerCase(Locale.ROOT);
        Matcher part = DURATION_PART.matcher(rest.matches(NUMBER) ? rest + "s" : rest);
        BigDecimal total = BigDecimal.ZERO;
        do {
            if (!part.lookingAt()) {
                throw new UsageException("'" + text + "' is not a duration; write it like 30s, 20m, 1h30m or 2d");
            }
            total = total.add(new BigDecimal(part.group(1)).multiply(BigDecimal.valueOf(millisIn(part.group(2)))));
            part.region(part.end(), part.regionEnd());
        } while (part.regionStart() < part.regionEnd());
        if (total.compareTo(BigDecimal.valueOf(LONGEST)) > 0) {
            throw new UsageException("'" + text + "' is longer than 100 years");
        }
        return total.setScale(0, RoundingMode.CEILING).longValueExact();
    }

    /** Reads {@code 512M} or {@code 1.5GiB}. Every unit is a power of 1024, and a bare number is refused. */
    public static long parseSize(String text) {
        Matcher size = SIZE.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (!size.matches()) {
            throw new UsageException("'" + text + "' is not a size; write it with a unit, like 512M or 12G");
        }
        int shift = size.group(2) == null ? 0 : 10 * ("kmgt".indexOf(size.group(2)) + 1);
        BigDecimal bytes = new BigDecimal(size.group(1)).multiply(BigDecimal.valueOf(1L << shift));
        if (bytes.signum() == 0 || bytes.compareTo(BigDecimal.valueOf(1L << 50)) > 0) {
            throw new UsageException("'" + text + "' is out of range; a size is above 0 and at most 1024T");
        }
        return bytes.setScale(0, RoundingMode.CEILING).longValueExact();
    }

    public static String duration(long millis) {
        long span = Math.max(0, millis);
        if (span < SECOND) {
            return span + "ms";
        }
        if (span < 10 * SECOND && span % SECOND >= 100) {
            return span / SECOND + "." + span % SECOND / 100 + "s";
        }
        if (span < MINUTE) {
            return span / SECOND + "s";
        }
        if (span < HOUR) {
            return twoUnits(span / MINUTE, "m", span % MINUTE / SECOND, "s");
        }
        return span < DAY
                ? twoUnits(span / HOUR, "h", span % HOUR / MINUTE, "m")
                : twoUnits(span / DAY, "d", span % DAY / HOUR, "h");
    }

    public static String size(long bytes) {
        if (bytes < GIB) {
            return bytes < MIB && bytes > 0 ? Math.ceilDiv(bytes, 1024) + "K" : bytes / MIB + "M";
        }
        long tenths = (bytes * 10 + GIB / 2) / GIB;
        return tenths / 10 + (tenths % 10 == 0 ? "" : "." + tenths % 10) + "G";
    }

    private static String twoUnits(long major, String majorUnit, long minor, String minorUnit) {
        return major + majorUnit + (minor == 0 ? "" : (minor < 10 ? "0" : "") + minor + minorUnit);
    }

    private static long millisIn(String unit) {
        return switch (unit) {
            case "ms" -> 1;
            case "s" -> SECOND;
            case "m", "min" -> MINUTE;
            case "h" -> HOUR;
            case "d" -> DAY;
            default -> 7 * DAY;
        };
    }
}

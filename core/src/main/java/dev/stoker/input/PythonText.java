package dev.stoker.input;

import dev.stoker.json.Json;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Writes a JSON value as Python's {@code str} writes what {@code json.load} makes of it. */
public final class PythonText {
    private static final String INFINITY = "1.00e+09999";

    /** JSON has no NaN, so a spelling of zero that nobody uses stands for it. */
    private static final String NAN = "-0.0E-999";

    private static final Pattern STRING_OR_CONSTANT =
            Pattern.compile("\"(?:[^\"\\\\]++|\\\\.)*+\"|\\bInfinity\\b|\\bNaN\\b");

    private PythonText() {}

    /** Turns the {@code Infinity} and {@code NaN} of Python's JSON into numbers that {@link #str} writes back. */
    static String standardJson(String text) {
        return STRING_OR_CONSTANT.matcher(text).replaceAll(token -> switch (token.group()) {
            case "Infinity" -> INFINITY;
            case "NaN" -> NAN;
            default -> "$0";
        });
    }

    /** Undoes {@link #standardJson}. */
    static String withConstants(String json) {
        return json.replace(INFINITY, "Infinity").replace(NAN, "NaN");
    }

    public static String str(@Nullable Object value) {
        return value instanceof String text ? text : repr(value);
    }

    private static String repr(@Nullable Object value) {
        return switch (value) {
            case null -> "None";
            case Boolean flag -> flag ? "True" : "False";
            case String text -> quoted(text, false);
            case Json.Numeral number -> number(number.text());
            case List<?> elements ->
                elements.stream().map(PythonText::repr).collect(Collectors.joining(", ", "[", "]"));
            case Json object ->
                object.keys().stream()
                        .map(key -> quoted(key, false) + ": " + repr(object.get(key)))
                        .collect(Collectors.joining(", ", "{", "}"));
            default -> throw new IllegalArgumentException("not a JSON value: " + value.getClass());
        };
    }

    private static String number(String text) {
        if (text.equals(NAN)) {
            return "nan";
        }
        if (text.matches("-?\\d+")) {
            return new BigInteger(text).toString();
        }
        double value = Double.parseDouble(text);
        String sign = text.startsWith("-") ? "-" : "";
        if (Double.isInfinite(value) || value == 0) {
            return sign + (value == 0 ? "0.0" : "inf");
        }
        BigDecimal shortest = BigDecimal.valueOf(Math.abs(value)).stripTrailingZeros();
        int exponent = shortest.precision() - shortest.scale() - 1;
        if (exponent >= -4 && exponent < 16) {
            return sign + shortest.toPlainString() + (shortest.scale() <= 0 ? ".0" : "");
        }
        return sign
                + shortest.movePointLeft(exponent).stripTrailingZeros().toPlainString()
                + (exponent < 0 ? "e-" : "e+")
                + (Math.abs(exponent) < 10 ? "0" : "")
                + Math.abs(exponent);
    }

    /** As Python's {@code repr} writes text, or its {@code ascii}. */
    static String quoted(String text, boolean ascii) {
        char quote = text.contains("'") && !text.contains("\"") ? '"' : '\'';
        StringBuilder out = new StringBuilder().append(quote);
        text.codePoints().forEach(point -> {
            int named = "\n\r\t".indexOf(point);
            if (point == quote || point == '\\') {
                out.append('\\').append((char) point);
            } else if (named >= 0) {
                out.append('\\').append("nrt".charAt(named));
            } else if (isPrintable(point) && !(ascii && point > 0x7F)) {
                out.appendCodePoint(point);
            } else {
                int digits = point < 0x100 ? 2 : point < 0x10000 ? 4 : 8;
                out.append('\\')
                        .append("xuU".charAt(digits / 4))
                        .append(HexFormat.of().toHexDigits(point, digits));
            }
        });
        return out.append(quote).toString();
    }

    private static boolean isPrintable(int point) {
        return switch (Character.getType(point)) {
            case Character.CONTROL,
                    Character.FORMAT,
                    Character.SURROGATE,
                    Character.PRIVATE_USE,
                    Character.UNASSIGNED,
                    Character.LINE_SEPARATOR,
                    Character.PARAGRAPH_SEPARATOR,
                    Character.SPACE_SEPARATOR -> point == ' ';
            default -> true;
        };
    }
}

package dev.stoker.input;

import dev.stoker.model.UsageException;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Python's {@code str.format_map}, for values that are text. */
public final class PythonFormat {
    private static final Pattern TOKEN = Pattern.compile("\\{\\{|}}|\\{((?:[^{}]|\\{[^{}]*+})*+)}|[{}]");
    private static final Pattern FIELD = Pattern.compile("(?s)([^\\[!:]*)(?:\\[(\\d{1,6})])?(?:!([sra]))?(?::(.*))?");
    private static final Pattern LAYOUT = Pattern.compile("(?s)(?:(.)?([<>^]))?(0)?(\\d{1,5})?(?:\\.(\\d{1,6}))?s?");

    private PythonFormat() {}

    public static String fill(String pattern, Map<String, String> values) {
        return TOKEN.matcher(pattern)
                .replaceAll(token ->
                        Matcher.quoteReplacement(isEscape(token) ? token.group().substring(1) : value(token, values)));
    }

    /**
     * Writes a template with plain braces and {@code {name}} for each field. One that Python would refuse has plain
     * braces already, and stays as it is.
     */
    public static String withPlainBraces(String template, Set<String> names) {
        boolean valid =
                TOKEN.matcher(template).results().allMatch(token -> isEscape(token) || names.contains(name(token)));
        return valid
                ? TOKEN.matcher(template)
                        .replaceAll(token -> isEscape(token) ? token.group().substring(1) : "{" + name(token) + "}")
                : template;
    }

    private static boolean isEscape(MatchResult token) {
        return token.group().equals("{{") || token.group().equals("}}");
    }

    private static String name(MatchResult token) {
        return Objects.requireNonNullElse(token.group(1), "").split("[!:]", 2)[0];
    }

    private static String value(MatchResult token, Map<String, String> values) {
        String inside = token.group(1);
        String whole = inside == null ? null : values.get(inside);
        if (whole != null) {
            return whole;
        }
        Matcher field = FIELD.matcher(Objects.requireNonNullElse(inside, ""));
        String value = inside != null && field.matches() ? values.get(field.group(1)) : null;
        if (value == null) {
            throw fault(token, "which no -p declares; declare it, or write {{ and }} for plain braces");
        }
        if (field.group(2) != null) {
            int index = Integer.parseInt(field.group(2));
            if (index >= length(value)) {
                throw fault(token, "and the value " + Notes.excerpt(value) + " is too short for it");
            }
            value = Character.toString(value.codePointAt(value.offsetByCodePoints(0, index)));
        }
        if (field.group(3) != null && !field.group(3).equals("s")) {
            value = PythonText.quoted(value, field.group(3).equals("a"));
        }
        Matcher layout = LAYOUT.matcher(fill(Objects.requireNonNullElse(field.group(4), ""), values));
        if (!layout.matches()) {
            throw fault(token, "but values are text, which takes only a fill, an alignment, a width and a length");
        }
        return laidOut(value, layout);
    }

    private static String laidOut(String value, MatchResult layout) {
        int kept = layout.group(5) == null ? length(value) : Math.min(length(value), Integer.parseInt(layout.group(5)));
        int padding = layout.group(4) == null ? 0 : Math.max(0, Integer.parseInt(layout.group(4)) - kept);
        String fill = Objects.requireNonNullElse(layout.group(1), layout.group(3) == null ? " " : "0");
        int before = switch (Objects.requireNonNullElse(layout.group(2), "<")) {
            case ">" -> padding;
            case "^" -> padding / 2;
            default -> 0;
        };
        return fill.repeat(before)
                + value.substring(0, value.offsetByCodePoints(0, kept))
                + fill.repeat(padding - before);
    }

    private static int length(String text) {
        return text.codePointCount(0, text.length());
    }

    private static UsageException fault(MatchResult token, String problem) {
        return new UsageException("the pattern has " + token.group() + ", " + problem);
    }
}

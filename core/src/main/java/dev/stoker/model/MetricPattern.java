package dev.stoker.model;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/**
 * How to find a metric in a line of output: the first group of a match, or the whole match without a group.
 *
 * @param bare whether only the name was given, which is then in every line that matches
 */
public record MetricPattern(String name, Pattern pattern, boolean bare) {
    /** For one task, declared or not. */
    public static final int MOST_METRICS = 32;

    public static final int LONGEST_NAME = 100;

    /** A group that takes a whole value, also {@code 1e-05}, {@code -0.3} and {@code nan}. */
    public static final String WHOLE_VALUE = "([\\w.+-]+)";

    private static final String VALUE =
            "[+-]?(?:(?:[1-9]\\d{0,2}(?:,\\d{3})++(?!\\d)|\\d++(?!,\\d))(?:\\.\\d++)?+|\\.\\d++)(?:[eE][+-]?\\d++)?+|[+-]?(?i:nan|inf(?:inity)?)\\b";

    /** How PyTorch, TensorFlow, JAX and NumPy print one number. */
    private static final String WRAPPER =
            "(?:tensor|tf\\.Tensor|[aA]rray|np\\.float\\d++)\\((?:\\[(?=[^\\s,\\]]++\\]))?";

    /** What an expression like {@code (\S+)} takes along. */
    private static final Pattern PUNCTUATED = Pattern.compile("[\\s\"']*+(" + VALUE + ")[\\s\"'.,;%|)\\]}]*+");

    private static final Pattern NUMBER = Pattern.compile(
            "((?<![\\w-])-)?([1-9]\\d{0,2}(,\\d{3})++(?![\\d,])|\\d++|(?<!\\.)(?=\\.\\d))(\\.\\d++)?([eE][+-]?\\d++)?");

    /** Reads the value of {@code --metric}. */
    public static MetricPattern parse(String declaration) {
        int equals = declaration.indexOf('=');
        String name = equals < 0 ? declaration : declaration.substring(0, equals);
        if (name.isBlank() || equals == declaration.length() - 1 || (equals < 0 && name.contains("\\"))) {
            throw new UsageException("--metric '" + Text.printable(declaration)
                    + "' is malformed; write NAME, or NAME=REGEX like 'acc=val_acc: " + WHOLE_VALUE + "'");
        }
        try {
            return equals < 0
                    ? named(name)
                    : new MetricPattern(name, Pattern.compile(declaration.substring(equals + 1)), false);
        } catch (PatternSyntaxException e) {
            throw new UsageException(
                    "--metric '" + Text.printable(declaration) + "' has a bad expression: " + e.getDescription(), e);
        }
    }

    /** Those that a job looks for in its logs. The metric of its goal needs no {@code --metric}. */
    public static List<MetricPattern> of(Policy policy) {
        Map<String, MetricPattern> all = new LinkedHashMap<>();
        for (String declaration : policy.get(JobSettings.METRIC)) {
            MetricPattern metric = parse(declaration);
            if (all.put(metric.name, metric) != null) {
                throw new UsageException("--metric " + Text.printable(metric.name) + " is given twice; keep one");
            }
        }
        Goal.of(policy).ifPresent(goal -> all.computeIfAbsent(goal.metric(), MetricPattern::named));
        return List.copyOf(all.values());
    }

    /** The number that a text is, apart from punctuation around it. */
    public static @Nullable Double value(String text) {
        Matcher found = PUNCTUATED.matcher(text);
        if (!found.matches()) {
            return null;
        }
        String number = found.group(1).replace(",", "").toLowerCase(Locale.ROOT);
        if (number.contains("inf")) {
            return number.startsWith("-") ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
        }
        return number.contains("nan") ? Double.NaN : Double.parseDouble(number);
    }

    public static int group(MatchResult match) {
        return match.groupCount() > 0 ? 1 : 0;
    }

    /** The number in the line, if the match took only a part of it. A tail that is matched outside the group was left out on purpose. */
    public static @Nullable String wholeNumber(String line, MatchResult match) {
        int start = match.start(group(match));
        int end = match.end(group(match));
        Matcher number = NUMBER.matcher(line);
        while (number.find() && number.start() < end) {
            if (number.end() >= end && (number.start() < start || number.end() > match.end())) {
                return number.group();
            }
        }
        return null;
    }

    /** Not the end of a longer name, as {@code loss} is of {@code val_loss}, {@code val/loss} and {@code --loss}. */
    private static MetricPattern named(String name) {
        return new MetricPattern(
                name,
                Pattern.compile("(?<![\\w/-])(?<!\\w\\.)" + Pattern.quote(name) + "[\"']?\\s*+[:=]\\s*+(?:[\"']|"
                        + WRAPPER + ")?(" + VALUE + ")"),
                true);
    }
}

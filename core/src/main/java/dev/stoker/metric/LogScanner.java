package dev.stoker.metric;

import dev.stoker.model.MetricPattern;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds one metric in a log. A progress bar draws the same value again and again, which makes one point. */
final class LogScanner {
    private static final int LONGEST_EXCERPT = 40;

    /** The elapsed time of a tqdm bar, as in {@code 3/10 [00:04<00:09, 1.2it/s, loss=0.3]}. */
    private static final Pattern BAR = Pattern.compile("\\[(\\d++:)?\\d\\d:\\d\\d(<|, +[\\d.?]++\\w*+/)");

    private final MetricPattern metric;
    private final Series series;
    private final Problems problems;
    private List<Double> inLine = List.of();
    private List<Double> inBar = List.of();
    private final MatchBudget budget = new MatchBudget();
    private boolean inDoubt;

    LogScanner(MetricPattern metric, Series series, Problems problems) {
        this.metric = metric;
        this.series = series;
        this.problems = problems;
    }

    String name() {
        return metric.name();
    }

    Series series() {
        return series;
    }

    /** Whether it has given up on a line since its last value, which therefore may not be the task's last. */
    boolean isInDoubt() {
        return inDoubt;
    }

    void take(String text, boolean endsLine) {
        List<Double> values = text.isEmpty() || (metric.bare() && !text.contains(name())) ? List.of() : values(text);
        if (!values.isEmpty()) {
            inDoubt = false;
            // Nested bars move between lines, so a bar's value is remembered beyond its line.
            boolean bar = BAR.matcher(text).find();
            if (!values.equals(bar ? inBar : inLine)) {
                values.forEach(value -> series.add(null, value));
            }
            inBar = bar ? values : inBar;
            inLine = bar ? inLine : values;
        }
        inLine = endsLine ? List.of() : inLine;
    }

    private List<Double> values(String text) {
        List<Double> values = new ArrayList<>();
        try {
            Matcher match = budget.matcher(metric.pattern(), text);
            while (match.find()) {
                String found = match.group(MetricPattern.group(match));
                Double value = found == null ? null : MetricPattern.value(found);
                if (value != null) {
                    values.add(value);
                    checkWhole(text, match, found);
                } else if (found != null) {
                    problems.add(
                            "text " + name(),
                            "printed '" + excerpt(found) + "' as " + name() + ", which is not a number");
                }
            }
            return values;
        } catch (MatchBudget.TooSlow | StackOverflowError e) {
            inDoubt = true;
            problems.add(
                    "slow " + name(),
                    "printed a line that was not searched, because the expression of --metric " + name() + " "
                            + (e instanceof MatchBudget.TooSlow
                                    ? "is too slow; avoid a leading .* and nested repetition"
                                    : "nests too deeply; write [ab]* for (a|b)*"));
            return List.of();
        }
    }

    private void checkWhole(String text, MatchResult match, String found) {
        // The check reads the line from its start, which many matches in one long line cannot afford.
        String whole = metric.bare() || match.start() > 1000 ? null : MetricPattern.wholeNumber(text, match);
        if (whole != null) {
            problems.add(
                    "cut " + name(),
                    "printed " + excerpt(whole) + ", of which --metric " + name() + " took only " + excerpt(found)
                            + "; " + MetricPattern.WHOLE_VALUE + " takes values like 1e-05, -0.3 and nan");
        }
    }

    private static String excerpt(String text) {
        return text.length() > LONGEST_EXCERPT ? text.substring(0, LONGEST_EXCERPT) + "…" : text;
    }
}

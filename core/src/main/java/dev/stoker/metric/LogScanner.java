package dev.stoker.metric;

import dev.stoker.model.MetricPattern;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds one metric in a log. */
final class LogScanner {
    private static final int LONGEST_EXCERPT = 40;

    /** A word that makes another metric of a name, as in {@code train loss} and {@code [val] loss}. */
    private static final Pattern QUALIFIER =
            Pattern.compile("(?i)\\b(train(?:ing)?|val(?:id(?:ation)?)?|eval(?:uation)?|test|best)[\\s:|\\])]{1,3}$");

    private static final int LONGEST_QUALIFIER = 16;

    private final MetricPattern metric;
    private final Series series;
    private final Problems problems;
    private final Redraws redraws = new Redraws();
    private final MatchBudget budget = new MatchBudget();
    private boolean inDoubt;
    private @Nullable String firstQualifier;

    private record Found(int position, double value) {}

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
        List<Found> found = text.isEmpty() || (metric.bare() && !text.contains(name())) ? List.of() : values(text);
        if (!found.isEmpty()) {
            inDoubt = false;
            int bar = Redraws.barLength(text);
            List<Double> drawn = new ArrayList<>();
            List<Double> printed = new ArrayList<>();
            found.forEach(each -> (each.position < bar ? drawn : printed).add(each.value));
            if (redraws.drawsNew(drawn)) {
                drawn.forEach(value -> series.add(null, value));
            }
            if (redraws.printsNew(printed)) {
                printed.forEach(value -> series.add(null, value));
            }
        }
        redraws.pass(text, endsLine);
    }

    private List<Found> values(String text) {
        List<Found> values = new ArrayList<>();
        try {
            Matcher match = budget.matcher(metric.pattern(), text);
            while (match.find()) {
                String found = match.group(MetricPattern.group(match));
                Double value = found == null ? null : MetricPattern.value(found);
                if (value != null) {
                    values.add(new Found(match.start(MetricPattern.group(match)), value));
                    if (metric.bare()) {
                        checkQualifier(text, match.start());
                    } else {
                        checkWhole(text, match, found);
                    }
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

    private void checkQualifier(String text, int nameStart) {
        Matcher word = QUALIFIER.matcher(text).region(Math.max(0, nameStart - LONGEST_QUALIFIER), nameStart);
        String qualifier = word.find() ? word.group() : "";
        if (firstQualifier == null) {
            firstQualifier = qualifier;
        } else if (!qualifier.regionMatches(true, 0, firstQualifier, 0, 3) && !qualifier.equals(firstQualifier)) {
            problems.add(
                    "mixed " + name(),
                    "printed both '" + firstQualifier + name() + "' and '" + qualifier + name()
                            + "', which are mixed in one curve; give --metric the longer name, or an expression");
        }
    }

    private void checkWhole(String text, MatchResult match, String found) {
        // The check reads the line from its start, which many matches in one long line cannot afford.
        String whole = match.start() > 1000 ? null : MetricPattern.wholeNumber(text, match);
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

package dev.stoker.service.results;

import dev.stoker.metric.MatchBudget;
import dev.stoker.model.MetricPattern;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.model.Values;
import dev.stoker.process.LogFile;
import java.io.IOException;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/**
 * A value that tasks print: the first group of the last match in a log, or the whole match without a group.
 *
 * @param label the part of the expression before that group, if it has words to know the value's lines by
 */
public record Metric(String name, Pattern pattern, @Nullable Pattern label) {
    /** A group that takes a whole value, also {@code 1e-05}, {@code -0.3} and {@code nan}. */
    static final String WHOLE_VALUE = MetricPattern.WHOLE_VALUE;

    private static final int BLOCK = 1 << 18;
    private static final int LONGEST_EXCERPT = 60;

    /** Some seconds of matching. Without a bound, one expression could keep a thread of the web server for ever. */
    private static final long CREDIT = 300_000_000;

    private static final Pattern COLOURS = Pattern.compile("\\e\\[[0-9;]*m");
    private static final Pattern BEFORE_GROUP =
            Pattern.compile("((?:\\\\.|\\[(?:\\\\.|[^]\\\\])*+]|\\(\\?(?!<\\w)|[^(\\\\])*+)\\(");

    /**
     * What a log holds.
     *
     * @param wholeNumber the number in the log, if {@code value} is only a part of it
     * @param laterText what follows the match with the same label, if the expression no longer takes it
     */
    record Found(
            String value,
            @Nullable String wholeNumber,
            @Nullable String laterText) {}

    /** Reads the value of {@code --metric}. */
    public static Metric parse(String declaration) {
        MetricPattern metric = MetricPattern.parse(declaration);
        return new Metric(
                metric.name(),
                metric.pattern(),
                metric.bare() ? null : labelOf(metric.pattern().pattern()));
    }

    @Nullable
    Found find(LogFile log) {
        return find(log, new MatchBudget(CREDIT));
    }

    /** Reads from the end of the log, a block of whole lines at a time. */
    @Nullable
    Found find(LogFile log, MatchBudget budget) {
        try (LogFile.Reader file = log.open()) {
            String later = null;
            long end = file.size();
            while (end > 0) {
                long start = Math.max(0, end - BLOCK);
                byte[] block = file.read(start, end);
                int partial = start == 0 ? 0 : firstLineEnd(block);
                String text = Text.decode(block, partial, block.length - partial);
                for (String line :
                        COLOURS.matcher(text).replaceAll("").lines().toList().reversed()) {
                    MatchResult match = lastMatch(budget.matcher(pattern, line));
                    later = later != null ? later : labelled(line, match == null ? 0 : match.end(), budget);
                    if (match != null) {
                        return new Found(match.group(MetricPattern.group(match)), wholeNumber(line, match), later);
                    }
                }
                end = start + partial;
            }
            return null;
        } catch (IOException e) {
            return null;
        } catch (MatchBudget.TooSlow e) {
            throw new UsageException(
                    "--metric " + name + " is too slow for a line of " + log.path()
                            + "; avoid a leading .* and nested repetition",
                    e);
        } catch (StackOverflowError e) {
            throw new UsageException(
                    "--metric " + name + " nests too deeply on a long line of " + log.path()
                            + "; write [ab]* for (a|b)*",
                    e);
        }
    }

    private static @Nullable Pattern labelOf(String expression) {
        Matcher before = BEFORE_GROUP.matcher(expression);
        if (!before.lookingAt()
                || before.group(1)
                        .replaceAll("\\\\.|\\[.*?]|\\(\\?\\w+", "")
                        .chars()
                        .noneMatch(Character::isLetter)) {
            return null;
        }
        try {
            return Pattern.compile(before.group(1));
        } catch (PatternSyntaxException e) {
            // The group is inside another bracket.
            return null;
        }
    }

    private static @Nullable MatchResult lastMatch(Matcher match) {
        MatchResult last = null;
        while (match.find()) {
            last = match.toMatchResult();
        }
        return last == null || last.start(MetricPattern.group(last)) < 0 ? null : last;
    }

    private @Nullable String labelled(String line, int from, MatchBudget budget) {
        Matcher start = label == null ? null : budget.matcher(label, line);
        return start != null && start.find(from) && start.end() > start.start()
                ? line.substring(start.start(), Math.min(line.length(), start.start() + LONGEST_EXCERPT))
                : null;
    }

    private static @Nullable String wholeNumber(String line, MatchResult match) {
        return Values.number(match.group(MetricPattern.group(match))) == null
                ? null
                : MetricPattern.wholeNumber(line, match);
    }

    /** 0 if no line ends in the first half, so that reading always moves on. */
    private static int firstLineEnd(byte[] block) {
        for (int i = 0; i < block.length / 2; i++) {
            if (block[i] == '\n' || block[i] == '\r') {
                return i;
            }
        }
        return 0;
    }
}

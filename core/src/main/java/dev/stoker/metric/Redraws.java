package dev.stoker.metric;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Tells one metric's new values from those that a progress bar draws again and again. */
final class Redraws {
    /** The elapsed time of a tqdm bar, as in {@code 3/10 [00:04<00:09, 1.2it/s, loss=0.3]}. */
    private static final Pattern BAR = Pattern.compile("\\[(\\d++:)?\\d\\d:\\d\\d(<|, +[\\d.?]++\\w*+/)");

    /** The bar that Lightning shows while it validates. */
    private static final String VALIDATION = "Validation DataLoader";

    private List<Double> inLine = List.of();

    /** Nested bars move between lines, so a bar's values are remembered beyond its line. */
    private List<Double> inBar = List.of();

    private Validation validation = Validation.NONE;

    /** Such a metric, like a training loss, is not renewed by a validation. */
    private boolean changesInTraining;

    private enum Validation {
        NONE,
        SHOWN,
        JUST_ENDED
    }

    /** How much of the text is a bar. What a task prints while a bar is shown follows that in the same line. */
    static int barLength(String text) {
        Matcher bar = BAR.matcher(text);
        if (!bar.find()) {
            return 0;
        }
        int depth = 0;
        for (int i = bar.start(); i < text.length(); i++) {
            depth += text.charAt(i) == '[' ? 1 : text.charAt(i) == ']' ? -1 : 0;
            if (depth == 0) {
                // A format of the user's own may have the postfix, which starts with a comma, after the bracket.
                return text.substring(i + 1).stripLeading().startsWith(",") ? text.length() : i + 1;
            }
        }
        return text.length();
    }

    /** Whether these values of a bar are new. */
    boolean drawsNew(List<Double> values) {
        // Training may stall at one value, and each validation still counts.
        boolean isRenewed = validation == Validation.JUST_ENDED && !changesInTraining;
        if (values.isEmpty() || (values.equals(inBar) && !isRenewed)) {
            return false;
        }
        inBar = values;
        changesInTraining |= validation == Validation.NONE;
        validation = Validation.NONE;
        return true;
    }

    /** Whether these values outside a bar are new. */
    boolean printsNew(List<Double> values) {
        boolean isNew = !values.isEmpty() && !values.equals(inLine);
        inLine = isNew ? values : inLine;
        return isNew;
    }

    /** Call it for every piece of the log, after its values. */
    void pass(String text, boolean endsLine) {
        if (text.startsWith(VALIDATION)) {
            validation = Validation.SHOWN;
        } else if (validation == Validation.SHOWN
                && !text.isEmpty()
                && text.isBlank()) { // The bar is wiped with spaces.
            validation = Validation.JUST_ENDED;
        } else if (validation == Validation.JUST_ENDED && !text.isBlank()) {
            validation = Validation.NONE;
        }
        inLine = endsLine ? List.of() : inLine;
    }
}

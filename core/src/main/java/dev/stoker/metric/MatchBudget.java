package dev.stoker.metric;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Bounds the work of a user's expression: it may look at so many characters at once, and so many more for each that it is given. */
public final class MatchBudget {
    private static final long USUAL_CREDIT = 30_000_000;
    private static final long CREDIT_PER_CHARACTER = 2000;

    private final long mostCredit;
    private long credit;

    /** A match has used the budget up. */
    public static final class TooSlow extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    public MatchBudget() {
        this(USUAL_CREDIT);
    }

    public MatchBudget(long mostCredit) {
        this.mostCredit = mostCredit;
        credit = mostCredit;
    }

    public Matcher matcher(Pattern pattern, String text) {
        credit = Math.min(mostCredit, credit + CREDIT_PER_CHARACTER * text.length());
        return pattern.matcher(new Metered(text));
    }

    /** A running match cannot be interrupted, other than by the text that it reads. */
    private final class Metered implements CharSequence {
        private final String text;

        Metered(String text) {
            this.text = text;
        }

        @Override
        public char charAt(int index) {
            if (--credit < 0) {
                throw new TooSlow();
            }
            return text.charAt(index);
        }

        @Override
        public int length() {
            return text.length();
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            return text.substring(start, end);
        }

        @Override
        public String toString() {
            return text;
        }
    }
}

package dev.stoker.cli.dropin;

import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Stack;
import java.util.regex.Pattern;
import picocli.CommandLine;

/** The conventions of Python's argparse, with which all the originals read their command lines. */
public final class Argparse {
    /** A negative number is a value, and so is a word with a space. */
    private static final Pattern OPTION = Pattern.compile("--|--?[A-Za-z][\\w-]*(=\\S*)?");

    private static final Pattern INTEGER = Pattern.compile("[+-]?\\d+(_\\d+)*");
    private static final Pattern FLOAT = Pattern.compile("[+-]?(\\d+\\.?\\d*|\\.\\d+)([eE][+-]?\\d{1,2})?");

    private Argparse() {}

    /** An option may be cut short, and an operand may start with a dash if it has a space. */
    public static void configure(CommandLine line, List<String> words) {
        line.setAbbreviatedOptionsAllowed(true)
                .setUnmatchedOptionsArePositionalParams(words.stream().anyMatch(word -> word.matches("(?s)-.* .*")));
    }

    /** Takes the words up to the next option, as {@code nargs="+"} does. */
    static List<String> values(Stack<String> words) {
        List<String> taken = new ArrayList<>();
        while (!words.isEmpty() && !OPTION.matcher(words.peek()).matches()) {
            taken.add(words.pop());
        }
        return taken;
    }

    static BigInteger integer(String option, String text) {
        if (!INTEGER.matcher(text.strip()).matches()) {
            throw new UsageException(option + " takes a whole number, not " + Shell.quote(text));
        }
        return new BigInteger(text.strip().replace("_", ""));
    }

    /** Python's other spellings of a number, such as {@code 1_000} and {@code 5e-1}, in plain digits. Other text stays. */
    static String plain(String text) {
        String number = text.strip().replaceAll("(?<=\\d)_(?=\\d)", "");
        return FLOAT.matcher(number).matches() ? new BigDecimal(number).toPlainString() : text;
    }
}

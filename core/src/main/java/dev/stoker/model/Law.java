package dev.stoker.model;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What one parameter of {@code --random} is drawn from. Stored jobs depend on its values, so they must never change. */
public sealed interface Law {
    String name();

    /** The value that this fraction of all values lies below. */
    String at(double fraction);

    /** {@code int} and {@code choice}. */
    record Discrete(Axis values) implements Law {
        /** More would overflow in {@link Spread#cell}. */
        private static final long MOST_VALUES = 200_000_000_000L;

        public Discrete {
            if (values.size() < 1 || values.size() > MOST_VALUES) {
                throw new UsageException("a law has from 1 to 200 billion values");
            }
        }

        @Override
        public String name() {
            return values.name();
        }

        @Override
        public String at(double fraction) {
            return values.value(Math.min(values.size() - 1, (long) (fraction * values.size())));
        }
    }

    /** {@code uniform} and {@code loguniform}. Values are rounded to about a millionth of the range, to stay readable. */
    record Continuous(String name, BigDecimal low, BigDecimal high, boolean logarithmic) implements Law {
        private static final int DIGITS = 6;
        private static final int LARGEST_EXPONENT = 100;
        private static final int LONGEST_PLAIN = 20;

        public Continuous {
            if (Math.abs(exponent(low)) > LARGEST_EXPONENT || Math.abs(exponent(high)) > LARGEST_EXPONENT) {
                throw new UsageException("a bound is 0, or between 1e-100 and 1e100 in size");
            }
            if (low.doubleValue() >= high.doubleValue()) {
                throw new UsageException("the first bound must be below the second");
            }
            if (logarithmic && low.signum() <= 0) {
                throw new UsageException(
                        "the bounds of loguniform are the values themselves, above 0, as in loguniform(1e-5,1e-1)");
            }
            low = low.stripTrailingZeros();
            high = high.stripTrailingZeros();
        }

        @Override
        public String at(double fraction) {
            BigDecimal range = high.subtract(low);
            BigDecimal value;
            if (logarithmic) {
                double exact = low.doubleValue() * StrictMath.pow(high.doubleValue() / low.doubleValue(), fraction);
                int digits = DIGITS + (int) Math.max(0, exponent(low) - exponent(range));
                value = new BigDecimal(exact, new MathContext(digits, RoundingMode.HALF_EVEN));
            } else {
                value = low.add(range.multiply(new BigDecimal(fraction)))
                        .setScale((int) (DIGITS - exponent(range)), RoundingMode.HALF_EVEN);
            }
            value = value.max(low).min(high);
            // YAML reads 1e-05 as text, and argparse reads -1e-05 as a flag.
            return Math.abs(exponent(value)) <= LONGEST_PLAIN ? value.toPlainString() : value.toString();
        }

        private static long exponent(BigDecimal number) {
            return number.signum() == 0 ? 0 : number.precision() - 1L - number.scale();
        }
    }

    /** Reads a value of {@code --random}. */
    static Law parse(String declaration) {
        try {
            Matcher parts =
                    Pattern.compile("(?s)([^=]*)=\\s*(\\w+)\\s*\\((.*)\\)\\s*").matcher(declaration);
            if (!parts.matches()) {
                throw new UsageException("write NAME=uniform(A,B), loguniform(A,B), int(A,B) or choice(A,B,C)");
            }
            return of(Axis.checkName(parts.group(1).strip()), parts.group(2), parts.group(3));
        } catch (UsageException e) {
            throw new UsageException("--random " + Shell.quote(declaration) + " is malformed: " + e.getMessage(), e);
        }
    }

    private static Law of(String name, String kind, String arguments) {
        return switch (kind.toLowerCase(Locale.ROOT)) {
            case "uniform" -> new Continuous(name, bound(arguments, 0), bound(arguments, 1), false);
            case "loguniform" -> new Continuous(name, bound(arguments, 0), bound(arguments, 1), true);
            case "int" -> wholeNumbers(name, bound(arguments, 0), bound(arguments, 1));
            case "choice" -> choice(name, arguments);
            default ->
                throw new UsageException(
                        "there is no law " + kind + "; choose from uniform, loguniform, int and choice");
        };
    }

    private static Law wholeNumbers(String name, BigDecimal low, BigDecimal high) {
        if (low.compareTo(high) > 0) {
            throw new UsageException("the first bound must not be above the second");
        }
        try {
            long size = Math.addExact(Math.subtractExact(high.longValueExact(), low.longValueExact()), 1);
            return new Discrete(new Axis(name, List.of(new Axis.Range(low.longValueExact(), 1, size, 0))));
        } catch (ArithmeticException e) {
            throw new UsageException("int takes whole numbers of up to 18 digits", e);
        }
    }

    private static Law choice(String name, String arguments) {
        Axis values = Axis.listed(name, arguments);
        if (values.size() == 1 && arguments.strip().matches("(?s)\\[.*,.*\\]")) {
            throw new UsageException("that is one value; leave out the square brackets, as in choice(A,B,C)");
        }
        return new Discrete(values);
    }

    private static BigDecimal bound(String arguments, int position) {
        String[] bounds = arguments.split(",", -1);
        if (bounds.length != 2) {
            throw new UsageException("give two bounds with a comma between them, and write fractions with a point");
        }
        BigDecimal number = Values.number(bounds[position].strip());
        if (number == null) {
            throw new UsageException(Shell.quote(bounds[position].strip()) + " is not a number");
        }
        return number;
    }
}

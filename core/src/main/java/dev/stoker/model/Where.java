package dev.stoker.model;

import java.math.BigDecimal;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The conditions of {@code --where}, which must all hold. Numbers compare as numbers, so 1e-3 equals 0.001. */
public final class Where {
    private static final Pattern CONDITION = Pattern.compile("(?s)([^=!<>]+)(==?|!=|<=?|>=?)(.*)");

    /** Such as lr=>1 and lr=1,seed=2, which would quietly mean something else. */
    private static final Pattern SLIP = Pattern.compile("(?s)[<>].*|[^\"'(\\[{]*[, ][\\w.-]+ ?(!?=|[<>]).*");

    private final List<Condition> conditions;

    private record Condition(String name, String operand, Predicate<@Nullable String> holds) {}

    private Where(List<Condition> conditions) {
        this.conditions = conditions;
    }

    /** Reads the values of {@code --where}. With none, everything passes. */
    public static Where parse(List<String> typed) {
        return new Where(typed.stream()
                .map(text -> Values.named("--where " + Shell.quote(text), () -> condition(text)))
                .toList());
    }

    /** The names that the conditions ask about. */
    public List<String> names() {
        return conditions.stream().map(Condition::name).toList();
    }

    /** The single values that a name is compared with. */
    public List<String> literals(String name) {
        return conditions.stream()
                .filter(condition -> condition.name.equals(name))
                .flatMap(condition -> Axis.listed(name, condition.operand).segments().stream())
                .map(segment -> segment.value(0))
                .toList();
    }

    /** A misspelt name would otherwise match nothing, or with {@code !=} everything. */
    public void requireAmong(Collection<String> known) {
        for (String name : names()) {
            if (!known.contains(name)) {
                throw new UsageException("--where " + name + " is no column; choose from " + String.join(", ", known));
            }
        }
    }

    /** {@code values} gives null for what is unknown, which passes only {@code !=}. */
    public boolean test(Function<String, @Nullable String> values) {
        for (Condition condition : conditions) {
            if (!condition.holds.test(values.apply(condition.name))) {
                return false;
            }
        }
        return true;
    }

    private static Condition condition(String text) {
        Matcher parts = CONDITION.matcher(text);
        if (!parts.matches()) {
            throw new UsageException(
                    "write NAME=VALUE or NAME=A,B, or compare with !=, <, <=, > or >= and put the condition in quotes");
        }
        String name = parts.group(1).strip();
        String operand = parts.group(3).strip();
        return new Condition(
                name,
                operand,
                switch (parts.group(2)) {
                    case "<" -> comparison(operand, order -> order < 0);
                    case "<=" -> comparison(operand, order -> order <= 0);
                    case ">" -> comparison(operand, order -> order > 0);
                    case ">=" -> comparison(operand, order -> order >= 0);
                    case "!=" -> oneOf(name, operand).negate();
                    default -> oneOf(name, operand);
                });
    }

    private static Predicate<@Nullable String> comparison(String operand, IntPredicate accepts) {
        BigDecimal bound = Values.number(operand);
        if (bound == null) {
            throw new UsageException(Shell.quote(operand) + " is not a number");
        }
        return value -> {
            BigDecimal number = Values.number(value);
            return number != null && accepts.test(number.compareTo(bound));
        };
    }

    private static Predicate<@Nullable String> oneOf(String name, String operand) {
        if (SLIP.matcher(operand).matches()) {
            throw new UsageException(
                    "give each condition its own --where, and write >= or <= in that order; a value with such signs needs quotes");
        }
        List<Axis.Segment> wanted = Axis.listed(name, operand).segments();
        return value -> value != null && wanted.stream().anyMatch(segment -> contains(segment, value));
    }

    private static boolean contains(Axis.Segment segment, String value) {
        BigDecimal number = Values.number(value);
        return switch (segment) {
            case Axis.Literal literal -> {
                BigDecimal wanted = Values.number(literal.text());
                yield (number == null || wanted == null) ? value.equals(literal.text()) : number.compareTo(wanted) == 0;
            }
            case Axis.Range range -> number != null && contains(range, number);
        };
    }

    private static boolean contains(Axis.Range range, BigDecimal number) {
        BigDecimal distance = number.subtract(BigDecimal.valueOf(range.first()));
        BigDecimal[] steps = distance.divideAndRemainder(BigDecimal.valueOf(range.step()));
        return distance.signum() >= 0
                && steps[1].signum() == 0
                && steps[0].compareTo(BigDecimal.valueOf(range.size())) < 0;
    }
}

package dev.stoker.model;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes stored values as a user would type them. A text counts only if the flag reads it back as the same value. */
public final class Spelling {
    private Spelling() {}

    /** What follows the setting's flag: one text, or one for each time that the flag is given. None if no text means the value. */
    public static List<String> of(Setting<?> setting, Object value) {
        return candidates(value)
                .filter(texts -> holds(() -> setting.read(setting.join(texts)).equals(value)))
                .findFirst()
                .orElse(List.of());
    }

    /** The value of {@code -p}. */
    public static Optional<String> of(Axis axis) {
        return list(axis).map(values -> axis.name() + "=" + values);
    }

    /** The value of {@code --random}. */
    public static Optional<String> of(Law law) {
        Optional<String> call = switch (law) {
            case Law.Continuous range ->
                Optional.of((range.logarithmic() ? "loguniform(" : "uniform(") + bound(range.low()) + ","
                        + bound(range.high()) + ")");
            case Law.Discrete(Axis axis)
            when axis.segments().size() == 1
                    && axis.segments().getFirst() instanceof Axis.Range range
                    && range.step() == 1
                    && range.width() == 0 ->
                Optional.of("int(" + range.first() + "," + range.value(range.size() - 1) + ")");
            case Law.Discrete(Axis axis) -> list(axis).map(values -> "choice(" + values + ")");
        };
        return call.map(text -> law.name() + "=" + text)
                .filter(text -> holds(() -> Law.parse(text).equals(law)));
    }

    private static Stream<List<String>> candidates(Object value) {
        return switch (value) {
            case Long amount ->
                Stream.of(duration(amount), size(amount), amount.toString(), "auto")
                        .map(List::of);
            case Integer number ->
                Stream.of(
                                number.toString(),
                                BigDecimal.valueOf(number, 3)
                                        .stripTrailingZeros()
                                        .toPlainString())
                        .map(List::of);
            case List<?> values ->
                Stream.of(values.stream().map(String::valueOf).toList());
            case Set<?> values ->
                Stream.of(List.of(values.stream().sorted().map(String::valueOf).collect(Collectors.joining(","))));
            case DeviceChoice devices -> Stream.of(List.of(String.join(",", devices.names())));
            default -> Stream.of(List.of(value.toString()));
        };
    }

    private static String duration(long millis) {
        long[] lengths = {Units.DAY, Units.HOUR, Units.MINUTE, Units.SECOND, 1};
        String[] units = {"d", "h", "m", "s", "ms"};
        StringBuilder text = new StringBuilder();
        long rest = millis;
        for (int i = 0; i < units.length; i++) {
            if (rest >= lengths[i]) {
                text.append(rest / lengths[i]).append(units[i]);
                rest %= lengths[i];
            }
        }
        return text.isEmpty() ? "0s" : text.toString();
    }

    private static String size(long bytes) {
        String rounded = Units.size(bytes);
        if (holds(() -> Units.parseSize(rounded) == bytes)) {
            return rounded;
        }
        return bytes % Units.MIB == 0 ? bytes / Units.MIB + "M" : bytes + "B";
    }

    private static String bound(BigDecimal number) {
        return Math.abs(number.scale()) <= 6 ? number.toPlainString() : number.toString();
    }

    private static Optional<String> list(Axis axis) {
        List<String> values = new ArrayList<>();
        for (Axis.Segment segment : axis.segments()) {
            Stream<String> forms = switch (segment) {
                case Axis.Literal(String text) -> Stream.of(text, '"' + text + '"', "'" + text + "'");
                case Axis.Range range ->
                    Stream.of(range.value(0) + ".." + range.value(range.size() - 1)
                            + (range.step() == 1 ? "" : ".." + range.step()));
            };
            forms.filter(form ->
                            holds(() -> isAlike(Axis.listed(axis.name(), form).segments(), segment)))
                    .findFirst()
                    .ifPresent(values::add);
        }
        return values.size() == axis.segments().size() ? Optional.of(String.join(",", values)) : Optional.empty();
    }

    /** Two ranges can differ in their padding and still have the same values. */
    private static boolean isAlike(List<Axis.Segment> read, Axis.Segment meant) {
        Axis.Segment only = read.getFirst();
        return read.size() == 1 && only.size() == meant.size() && only.value(0).equals(meant.value(0));
    }

    private static boolean holds(BooleanSupplier reading) {
        try {
            return reading.getAsBoolean();
        } catch (UsageException unreadable) {
            return false;
        }
    }
}

package dev.stoker.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;

class UnitsPropertyTest {
    private static final String SEED = "4711";

    @Property(seed = SEED)
    void aDurationInAnyUnitsAddsUp(@ForAll @LongRange(max = 30_000 * Units.DAY) long millis, @ForAll boolean spaced) {
        Duration span = Duration.ofMillis(millis);
        String typed = "%dw %dd %dh %dm %ds %dms"
                .formatted(
                        span.toDays() / 7,
                        span.toDays() % 7,
                        span.toHoursPart(),
                        span.toMinutesPart(),
                        span.toSecondsPart(),
                        span.toMillisPart());

        assertThat(Units.parseDuration(spaced ? typed.toUpperCase(Locale.ROOT) : typed.replace(" ", "")))
                .isEqualTo(millis);
        assertThat(Units.parseDuration(BigDecimal.valueOf(millis, 3).toPlainString()))
                .isEqualTo(millis);
    }

    @Property(seed = SEED)
    void aShownDurationCanBeTypedAndIsAtMostATenthShort(
            @ForAll @LongRange(max = 30_000 * Units.DAY) long any, @ForAll @IntRange(max = 40) int shift) {
        long millis = any >> shift;

        assertThat(Units.parseDuration(Units.duration(millis))).isBetween(millis - millis / 10, millis);
    }

    @Property(seed = SEED)
    void everySpellingOfASizeIsAPowerOf1024(
            @ForAll @LongRange(min = 1, max = 4096) long quarters,
            @ForAll @IntRange(max = 3) int power,
            @ForAll("suffixes") String suffix) {
        String typed = BigDecimal.valueOf(25 * quarters, 2).toPlainString() + "KMGT".charAt(power) + suffix;

        assertThat(Units.parseSize(typed)).isEqualTo(quarters << (8 + 10 * power));
    }

    @Property(seed = SEED)
    void aShownSizeCanBeTypedAndIsOffByLessThanItsLastDigit(
            @ForAll @LongRange(max = 1L << 49) long any, @ForAll @IntRange(max = 49) int shift) {
        long bytes = 1 + (any >> shift);
        long digit = bytes < Units.MIB ? 1024 : bytes < Units.GIB ? Units.MIB : Units.GIB / 10;

        assertThat(Math.abs(Units.parseSize(Units.size(bytes)) - bytes)).isLessThan(digit);
    }

    @Property(seed = SEED, tries = 5000)
    void anyTextIsAnAmountOrIsQuotedInTheRefusal(@ForAll("scraps") String text) {
        for (java.util.function.ToLongFunction<String> reader : List.<java.util.function.ToLongFunction<String>>of(
                Units::parseDuration, Units::parseSize, Needs::parseThousandths)) {
            try {
                assertThat(reader.applyAsLong(text)).isNotNegative();
                assertThat(text).doesNotContain("-", ",", "٣");
            } catch (UsageException e) {
                assertThat(e).hasMessageContaining("'" + text + "'");
            }
        }
    }

    @Provide
    Arbitrary<String> suffixes() {
        return Arbitraries.of("", "B", "b", "i", "iB", " ");
    }

    @Provide
    Arbitrary<String> scraps() {
        return Arbitraries.of(
                        "0",
                        "1",
                        "25",
                        "999999999999999",
                        ".",
                        ",",
                        "-",
                        " ",
                        "e",
                        "٣",
                        "s",
                        "m",
                        "ms",
                        "w",
                        "G",
                        "T",
                        "iB")
                .list()
                .ofMaxSize(5)
                .map(pieces -> String.join("", pieces));
    }
}

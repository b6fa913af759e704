package dev.stoker.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

class RangePropertyTest {
    private static final String SEED = "4711";

    @Property(seed = SEED, tries = 3)
    void aRangeHasTheValuesThatBashGivesIt(@ForAll long seed) {
        Random random = new Random(seed);
        List<String> ranges = Stream.generate(() -> {
                    long from = random.nextBoolean() ? random.nextLong(-120, 120) : random.nextLong() / 10;
                    long to = from + random.nextInt(40);
                    String ends = from >= 0 && to < 1000 && random.nextBoolean() ? "%04d..%04d" : "%d..%d";
                    return ends.formatted(from, to) + (random.nextBoolean() ? "" : ".." + random.nextInt(1, 50));
                })
                .limit(200)
                .toList();

        assertThat(ranges.stream().map(range -> String.join(" ", values("n=" + range)) + "\n"))
                .isEqualTo(RealBash.outputs(
                        ranges.stream().map(range -> "echo {" + range + "}").toList()));
    }

    @Property(seed = SEED)
    void quotedValuesComeBackAsTheyWere(@ForAll("quotable") List<String> values) {
        assertThat(values("n=" + values.stream().map(value -> '"' + value + '"').collect(Collectors.joining(", "))))
                .isEqualTo(values);
    }

    @Property(seed = SEED, tries = 3000)
    void anyDeclarationGivesValuesOrIsQuotedInTheRefusal(@ForAll("scraps") String list) {
        try {
            Axis axis = Axis.parse("n=" + list);
            assertThat(axis.size()).isPositive();
            assertThat(List.of(axis.value(0), axis.value(axis.size() - 1))).doesNotContainNull();
        } catch (UsageException e) {
            assertThat(e).hasMessageContaining("'n=" + list + "'");
        }
    }

    @Property(seed = SEED, tries = 100)
    void aRangeOfGpusIsItsIndicesListed(@ForAll @IntRange(max = 300) int first, @ForAll @IntRange(max = 300) int more) {
        String listed = IntStream.rangeClosed(first, first + more)
                .mapToObj(Integer::toString)
                .collect(Collectors.joining(","));

        assertThat(DeviceChoice.gpus(first + "-" + (first + more))).isEqualTo(DeviceChoice.gpus(listed));
        assertThat(DeviceChoice.mask(listed).names()).hasSize(more + 1);
    }

    @Property(seed = SEED, tries = 3000)
    void anyListOfGpusGivesDistinctOnesOrNamesTheFlag(@ForAll("scraps") String list) {
        assertThat(DeviceChoice.mask(list).names()).doesNotHaveDuplicates();
        try {
            assertThat(DeviceChoice.gpus(list).names()).isNotEmpty().doesNotHaveDuplicates();
        } catch (UsageException e) {
            assertThat(e).hasMessageStartingWith("--gpus");
        }
    }

    @Provide
    Arbitrary<List<String>> quotable() {
        return Arbitraries.strings()
                .withChars("a1.,'([{}]) =-é")
                .ofMaxLength(8)
                .list()
                .ofMinSize(1)
                .ofMaxSize(5);
    }

    @Provide
    Arbitrary<String> scraps() {
        return Arbitraries.of(
                        "0",
                        "1",
                        "07",
                        "999999999999999999",
                        "..",
                        "..",
                        ".",
                        "-",
                        ",",
                        ":",
                        " ",
                        "'",
                        "\"",
                        "[",
                        ")",
                        "e",
                        "٣")
                .list()
                .ofMaxSize(7)
                .map(pieces -> String.join("", pieces));
    }

    private static List<String> values(String declaration) {
        Axis axis = Axis.parse(declaration);
        return LongStream.range(0, axis.size()).mapToObj(axis::value).toList();
    }
}

package dev.stoker.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DrawsTest {
    /** Stored jobs compute their points anew, so these values must never be edited. */
    @Test
    void thePointsOfStoredJobsNeverChange() {
        Draws mixed =
                draws(1, 10_000, "lr=loguniform(1e-5,1e-1)", "w=int(64,1024)", "u=uniform(-1,1)", "c=choice(a,b,c)");
        Draws grid = draws(1, 2883, "w=int(64,1024)", "c=choice(a,b,c)");

        assertThat(points(mixed))
                .startsWith("0.00332200 977 0.676279 b", "0.0738345 523 0.293827 c", "0.0000268957 84 0.134613 a");
        assertThat(points(grid)).startsWith("446 a", "852 b", "533 b", "981 a");
        assertThat(Text.digest(Text.encode(points(mixed) + " " + points(grid)))).isEqualTo("72c793c33971f058598e6d4f");
    }

    @Test
    void pointsDependOnTheSeedButNotOnTheirNumberOrTheOrderOfTheLaws() {
        Draws small = draws(5, 10, "a=uniform(0,1)", "b=int(1,100)");

        assertThat(draws(5, 1000, "b=int(1,100)", "a=uniform(0,1)").at(9)).isEqualTo(small.at(9));
        assertThat(points(draws(6, 10, "a=uniform(0,1)", "b=int(1,100)"))).doesNotContainAnyElementsOf(points(small));
    }

    /** Independent draws would miss these counts by about 5. */
    @ParameterizedTest
    @ValueSource(longs = {0, 1, 2, -3, 999_999_999})
    void everyPartOfTheSpaceGetsItsShare(long seed) {
        List<String> points = points(draws(seed, 200, "lr=loguniform(1e-5,1e-1)", "u=uniform(-2,2)", "w=int(1,1000)"));
        List<String> cells = points(draws(seed, 200, "a=int(0,999)", "b=int(0,999)"));

        assertEven(points, point -> (int) Math.floor(Math.log10(value(point, 0))));
        assertEven(points, point -> (int) Math.floor(value(point, 1)));
        assertEven(points, point -> (int) (value(point, 2) - 1) / 250);
        assertEven(points, point -> (value(point, 0) < 1e-3 ? 0 : 2) + (value(point, 1) < 0 ? 0 : 1));
        assertEven(cells, point -> (int) value(point, 0) / 250);
        assertEven(cells, point -> (int) value(point, 0) / 500 * 2 + (int) value(point, 1) / 500);
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 1, 2})
    void wholeNumbersAndChoicesNeverRepeatAPoint(long seed) {
        assertThat(points(draws(seed, 105, "a=int(-3,3)", "b=choice(x,'y,z',[1,2])", "c=choice(1..5)", "d=int(7,7)")))
                .doesNotHaveDuplicates()
                .contains("-3 y,z 1 7", "3 [1,2] 5 7");
        assertThat(draws(seed, Limits.TASKS, "a=int(1,200000000000)")
                        .at(Limits.TASKS - 1)
                        .get("a"))
                .matches("\\d{1,12}");
    }

    @ParameterizedTest
    @CsvSource({
        "uniform,0.9999,0.99999",
        "loguniform,0.99999,1.00001",
        "uniform,-1e-7,0",
        "loguniform,1e-100,1e100",
        "uniform,1e9,1e10",
        "uniform,0.12345678901,0.2"
    })
    void roundedValuesStayDistinctAndInRange(String kind, BigDecimal low, BigDecimal high) {
        Draws draws = draws(0, 300, "x = " + kind + "( " + low + ", " + high + " )");
        Law law = draws.laws().getFirst();

        assertThat(points(draws)).doesNotHaveDuplicates();
        assertThat(Stream.concat(points(draws).stream(), Stream.of(law.at(0), law.at(1))))
                .allSatisfy(value -> assertThat(Values.number(value)).isBetween(low, high));
    }

    @Test
    void eachDrawIsCrossedWithTheGridAndLinesVarySlowest() {
        Draws draws = draws(3, 2, "x=uniform(0,1)");
        Work work = new Work(null, List.of(), 1, List.of(Axis.parse("seed=1,2")), null).withDraws(draws);
        List<String> x = points(draws);

        assertThat(work.points(3)).isEqualTo(12);
        assertThat(IntStream.range(0, 5)
                        .mapToObj(index -> work.point(index, (_, line) -> line + " {x} {seed}")
                                .command(new TaskId(1, index))
                                .shellLine()))
                .containsExactly(
                        "0 " + x.get(0) + " 1",
                        "0 " + x.get(0) + " 2",
                        "0 " + x.get(1) + " 1",
                        "0 " + x.get(1) + " 2",
                        "1 " + x.get(0) + " 1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            uniform(0,1)            | write NAME=uniform(A,B)
            x=0.1,0.2               | write NAME=uniform(A,B)
            1x=int(1,2)             | a name starts with a letter
            x=normal(0,1)           | there is no law normal
            x=uniform(1,1)          | must be below the second
            x=uniform(0,5,1,5)      | give two bounds
            x=uniform(0,nan)        | nan is not a number
            x=uniform(0,1e999)      | between 1e-100 and 1e100
            x=loguniform(-5,-1)     | the values themselves, above 0
            x=loguniform(0,1)       | above 0
            x=int(1.5,3)            | whole numbers
            x=int(1,1e9999)         | whole numbers
            x=int(3,1)              | must not be above
            x=int(0,1e12)           | 200 billion
            x=choice()              | a value is missing
            x=choice([a,b])         | leave out the square brackets
            """)
    void aBadLawIsRefusedWithItsCause(String declaration, String cause) {
        assertThatThrownBy(() -> Law.parse(declaration))
                .isInstanceOf(UsageException.class)
                .hasMessageContainingAll("--random", declaration, cause);
    }

    private static void assertEven(List<String> points, ToIntFunction<String> quarter) {
        assertThat(points.stream()
                        .collect(Collectors.groupingBy(quarter::applyAsInt, Collectors.counting()))
                        .values())
                .hasSize(4)
                .allSatisfy(count -> assertThat(count).isBetween(47L, 53L));
    }

    private static double value(String point, int position) {
        return Double.parseDouble(point.split(" ", -1)[position]);
    }

    private static Draws draws(long seed, int count, String... laws) {
        return new Draws(Stream.of(laws).map(Law::parse).toList(), seed, count);
    }

    private static List<String> points(Draws draws) {
        return IntStream.range(0, draws.count())
                .mapToObj(position -> String.join(" ", draws.at(position).values()))
                .toList();
    }
}

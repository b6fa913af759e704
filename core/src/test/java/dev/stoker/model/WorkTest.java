package dev.stoker.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WorkTest {
    private static final Inputs INPUTS = (kind, position) -> kind == Inputs.Kind.LINES
            ? "line" + position + " {row}{empty} {n}"
            : "row" + position + Inputs.CELL_SEPARATOR;

    @Test
    void theLastNameVariesFastest() {
        assertThat(commands(grid("{a}{b} {job}.{task} {gpu}", "a=x,y", "b=1..2"), 4))
                .containsExactly("x1 7.0 {gpu}", "x2 7.1 {gpu}", "y1 7.2 {gpu}", "y2 7.3 {gpu}");
    }

    @Test
    void linesVarySlowestThenRows() {
        Work work = new Work(null, List.of("row", "empty"), 2, List.of(Axis.parse("n=1,2")), null);
        assertThat(work.points(3)).isEqualTo(12);
        assertThat(commands(work, 5))
                .containsExactly(
                        "line0 row0'' 1", "line0 row0'' 2", "line0 row1'' 1", "line0 row1'' 2", "line1 row0'' 1");
    }

    @Test
    void aShuffleReordersThePoints() {
        Work work = grid("{a}{b}", "a=x,y", "b=1..5");
        assertThat(commands(work.withShuffle(new Shuffle(42, 10)), 10))
                .containsExactlyInAnyOrderElementsOf(commands(work, 10))
                .isNotEqualTo(commands(work, 10));
    }

    @Test
    void aBillionPointsAreSampledWithoutListingThem() {
        Work work = grid("{a}{b}{c}", "a=000..999", "b=000..999", "c=000..999");
        Shuffle order = new Shuffle(3, work.points(1));
        assertThat(commands(work.withShuffle(order), 5).stream().map(Long::valueOf))
                .isEqualTo(IntStream.range(0, 5).mapToObj(order::at).toList());
    }

    @Test
    void aGridTooLargeToCountIsRefused() {
        assertThatThrownBy(() -> grid("x", "a=1..9999999999", "b=1..9999999999").points(1))
                .isInstanceOf(UsageException.class);
    }

    private static Work grid(String line, String... axes) {
        return new Work(
                new Command.Line(line),
                List.of(),
                1,
                Stream.of(axes).map(Axis::parse).toList(),
                null);
    }

    private static List<String> commands(Work work, int count) {
        return IntStream.range(0, count)
                .mapToObj(index ->
                        work.point(index, INPUTS).command(new TaskId(7, index)).shellLine())
                .toList();
    }
}

package dev.stoker.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Curve;
import dev.stoker.model.Score;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.TaskState;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CurveChoiceTest {
    private static final List<Score> SCORES = IntStream.range(0, 100_000)
            .mapToObj(index ->
                    new Score(index, index < 99_000 ? TaskState.SUCCEEDED : TaskState.RUNNING, TaskMetrics.NONE))
            .toList();

    @Test
    void aLargeJobGivesItsBestThenSomeRunningTasksThenASampleOfAll() {
        List<Integer> chosen = CurveChoice.tasks(SCORES, List.of(SCORES.get(77_777), SCORES.get(5)), 3, 1000).stream()
                .map(Score::index)
                .toList();
        assertThat(chosen).hasSize(1000).doesNotHaveDuplicates().startsWith(77_777, 5, 99_000, 99_001, 99_002);
        assertThat(chosen.stream().filter(index -> index < 50_000).count()).isBetween(400L, 600L);
        assertThat(chosen.stream().filter(index -> index % 2 == 0).count()).isBetween(400L, 600L);
    }

    @Test
    void theSampleChangesLittleAsTheJobGrows() {
        List<Score> before = CurveChoice.tasks(SCORES.subList(0, 10_000), List.of(), 0, 200);
        List<Score> after = CurveChoice.tasks(SCORES.subList(0, 10_100), List.of(), 0, 200);
        assertThat(after.stream().filter(before::contains).count()).isGreaterThan(190);
    }

    @Test
    void aLongCurveKeepsItsEnds() {
        Curve curve = new Curve(
                IntStream.rangeClosed(1, 501)
                        .mapToObj(step -> new Curve.Point(step, 0))
                        .toList(),
                501);
        assertThat(CurveChoice.points(curve, 3)).extracting(Curve.Point::step).containsExactly(1.0, 251.0, 501.0);
        assertThat(CurveChoice.points(curve, 501)).isEqualTo(curve.points());
    }
}

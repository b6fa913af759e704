package dev.stoker.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Goal;
import dev.stoker.model.Goal.Halving;
import dev.stoker.model.Score;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.TaskState;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LadderTest {
    private final Ladder ladder = new Ladder(new Halving(new Goal("loss", false), 1, 3));

    @Test
    void theBestThirdSoFarGoesOnAndSoDoTies() {
        assertThat(Stream.of(5.0, 6.0, 5.0, 7.0, 4.0)
                        .map(value -> ladder.climb(value.intValue() + 10, Map.of(1L, value))))
                .containsExactly(true, false, true, false, true);
        assertThat(ladder.climb(0, Map.of(1L, 4.0))).isTrue();
        assertThat(ladder.climb(1, Map.of(1L, 4.5))).isFalse();
        IntStream.range(20, 25).forEach(task -> store(task, TaskState.PRUNED, 1, Map.of(1L, 9.0)));
        assertThat(ladder.climb(1, Map.of(1L, 4.5))).as("third of nine").isTrue();
        assertThat(ladder.climb(2, Map.of(1L, 4.6))).as("fourth of ten").isTrue();
        assertThat(ladder.climb(3, Map.of(1L, 4.7))).as("fifth of eleven").isFalse();
    }

    @Test
    void aGoalToMaximizeTurnsItRound() {
        Ladder upwards = new Ladder(new Halving(new Goal("acc", true), 2, 2));
        assertThat(upwards.climb(0, Map.of(2L, 0.5))).isTrue();
        assertThat(upwards.climb(1, Map.of(2L, 0.4))).isFalse();
        assertThat(upwards.climb(2, Map.of(2L, 0.6, 4L, Double.POSITIVE_INFINITY)))
                .isTrue();
        assertThat(upwards.climb(3, Map.of(1L, Double.NEGATIVE_INFINITY))).isFalse();
    }

    @Test
    void nanStopsEvenTheFirstTaskAndCountsAgainstNoOther() {
        assertThat(ladder.climb(0, Map.of(1L, 1.0, 2L, Double.NaN))).isFalse();
        assertThat(ladder.record(0, Map.of(1L, 1.0, 2L, Double.NaN), TaskState.PRUNED))
                .containsEntry(2L, Double.NaN);
        store(1, TaskState.PRUNED, 3, Map.of(3L, Double.NaN));
        assertThat(ladder.climb(2, Map.of(1L, 1.0, 3L, 100.0))).isTrue();
    }

    @Test
    void noTaskIsStoppedAtItsLastReport() {
        store(0, TaskState.SUCCEEDED, 3, Map.of(1L, 1.0, 3L, 0.1));
        assertThat(ladder.climb(1, Map.of(1L, 0.9, 3L, 0.8))).isTrue();
    }

    @Test
    void aLaterAttemptKeepsTheRungsOfTheFirstAndIsJudgedWhereThatStopped() {
        store(0, TaskState.QUEUED, 2, Map.of(1L, 2.0));
        store(1, TaskState.RUNNING, 3, Map.of(1L, 1.0, 3L, 0.5));
        Map<Long, Double> reached = Map.of(1L, 1.5, 3L, 0.9, 9L, 0.1);

        assertThat(ladder.climb(0, reached)).isFalse();
        assertThat(ladder.record(0, reached, TaskState.RUNNING)).isEqualTo(Map.of(1L, 2.0));
        assertThat(ladder.record(0, reached, TaskState.PRUNED)).isEqualTo(Map.of(1L, 2.0, 3L, 0.9));
    }

    @Test
    void onlyATaskThatRanToItsEndCanBeBest() {
        List<Score> scores = List.of(
                score(0, TaskState.PRUNED, 0.1),
                score(1, TaskState.FAILED, 0.1),
                score(2, TaskState.SUCCEEDED, Double.NaN),
                score(3, TaskState.SUCCEEDED, 0.7),
                score(4, TaskState.SUCCEEDED, 0.5),
                score(5, TaskState.RUNNING, 0.9));
        assertThat(new Goal("loss", false).best(scores, 9))
                .extracting(Score::index)
                .containsExactly(4, 3);
        assertThat(new Goal("loss", true).best(scores, 1))
                .extracting(Score::index)
                .containsExactly(3);
    }

    private static Score score(int task, TaskState state, double loss) {
        return new Score(task, state, new TaskMetrics(Map.of("loss", loss), TaskMetrics.Rungs.NONE, List.of()));
    }

    private void store(int task, TaskState state, long reports, Map<Long, Double> values) {
        ladder.learn(new Score(
                task, state, new TaskMetrics(Map.of(), new TaskMetrics.Rungs("loss", reports, values), List.of())));
    }
}

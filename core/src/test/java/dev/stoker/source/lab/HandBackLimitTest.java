package dev.stoker.source.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Attempt;
import dev.stoker.model.Ending;
import dev.stoker.model.Outcome;
import dev.stoker.model.StopReason;
import dev.stoker.model.TaskId;
import dev.stoker.model.Usage;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HandBackLimitTest {
    /** A history has L for a long run that met the time limit, s for a short one, and p for a long one that was preempted. */
    @ParameterizedTest
    @CsvSource({
        "L, false",
        "LL, true",
        "sssL, false",
        "ppL, false",
        "LspL, true",
        "LLs, false",
        "LLL, false",
        "LLLL, true"
    })
    void onlyLongRunsCountAndARetryStartsAfresh(String history, boolean exceeded) {
        List<Attempt> attempts =
                history.chars().mapToObj(HandBackLimitTest::attempt).toList();

        assertThat(new HandBackLimit(1, 100).isExceeded(attempts)).isEqualTo(exceeded);
    }

    private static Attempt attempt(int letter) {
        Outcome outcome = new Outcome.Stopped(letter == 'p' ? StopReason.HANDED_BACK : StopReason.OUT_OF_TIME);
        Ending ending = new Ending(outcome, letter == 's' ? 99 : 100, Usage.UNKNOWN);
        return new Attempt(1, new TaskId(1, 0), 1, 0, null, "", null, ending);
    }
}

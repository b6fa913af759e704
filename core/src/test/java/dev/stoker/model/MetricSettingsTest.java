package dev.stoker.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MetricSettingsTest {
    @ParameterizedTest
    @CsvSource({
        "prune:true, needs a metric",
        "minimize:a maximize:b, one goal",
        "minimize:a=(.*), a metric's name",
        "minimize:a prune-after:5, need --prune",
        "metric:a=(, bad expression",
        "metric:=x, malformed",
        "metric:a=, malformed"
    })
    void whatCannotBeMeantIsRefused(String flags, String message) {
        assertThatThrownBy(() -> MetricSettings.check(
                        settings(RunSettings.DEFAULT, flags).policy()))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining(message);
    }

    @Test
    void aRetryCanTurnTheGoalRound() {
        assertThat(Goal.of(settings(settings(RunSettings.DEFAULT, "maximize:a"), "minimize:b")
                        .policy()))
                .contains(new Goal("b", false));
    }

    @Test
    void aMachineThatJoinsTakesTheSearchOfTheJobAndCannotChangeIt() {
        Policy job = settings(RunSettings.DEFAULT, "minimize:a prune:true").policy();
        assertThat(MetricSettings.joining(Policy.DEFAULT, job, "./job")).isEqualTo(job);
        assertThatThrownBy(() -> MetricSettings.joining(job.with(JobSettings.MINIMIZE, "b"), job, "./job"))
                .hasMessageContaining("with another --minimize");
    }

    @ParameterizedTest
    @CsvSource({
        "maximize:a, pruned 2 tasks by --minimize a",
        "minimize:a metric:a=x(.), another expression",
        "minimize:a metric:b,",
        "retries:1,"
    })
    void aResumedSearchIsToldWhatTheEarlierJobDidOtherwise(String flags, @Nullable String phrase) {
        Policy earlier = settings(RunSettings.DEFAULT, "minimize:a prune:true").policy();
        Policy now = settings(RunSettings.DEFAULT, flags).policy();
        assertThat(MetricSettings.mismatch(earlier, new Counts(Map.of(TaskState.PRUNED, 2)), now).stream())
                .hasSize(phrase == null ? 0 : 1)
                .allSatisfy(said -> assertThat(said).contains(phrase));
        assertThat(MetricSettings.mismatch(earlier, new Counts(Map.of(TaskState.FAILED, 2)), now))
                .isEmpty();
    }

    private static RunSettings settings(RunSettings before, String flags) {
        Map<String, String> typed = Stream.of(flags.split(" ", -1))
                .map(flag -> flag.split(":", 2))
                .collect(Collectors.toMap(flag -> "--" + flag[0], flag -> flag[1]));
        return before.with(SettingValues.read(JobSettings.policy(), setting -> typed.get(setting.flag())));
    }
}

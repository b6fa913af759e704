package dev.stoker.service.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.Command;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Job;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Needs;
import dev.stoker.model.Origin;
import dev.stoker.model.Policy;
import dev.stoker.model.Work;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JobFilterTest {
    private static final ZonedDateTime NOW = ZonedDateTime.parse("2030-02-01T12:00+02:00");

    @ParameterizedTest
    @CsvSource({
        "36h, 2030-01-30T22:00:00Z",
        "2030-01-31, 2030-01-30T22:00:00Z",
        "2030-01-31 18:00, 2030-01-31T16:00:00Z",
        "2030-01-31T18:00:00Z, 2030-01-31T18:00:00Z",
        "2030-01-31T18:00-05:00, 2030-01-31T23:00:00Z"
    })
    void aTimeIsLocalUnlessItSaysOtherwise(String typed, Instant meant) {
        assertThat(JobFilter.parse(typed, null, NOW).since()).isEqualTo(meant.toEpochMilli());
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "yesterday", "2030-02-30", "2030-1-1"})
    void anythingElseIsRefused(String typed) {
        assertThatThrownBy(() -> JobFilter.parse(typed, null, NOW)).hasMessageContaining("--since takes a duration");
    }

    @Test
    void aJobCountsUntilItHasEnded() {
        assertThat(Stream.of(0L, 99L, 100L).map(end -> new JobFilter(100L, null).accepts(job(end))))
                .containsExactly(true, false, true);
    }

    @ParameterizedTest
    @CsvSource({
        "sweep-lr, true",
        "sweep, false",
        "sweep*, true",
        "*-*r, true",
        "*, true",
        "sweep.lr, false",
        "sweep-l*lr, false"
    })
    void onlyAStarIsSpecialInAName(String name, boolean accepted) {
        assertThat(new JobFilter(null, name).accepts(job(0))).isEqualTo(accepted);
    }

    private static Job job(long end) {
        JobSpec spec = new JobSpec(
                "sweep-lr",
                "true",
                Work.of(new Command.Line("true")),
                new Origin("/", "/", 0, "", false, ""),
                DeviceChoice.ANY,
                Needs.ONE_DEVICE,
                Policy.DEFAULT);
        return new Job(1, spec, 0, 1, false, false, 1, end, 0, "");
    }
}

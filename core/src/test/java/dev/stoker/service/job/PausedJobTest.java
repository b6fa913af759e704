package dev.stoker.service.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Attempt;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Pause;
import dev.stoker.model.SettingValues;
import dev.stoker.model.Units;
import dev.stoker.service.SteeringFixture;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the verbs tell of a paused job. */
class PausedJobTest extends SteeringFixture {
    private static final Pause OFF = Pause.NONE.in(Pause.Phase.OFF, "");

    @Test
    void aJobShowsAsPausedOnlyWhileNoneOfItsTasksGetsOn() {
        long job = sweep("echo {n}", "n=1..3");
        assertThat(status(job).isPaused()).isFalse();
        new Pausing(select(job), true).request();
        assertThat(status(job).isPaused()).isTrue();
        new Pausing(select(job), false).request();

        source.annotate(start(job, 0).with(OFF));
        Attempt second = start(job, 1);
        assertThat(status(job).advances()).isTrue();
        source.annotate(second.with(OFF));
        assertThat(status(job).isPaused()).isTrue();
    }

    @Test
    void aNewTimeoutDoesNotCountThePause() {
        long job = sweep("echo {n}", "n=1");
        Attempt attempt = start(job, 0).shifted(-2 * Units.HOUR);
        Amendment shorter = Amendment.of(SettingValues.NONE.with(JobSettings.TIMEOUT, Units.HOUR), List.of());
        Job before = select(job).job();
        Adjustment.set(List.of(select(job)), shorter);
        QueueJob after = select(job).handle().inQueue("set");

        assertThat(Difference.since(before, after, List.of(attempt)).getFirst().describe())
                .contains("Stoker ends 1");
        assertThat(Difference.since(before, after, List.of(attempt.with(OFF)))
                        .getFirst()
                        .describe())
                .doesNotContain("Stoker ends");
    }

    @Test
    void nobodyWaitsForATaskThatTheDriverDoesNotLetGo() {
        assertThat(Pause.NONE.in(Pause.Phase.RETURNING, "the driver failed").isStuck())
                .isTrue();
        assertThat(Pause.NONE.in(Pause.Phase.RETURNING, "").isStuck()).isFalse();
        assertThat(Pause.NONE.noting("it could not give way").isStuck()).isFalse();
    }

    private JobStatus status(long job) {
        return select(job).handle().status();
    }
}

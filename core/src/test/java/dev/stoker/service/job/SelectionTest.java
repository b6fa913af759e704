package dev.stoker.service.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.Attempt;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Outcome;
import dev.stoker.model.SettingValues;
import dev.stoker.model.StopReason;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.TaskState;
import dev.stoker.model.Units;
import dev.stoker.model.Where;
import dev.stoker.service.SteeringFixture;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SelectionTest extends SteeringFixture {
    @Test
    void rangesStatesAndConditionsNarrowEachOther() {
        long job = sweep("x {lr} {seed}", "lr=0.001,0.01", "seed=1..3");
        run(job, 0, 1);
        Attempt running = start(job, 1);

        assertThat(narrow("1", Set.of(TaskState.QUEUED), "lr=1e-3").cancel()).isEqualTo(1);
        assertThat(narrow("1.2..", Set.of(), "seed!=2").hold()).isEqualTo(2);
        assertThat(states(job)).isEqualTo("failed running cancelled held queued held");
        assertThat(retry(narrow("1", Set.of(TaskState.FAILED)))).isEqualTo(1);
        assertThat(narrow("1", Set.of(), "task>4").unhold()).isEqualTo(1);
        assertThat(narrow("1", Set.of(), "lr=5").cancel()).isZero();
        assertThat(states(job)).isEqualTo("queued running cancelled held queued queued");

        source.saveMetrics(
                running, new TaskMetrics(Map.of("loss", 3.0), TaskMetrics.NONE.rungs(), List.of()), Map.of());
        assertThat(narrow("1", Set.of(), "loss>2").running())
                .extracting(Attempt::id)
                .containsExactly(running.id());
    }

    @Test
    void slipsAreRefused() {
        sweep("x {n}", "n=1..4");
        assertThatThrownBy(() -> select("1.3..1")).hasMessageContaining("ends before it starts");
        assertThatThrownBy(() -> select("1.2..4")).hasMessageContaining("there is no task 1.4");
        assertThatThrownBy(() -> narrow("1", Set.of(), "m!=1")).hasMessageContaining("choose from n, task");
    }

    @Test
    void allPassesOverEndedJobsAndThoseWithoutTheName() {
        sweep("x {n}", "n=1");
        sweep("x {m}", "m=1");
        run(sweep("x {n}", "n=1"), 0, 0);
        assertThat(Selection.unfinished(new Inspector(workspace), Set.of(), Where.parse(List.of("n!=5"))))
                .map(Selection::toString)
                .containsExactly("job 1");
    }

    @Test
    void setSaysWhatChangedAndRevivesNothing() {
        long job = submit("x", JobSettings.STALL, Units.HOUR);
        Attempt attempt = start(job, 0);
        SettingValues given = SettingValues.NONE
                .with(JobSettings.TIMEOUT, 8 * Units.HOUR)
                .with(JobSettings.SETUP, "cd x")
                .with(JobSettings.RETRIES, 0);

        assertThat(Adjustment.set(List.of(select(job)), Amendment.of(given, List.of("stall"))))
                .map(Difference::describe)
                .containsExactly(
                        "job 1: --setup is now 'cd x', and was not set; the running task will go on unchanged, unless requeued",
                        "job 1: --timeout is now 8h, and was not set; that also holds for the running task",
                        "job 1: --stall is no longer set, and was 1h; that also holds for the running task");
        finish(attempt, new Outcome.Exited(1));
        assertThat(Adjustment.set(
                        List.of(select(job)), Amendment.of(SettingValues.NONE.with(JobSettings.RETRIES, 2), List.of())))
                .map(Difference::describe)
                .containsExactly("job 1: --retries is now 2, and was 0");
        assertThat(states(job)).isEqualTo("failed");
        assertThatThrownBy(() -> Adjustment.set(List.of(select("1.0")), Amendment.of(given, List.of())))
                .hasMessageContaining("whole job");
        assertThatThrownBy(() -> Amendment.of(given, List.of("timeout"))).hasMessageContaining("both given and unset");
        assertThatThrownBy(() -> Amendment.of(given, List.of("timeot"))).hasMessageContaining("is no setting");
    }

    @Test
    void aRetryOfCancelledTasksWaitsForThoseThatStillShowAsRunning() {
        long job = sweep("x {n}", "n=1..3");
        start(job, 0);
        workspace.queue().cancel(job);
        assertThat(retry(narrow("1", Set.of(TaskState.CANCELLED), "n<3"))).isEqualTo(2);
        assertThat(states(job)).isEqualTo("queued queued cancelled");
    }

    @Test
    void cancellingWhatWaitsSparesTheLinesThatAPipeHasYetToGive() {
        long job = sweep("x {n}", "n=1,2");
        workspace.queue().database().update("UPDATE jobs SET streaming = 1");
        assertThat(narrow("1", Set.of(TaskState.QUEUED)).cancel()).isEqualTo(2);
        workspace.queue().database().update("UPDATE jobs SET tasks = 3");
        assertThat(states(job)).isEqualTo("cancelled cancelled queued");
    }

    @Test
    void aLongerTimeoutIsNotSaidToSaveATaskThatIsBeingEnded() {
        long job = submit("x", JobSettings.TIMEOUT, Units.HOUR);
        source.noteStop(start(job, 0), StopReason.TIMED_OUT);
        assertThat(Adjustment.set(List.of(select(job)), Amendment.of(SettingValues.NONE, List.of("timeout"))))
                .map(Difference::effect)
                .containsExactly("");
    }

    private Selection narrow(String reference, Set<TaskState> states, String... conditions) {
        return select(reference).narrowed(states, Where.parse(List.of(conditions)));
    }
}

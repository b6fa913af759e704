package dev.stoker.service.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Attempt;
import dev.stoker.model.Command;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Outcome;
import dev.stoker.model.SettingValues;
import dev.stoker.model.StopReason;
import dev.stoker.model.TaskMetrics;
import dev.stoker.service.SteeringFixture;
import dev.stoker.service.submit.WorkRequest;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SearchOutcomeTest extends SteeringFixture {
    @ParameterizedTest
    @CsvSource({
        "4000, 1, raise --prune-after",
        "4000, 100,",
        "60, 1,",
        "1, 1, print it once an epoch",
        "5, 9, lower --prune-after"
    })
    void pruningThatBeginsFarTooEarlyOrNeverIsWarnedOf(long reports, int first, @Nullable String advice) {
        long job = submit(
                WorkRequest.of(new Command.Line("train {seed}"), grid("seed=1,2")),
                SettingValues.NONE
                        .with(JobSettings.MINIMIZE, "loss")
                        .with(JobSettings.PRUNE, true)
                        .with(JobSettings.PRUNE_AFTER, first));
        Attempt whole = start(job, 0);
        source.atomically(() -> {
            source.saveMetrics(
                    whole,
                    new TaskMetrics(Map.of("loss", 1.0), new TaskMetrics.Rungs("loss", reports, Map.of()), List.of()),
                    Map.of());
            return true;
        });
        finish(whole, new Outcome.Exited(0));
        finish(start(job, 1), new Outcome.Stopped(StopReason.PRUNED));

        assertThat(new SearchOutcome(select(job).handle().status()).warnings())
                .hasSize(advice == null ? 0 : 1)
                .allSatisfy(warning -> assertThat(warning).contains(advice));
    }

    @Test
    void aRetrySaysWhyItLeavesAPrunedTask() {
        long job = sweep("train {seed}", "seed=1,2");
        finish(start(job, 1), new Outcome.Stopped(StopReason.PRUNED));

        assertThat(retry(select("1.1"))).isZero();
        assertThat(notes).anyMatch(note -> note.startsWith("task 1.1 stays pruned"));
    }

    @Test
    void resumingWithTheGoalTurnedRoundWarnsOfWhatWasPruned() {
        WorkRequest work = WorkRequest.of(new Command.Line("train {seed}"), grid("seed=1"));
        long job = submit(
                work, SettingValues.NONE.with(JobSettings.MINIMIZE, "acc").with(JobSettings.PRUNE, true));
        finish(start(job, 0), new Outcome.Stopped(StopReason.PRUNED));

        submit(work, SettingValues.NONE.with(JobSettings.MAXIMIZE, "acc").with(JobSettings.RESUME, true));
        assertThat(notes).anyMatch(note -> note.contains("job 1 pruned 1 task by --minimize acc"));
    }
}

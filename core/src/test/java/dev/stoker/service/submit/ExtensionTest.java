package dev.stoker.service.submit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.Command;
import dev.stoker.model.JobSettings;
import dev.stoker.model.SettingValues;
import dev.stoker.service.SteeringFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;

class ExtensionTest extends SteeringFixture {
    @Test
    void valuesAreCrossedWithAllThatTheJobHasAndKnownPointsAreLeftOut() {
        long job = sweep("x {lr} {seed}", "lr=a", "seed=1..2");
        assertThat(add(job, "lr=b")).isEqualTo(new Extension.Added(2, 2, 0));
        assertThat(add(job, "seed=1..3")).isEqualTo(new Extension.Added(4, 2, 4));
        assertThat(add(job, "seed=9", "lr=c").tasks()).isEqualTo(1);
        assertThat(add(job, "lr=c", "seed=9").tasks()).isZero();

        assertThat(commands(job)).containsExactly("x a 1", "x a 2", "x b 1", "x b 2", "x a 3", "x b 3", "x c 9");
        assertThat(workspace.jobs().additions(job)).hasSize(3);
        assertThat(notes).noneMatch(note -> note.startsWith("warning"));
        assertThatThrownBy(() -> add(job, "rl=1")).hasMessage("job 1 has no parameter rl; it has lr, seed");
        assertThatThrownBy(() -> add(job, "lr=1..500000")).hasMessageContaining("at most 1 million");
        assertThatThrownBy(() -> add(job, WorkRequest.of(new Command.Line("y"), grid()), 0))
                .hasMessageContaining("a sweep of one command");
        assertThatThrownBy(() -> add(job, WorkRequest.NOTHING, 2)).hasMessageContaining("give -p for this one");
    }

    @Test
    void aFileThatHasGrownAddsOnlyItsNewLinesAndRevivesNothing() throws IOException {
        String file = Files.writeString(root.resolve("lines"), "a {n}\nb {n}\n").toString();
        long job = submit(WorkRequest.lines(file, grid("n=1,2")), SettingValues.NONE);
        select(job).cancel();
        Files.writeString(root.resolve("lines"), "\uFEFFa {n}\r\nb {n}\r\na {n}\r\n");

        assertThat(add(job, WorkRequest.lines(file, grid()), 0)).isEqualTo(new Extension.Added(4, 2, 4));
        assertThat(commands(job)).endsWith("b 2", "a 1", "a 2");
        assertThat(ready(job)).containsExactly(4, 5);
        assertThat(workspace.jobs().get(job).isFinished()).isFalse();
    }

    @Test
    void moreSamplesAreThoseOfALargerSearch() {
        for (List<String> laws : List.of(List.of("lr=loguniform(1e-5,1)"), List.<String>of())) {
            long grown = search(laws, 3);
            add(grown, WorkRequest.NOTHING, 2);
            add(grown, WorkRequest.NOTHING, 4);
            assertThat(commands(grown)).isEqualTo(commands(search(laws, 9)));
        }
    }

    @Test
    void resumingTheFirstCommandOfAGrownJobRunsItsOwnPoints() {
        long grown = sweep("x {n}", "n=1");
        add(grown, "n=2");
        run(grown, 0, 0);
        run(grown, 1, 1);
        long resumed = submit(
                WorkRequest.of(new Command.Line("x {n}"), grid("n=1")),
                SettingValues.NONE.with(JobSettings.RESUME, true));
        assertThat(states(resumed)).isEqualTo("succeeded");
        assertThat(commands(grown)).containsExactly("x 1", "x 2");
    }

    private long search(List<String> laws, int samples) {
        SettingValues given = SettingValues.NONE
                .with(JobSettings.RANDOM, laws)
                .with(JobSettings.SAMPLES, samples)
                .with(JobSettings.SEED, "7");
        return submit(
                WorkRequest.of(
                        new Command.Line("x {lr} {n}"),
                        WorkRequest.Sweep.of(
                                grid(laws.isEmpty() ? "n=1..50" : "n=1,2").axes(), null, given)),
                given);
    }
}

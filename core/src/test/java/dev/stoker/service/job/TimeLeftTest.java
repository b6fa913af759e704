package dev.stoker.service.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class TimeLeftTest {
    @Test
    void queuedTasksTakeThePlacesThatComeFreeFirst() {
        assertThat(TimeLeft.estimate(100, List.of(90L, 20L), 0, 1)).contains(80L);
        assertThat(TimeLeft.estimate(100, List.of(90L, 20L), 1, 1)).contains(110L);
        assertThat(TimeLeft.estimate(100, List.of(90L, 20L), 2, 1)).contains(180L);
        assertThat(TimeLeft.estimate(100, List.of(90L, 20L), 3, 1)).contains(210L);
    }

    @Test
    void aJobThatWaitsRunsAsWideAsItsPrecedent() {
        assertThat(TimeLeft.estimate(100, List.of(), 9, 4)).contains(300L);
    }

    @Test
    void anOverdueTaskTellsNothing() {
        assertThat(TimeLeft.estimate(100, List.of(500L), 0, 1)).isEmpty();
    }
}

package dev.stoker.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Units;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DeviceHealthTest {
    private final DeviceHealth health = new DeviceHealth();

    @BeforeEach
    void failFiveTasksOnOneDevice() {
        IntStream.range(0, 5).forEach(task -> health.failed("a", task, 2, 0));
    }

    @Test
    void aWitnessThatSucceedsElsewhereExcusesTheRest() {
        assertThat(health.setAside(1)).containsOnlyKeys("a");
        assertThat(health.succeeded("b", 9)).containsExactly(0);
        assertThat(health.succeeded("b", 0)).containsExactly(1, 2, 3, 4);
    }

    @Test
    void aRetryThatSucceedsElsewhereDoesSoToo() {
        assertThat(health.succeeded("b", 2)).containsExactly(0, 1, 3, 4);
    }

    @Test
    void aWitnessThatFailsElsewhereClearsTheDevice() {
        health.succeeded("b", 9);

        assertThat(health.failed("b", 0, 2, 1)).isEmpty();
        assertThat(health.setAside(1)).isEmpty();
    }

    @Test
    void aWitnessThatFailsOnTheSuspectAgainClearsNothing() {
        health.succeeded("b", 9);

        assertThat(health.failed("a", 0, 2, Units.HOUR)).containsExactly(0);
        assertThat(health.setAside(Units.HOUR)).containsOnlyKeys("a");
    }

    @Test
    void failureEverywhereIsABadCommand() {
        assertThat(health.failed("b", 9, 2, 1)).isEmpty();
        assertThat(health.setAside(1)).isEmpty();
    }
}

package dev.stoker.service.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Counts;
import dev.stoker.model.Retries;
import dev.stoker.model.TaskState;
import dev.stoker.model.Units;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class DirectoryAssignmentTest {
    private static final Retries THRICE = new Retries(3, 20 * Units.SECOND, Set.of(0));

    @Test
    void itOutlastsTheLongestRetryDelayThoughItDoesNotLinger() {
        assertThat(patience(TaskState.QUEUED, THRICE)).isGreaterThan(80 * Units.SECOND);
    }

    @Test
    void itLeavesAtOnceWhenNoTaskCanBeInARetryDelay() {
        assertThat(patience(TaskState.QUEUED, Retries.NONE)).isLessThan(Units.SECOND);
        assertThat(patience(TaskState.RUNNING, THRICE)).isLessThan(Units.SECOND);
    }

    private static long patience(TaskState lastTask, Retries retries) {
        return DirectoryAssignment.patience(0, false, new Counts(Map.of(lastTask, 1)), Units.MINUTE, retries);
    }
}

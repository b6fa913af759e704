package dev.stoker.service.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.service.SteeringFixture;
import dev.stoker.service.job.Pausing;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LabDemandTest extends SteeringFixture {
    @Test
    void aPausedJobAsksForNoMachine() {
        long job = sweep("echo {n}", "n=1..3");

        new Pausing(select(job), true).request();
        assertThat(LabDemand.of(workspace)).isEmpty();
        new Pausing(select(job), false).request();
        assertThat(LabDemand.of(workspace)).isEqualTo(Map.of(job, 3));
    }
}

package dev.stoker.agent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.JobSpec;
import dev.stoker.model.Policy;
import dev.stoker.service.SteeringFixture;
import org.junit.jupiter.api.Test;

class RosterTest extends SteeringFixture {
    @Test
    void whereTheCpuStandsInForAGpuThereIsOnePlace() {
        JobSpec spec = workspace.jobs().get(store(workspace)).spec();

        assertThat(Roster.cpuSlots(spec, 8)).isEqualTo(8);
        assertThat(Roster.cpuSlots(
                        spec.withTerms(
                                spec.devices(), spec.needs(), spec.policy().with(Policy.Trait.CPU_STANDS_IN)),
                        8))
                .isOne();
    }
}

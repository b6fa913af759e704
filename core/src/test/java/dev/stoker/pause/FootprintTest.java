package dev.stoker.pause;

import static dev.stoker.model.Units.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Reading;
import java.util.List;
import org.junit.jupiter.api.Test;

class FootprintTest {
    private static final long OWN = 1;
    private static final long NEIGHBOUR = 2;

    @Test
    void aTaskReturnsOnlyWithAMarginBesideItsNeighbour() {
        long room = of(5004, process(OWN, 2000), process(NEIGHBOUR, 3000)).room();
        assertThat(of(3004, process(NEIGHBOUR, 3000)).isGone()).isTrue();
        assertThat(of(7744, process(NEIGHBOUR, 7740)).hasRoom(room)).isTrue();
        assertThat(of(7745, process(NEIGHBOUR, 7741)).hasRoom(room)).isFalse();
        assertThat(of(9744, process(OWN, 2000), process(NEIGHBOUR, 7740)).hasRoom(room))
                .as("when it is back already")
                .isTrue();
    }

    @Test
    void withHiddenPidsAllMemoryCountsAndAFullGpuCanStillBeReturnedTo() {
        Footprint full = of(9990);
        assertThat(full.bytes()).isEqualTo(9990 * MIB);
        assertThat(full.isGuess()).isTrue();
        assertThat(full.isGone()).isFalse();
        assertThat(of(4).hasRoom(full.room())).isTrue();
        assertThat(of(500).hasRoom(full.room())).isFalse();
    }

    private static Reading.GpuProcess process(long mark, long mebibytes) {
        return new Reading.GpuProcess(mark, mebibytes * MIB, mark, "user", "python");
    }

    private static Footprint of(long used, Reading.GpuProcess... processes) {
        return Footprint.of(
                new Reading(
                        new Reading.Memory(10_000 * MIB, used * MIB, (10_000 - used) * MIB),
                        0L,
                        null,
                        null,
                        List.of(processes),
                        null),
                OWN);
    }
}

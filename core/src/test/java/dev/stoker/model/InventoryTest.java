package dev.stoker.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class InventoryTest {
    private static final Device KNOWN = new Device(Device.Kind.NVIDIA, "GPU-aa", "0", "", List.of(), Map.of());
    private static final Inventory HEALTHY = Inventory.of(Map.of(KNOWN, Reading.UNKNOWN));
    private static final Inventory LOST =
            Inventory.of(Map.of(Device.unidentified(Device.Kind.NVIDIA, 0), Reading.faulted("lost")));

    @Test
    void aCardThatHasLostItsUuidKeepsItsKey() {
        assertThat(LOST.recalling(HEALTHY)).isEqualTo(Inventory.of(Map.of(KNOWN, Reading.faulted("lost"))));
    }

    @Test
    void aCardThatRecoversGoesByItsUuidAlone() {
        Inventory recovered = HEALTHY.recalling(LOST);

        assertThat(recovered).isEqualTo(HEALTHY);
        assertThat(recovered.reading("gpu:0").fault()).isNotNull();
        assertThat(recovered.reading("id:A").fault()).isNull();
    }
}

package dev.stoker.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Booking;
import dev.stoker.model.Device;
import dev.stoker.model.Hold;
import dev.stoker.model.Inventory;
import dev.stoker.model.Party;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CollisionTest {
    private static final Device A = new Device(Device.Kind.OPAQUE, "A", "A", "", List.of(), Map.of());
    private static final long HOST_MEMORY = 100;

    @Test
    void aShareGivesWayOnlyIfTheDeviceIsOverbooked() {
        assertThat(hits(share(1, "A", 500), List.of(), share(2, "A", 500))).isFalse();
        assertThat(hits(share(1, "A", 500), List.of(), share(2, "A", 501))).isTrue();
        assertThat(hits(share(1, "A", 1000), List.of(), share(2, "B", 1000))).isFalse();
        Hold earlier = share(3, "A", 250);
        assertThat(hits(share(1, "A", 500), List.of(earlier), earlier, share(2, "A", 500)))
                .isTrue();
    }

    @Test
    void aReservationCountsUnlessThePlanHasOpenedIt() {
        Hold reservation = share(0, "A", 1000);
        assertThat(hits(share(1, "A", 1000), List.of(), reservation)).isTrue();
        assertThat(hits(share(1, "A", 1000), List.of(reservation), reservation)).isFalse();
    }

    @Test
    void coresHostMemoryAndPortsAreNotGivenOutTwice() {
        Hold own = onHost(1, 0, 60, 20_000);
        assertThat(hits(own, List.of(), onHost(2, 1, 40, 20_001))).isFalse();
        assertThat(hits(own, List.of(), onHost(2, 0, 40, 20_001))).isTrue();
        assertThat(hits(own, List.of(), onHost(2, 1, 41, 20_001))).isTrue();
        assertThat(hits(own, List.of(), onHost(2, 1, 40, 20_000))).isTrue();
    }

    private static boolean hits(Hold own, List<Hold> known, Hold... current) {
        return new Collision(known, List.of(current), List.of(own), Map.of("A", A), Inventory.NO_DRIVER, HOST_MEMORY)
                .hits(own);
    }

    private static Hold share(long mark, String device, int thousandths) {
        return hold(mark, new Booking(List.of(device), thousandths, 0, List.of(), 0), 0);
    }

    private static Hold onHost(long mark, int core, long memory, int port) {
        return hold(mark, new Booking(List.of(), 0, 0, List.of(core), memory), port);
    }

    private static Hold hold(long mark, Booking booking, int port) {
        return new Hold(new Party("user", "", false), booking, booking.devices(), 0, 0, mark, port);
    }
}

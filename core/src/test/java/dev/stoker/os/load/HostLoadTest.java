package dev.stoker.os.load;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import org.junit.jupiter.api.Test;

class HostLoadTest {
    @Test
    void aCoreIsBusyUnlessItIdlesOrWaitsAndAGuestCountsOnce() {
        HostLoad load = new HostLoad();
        Set<Integer> allowed = Set.of(0, 1);

        assertThat(load.cores("""
                cpu  30 0 0 30 0 0 0 0 0 0
                cpu0 10 0 0 10 0 0 0 0 0 0
                cpu1 10 0 0 10 0 0 0 0 0 0
                cpu2 10 0 0 10 0 0 0 0 0 0
                """, allowed)).isEmpty();
        assertThat(load.cores("""
                cpu0 30 0 5 60 25 0 0 0 20 0
                cpu1 110 0 0 10 0 0 0 0 0 0
                cpu2 60 0 0 60 0 0 0 0 0 0
                """, allowed)).containsExactly(25, 100);
    }
}

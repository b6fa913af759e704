package dev.stoker.service.pool;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class StartTimerTest {
    @Test
    void onlyATimerThatIsNotClosedExpires() throws InterruptedException {
        AtomicBoolean closedOneExpired = new AtomicBoolean();
        CountDownLatch expired = new CountDownLatch(1);

        new StartTimer(Long.MAX_VALUE, () -> closedOneExpired.set(true)).close();
        try (StartTimer _ = new StartTimer(1, expired::countDown)) {
            assertThat(expired.await(3, TimeUnit.MINUTES)).isTrue();
        }

        assertThat(closedOneExpired).isFalse();
    }
}

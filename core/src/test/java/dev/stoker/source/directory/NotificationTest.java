package dev.stoker.source.directory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Units;
import java.nio.file.Path;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NotificationTest {
    @TempDir
    Path requests;

    private int runs;

    @Test
    void aCommandThatWasCutShortIsRunAgainOnceItCannotStillBeRunning() {
        send(0, false);
        send(Units.MINUTE, true);
        assertThat(runs).isEqualTo(1);

        send(Units.HOUR, true);
        send(Units.HOUR, true);
        assertThat(runs).isEqualTo(2);

        Requests.add(requests, false, null);
        send(0, true);
        assertThat(runs).as("after a retry").isEqualTo(3);
    }

    @Test
    void whatTheFirstReleaseHasSentIsNotSentAgain() {
        SharedFiles.create(requests.resolve("notified-0"), UUID.randomUUID() + "\n");

        send(Units.HOUR, true);

        assertThat(runs).isZero();
    }

    private void send(long ageOfClaims, boolean finishes) {
        new Notification(requests, _ -> Optional.of(ageOfClaims)).send(() -> {
            runs++;
            return finishes;
        });
    }
}

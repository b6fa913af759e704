package dev.stoker.json;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Attempt;
import dev.stoker.model.Booking;
import dev.stoker.model.Ending;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Outcome;
import dev.stoker.model.StopReason;
import dev.stoker.model.Usage;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class AttemptJsonTest {
    static Stream<Outcome> outcomes() {
        return Stream.concat(
                Stream.of(
                        new Outcome.Exited(0),
                        new Outcome.Displaced(1, Outcome.Displaced.Cause.FAULTY_DEVICE),
                        new Outcome.Displaced(1, Outcome.Displaced.Cause.SHARED_FAULT),
                        new Outcome.Lost("reboot"),
                        new Outcome.NotStarted()),
                Stream.of(StopReason.values()).map(Outcome.Stopped::new));
    }

    @ParameterizedTest
    @MethodSource("outcomes")
    void anEndingSurvivesStorageAndUnknownStaysUnknown(Outcome outcome) {
        for (Usage usage : List.of(Usage.UNKNOWN, new Usage(1L << 36, null, 0L, 7L))) {
            Ending ending = new Ending(outcome, 1_700_000_000_000L, usage);
            assertThat(AttemptJson.ending(Json.parse(AttemptJson.of(ending).toString())))
                    .isEqualTo(ending);
        }
    }

    @Test
    void aSharedFaultIsStoredUnderACauseThatTheFirstReleaseKnows() {
        Ending ending = new Ending(new Outcome.Displaced(1, Outcome.Displaced.Cause.SHARED_FAULT), 0, Usage.UNKNOWN);
        assertThat(Json.parse(AttemptJson.of(ending).toString()).choice("displaced", Outcome.Displaced.Cause.class))
                .isEqualTo(Outcome.Displaced.Cause.FAULTY_DEVICE);
    }

    @Test
    void aSeatSurvivesStorage() {
        Attempt.Location location = new Attempt.Location(
                "node1",
                new Booking(List.of("GPU-a", "GPU-b"), 500, 1L << 33, List.of(2, 3), 1L << 34),
                List.of("0", "1"),
                29_500,
                new KeeperId("boot", 4242, 1L << 35, Long.MIN_VALUE),
                "1a2b3c4d5e+edits");
        assertThat(AttemptJson.location(Json.parse(AttemptJson.of(location).toString())))
                .isEqualTo(location);
    }
}

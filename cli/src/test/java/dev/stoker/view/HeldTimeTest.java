package dev.stoker.view;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Attempt;
import dev.stoker.model.Booking;
import dev.stoker.model.Ending;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Needs;
import dev.stoker.model.Outcome;
import dev.stoker.model.TaskId;
import dev.stoker.model.Usage;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class HeldTimeTest {
    private final HeldTime held = new HeldTime(1000);

    private Attempt start(int id, long at) {
        Booking booking = new Booking(List.of("GPU-0"), Needs.WHOLE, 0, List.of(), 0);
        Attempt.Location location =
                new Attempt.Location("here", booking, List.of("0"), 0, new KeeperId("", 0, 0, 0), "");
        Attempt attempt = new Attempt(id, new TaskId(1, id), 1, at, location, "", null, null);
        held.started(attempt);
        return attempt;
    }

    private void end(Attempt attempt, long at, @Nullable Long utilisation, @Nullable Long busySms) {
        held.ended(attempt.ended(new Ending(new Outcome.Exited(0), at, new Usage(null, null, utilisation, busySms))));
    }

    @Test
    void aDeviceWithoutReadingsIsOnlyHeldAndOnlySinceTheRunBegan() {
        end(start(0, 0), 2000, null, null);
        end(start(1, 3000), 4000, null, null);

        assertThat(held.share(4000)).isEqualTo("; devices held 50% of the time");
        assertThat(held.computing()).isEmpty();
    }

    @Test
    void aJobThatComputedNothingIsToldSo() {
        end(start(0, 1000), 2000, 0L, null);

        assertThat(held.computing()).hasValue("While held, the GPUs computed 0% of the time.");
    }

    @Test
    void aCrowdedSecondCountsOnce() {
        end(start(0, 1000), 10_000, 10L, 0L);
        IntStream.rangeClosed(1, 14)
                .mapToObj(id -> start(id, 10_000))
                .toList()
                .forEach(attempt -> end(attempt, 11_000, 100L, 50L));

        assertThat(held.share(10_000)).contains("100%");
        assertThat(held.computing())
                .hasValue("While held, the GPUs computed 19% of the time, and on average 5% of their SMs were busy.");
    }

    @Test
    void oneReadingAmongManyUnreadTasksClaimsNothing() {
        end(start(0, 1000), 1100, 100L, 100L);
        end(start(1, 1100), 1400, null, null);

        assertThat(held.computing()).isEmpty();
    }
}

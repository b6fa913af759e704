package dev.stoker.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Attempt;
import dev.stoker.model.Booking;
import dev.stoker.model.Origin;
import dev.stoker.model.Outcome;
import dev.stoker.model.Policy;
import dev.stoker.model.StopReason;
import dev.stoker.model.TaskId;
import dev.stoker.os.Fd;
import dev.stoker.os.Marks;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeeperTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"INT", "TERM", "USR2"})
    void aTaskThatSavesAndExitsWithZeroAtItsAllocationsEndIsHandedBack(String signal) {
        Keeper keeper;
        try (Fd nothing = Fd.open(Path.of("/dev/null"), Fd.READ)) {
            keeper = Keeper.start(
                    folder,
                    Marks.fresh(),
                    new Origin("/", "/", 0, "", false, ""),
                    Map.of("PATH", "/usr/bin:/bin"),
                    nothing,
                    nothing,
                    Policy.DEFAULT.with(Policy.Trait.IN_ALLOCATION));
        }
        try {
            assertThat(run(keeper, "trap 'exit 0' " + signal + "; kill -" + signal + " $PPID $$; exit 1"))
                    .isEqualTo(new Outcome.Stopped(StopReason.HANDED_BACK));
            assertThat(run(keeper, "exit 3")).isEqualTo(new Outcome.Exited(3));
        } finally {
            keeper.retire();
        }
    }

    private Outcome run(Keeper keeper, String line) {
        Booking booking = new Booking(List.of(), 0, 0, List.of(), 0);
        Attempt attempt = new Attempt(
                1,
                new TaskId(1, 0),
                1,
                0,
                new Attempt.Location("host", booking, List.of(), 0, keeper.id(), ""),
                folder + "/log",
                null,
                null);
        assertThat(keeper.run(attempt, new Keeper.Order(List.of("bash", "-c", line), Map.of("STOKER_TASK", "0"), "")))
                .isTrue();
        return Objects.requireNonNull(keeper.report(attempt));
    }
}

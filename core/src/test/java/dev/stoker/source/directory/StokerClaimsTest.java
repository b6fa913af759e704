package dev.stoker.source.directory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Attempt;
import dev.stoker.model.Booking;
import dev.stoker.model.Command;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Ending;
import dev.stoker.model.JobSpec;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Needs;
import dev.stoker.model.Origin;
import dev.stoker.model.Outcome;
import dev.stoker.model.Policy;
import dev.stoker.model.Retries;
import dev.stoker.model.Standing;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskState;
import dev.stoker.model.Usage;
import dev.stoker.model.Work;
import dev.stoker.source.Source;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StokerClaimsTest {
    private static final Ending SUCCESS = new Ending(new Outcome.Exited(0), 1, Usage.UNKNOWN);

    /** With no lease at all, a runner that has not renewed between two looks is dead. */
    private final Manifest manifest = new Manifest(
            new JobSpec(
                    "",
                    "true",
                    Work.of(new Command.Line("true")),
                    new Origin("/", "/", 0, "", false, ""),
                    DeviceChoice.ANY,
                    Needs.ONE_DEVICE,
                    Policy.DEFAULT),
            1000,
            "0",
            0,
            0);

    @TempDir
    Path root;

    @Test
    void ofTwoRunnersThatFindOneStaleClaimOnlyOneGetsTheTaskAndTheOwnerRecordsNothing() {
        StokerClaims owner = runner();
        assertThat(owner.claim(attempt(1, 1))).isTrue();
        List<StokerClaims> others = List.of(runner(), runner());

        others.forEach(other -> other.poll(Set.of()));
        others.forEach(other -> other.poll(Set.of()));

        assertThat(others)
                .allSatisfy(other -> assertThat(other.free(1)).containsExactly(new Source.Candidate(0, 2, false)));
        assertThat(others.getFirst().claim(attempt(2, 2))).isTrue();
        assertThat(others.getLast().claim(attempt(3, 2))).isFalse();
        assertThat(owner.finish(attempt(1, 1), SUCCESS, Retries.NONE)).isNull();
        assertThat(runner().counts().of(TaskState.RUNNING)).isEqualTo(1);
    }

    @Test
    void aRunnerThatRenewsKeepsItsClaimAndMayRepeatItsResult() {
        StokerClaims owner = runner();
        owner.claim(attempt(1, 1));
        StokerClaims other = runner();

        other.poll(Set.of());
        owner.renew();

        assertThat(other.poll(Set.of())).isFalse();
        Standing first = owner.finish(attempt(1, 1), SUCCESS, Retries.NONE);
        assertThat(owner.finish(attempt(1, 1), SUCCESS, Retries.NONE))
                .isEqualTo(first)
                .isEqualTo(Standing.FRESH.in(TaskState.SUCCEEDED));
    }

    @Test
    void aDamagedStepIsTakenOverLikeADeadClaim() throws IOException {
        runner().claim(attempt(1, 1));
        Files.writeString(root.resolve("tasks/0/0.2"), "\0\0");
        StokerClaims other = runner();

        other.poll(Set.of());
        other.poll(Set.of());

        assertThat(other.free(1)).containsExactly(new Source.Candidate(0, 2, false));
    }

    private StokerClaims runner() {
        StokerClaims claims = new StokerClaims(new SharedDirectory(root.toString()), manifest, Policy.DEFAULT);
        claims.renew();
        return claims;
    }

    private static Attempt attempt(long id, int number) {
        Booking booking = new Booking(List.of(), 0, 0, List.of(), 0);
        Attempt.Seat seat = new Attempt.Seat("host", booking, List.of(), 0, new KeeperId("", 0, 0, id), "");
        return new Attempt(id, new TaskId(0, 0), number, 0, seat, "", null, null);
    }
}

package dev.stoker.source.directory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.Attempt;
import dev.stoker.model.Booking;
import dev.stoker.model.Command;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Ending;
import dev.stoker.model.Incidents;
import dev.stoker.model.JobSpec;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Needs;
import dev.stoker.model.Origin;
import dev.stoker.model.Outcome;
import dev.stoker.model.Policy;
import dev.stoker.model.Retries;
import dev.stoker.model.RetryState;
import dev.stoker.model.StopReason;
import dev.stoker.model.StorageException;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskState;
import dev.stoker.model.Usage;
import dev.stoker.model.Work;
import dev.stoker.os.Disk;
import dev.stoker.source.Source;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StokerClaimsTest {
    private static final Ending SUCCESS = new Ending(new Outcome.Exited(0), 1, Usage.UNKNOWN);
    private static final Ending HANDED_BACK = new Ending(new Outcome.NotStarted(), 1, Usage.UNKNOWN);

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
    void anIncidentIsStoredWhileItsAttemptRunsAndOutlivesItsAgent() {
        StokerClaims owner = runner();
        Incidents incidents = Incidents.NONE.withOtherGpus(List.of("3"));
        owner.claim(attempt(1, 1));
        owner.annotate(attempt(1, 1).with(incidents));

        StokerClaims heir = runner();
        heir.poll(Set.of());
        heir.poll(Set.of());

        Attempt lost = new SharedDirectory(root.toString()).read(0, 3).attempt();
        assertThat(lost.incidents()).isEqualTo(incidents);
        assertThat(lost.ending().outcome().describe()).contains("lease lapsed");
        assertThat(root.resolve("noteworthy/0")).exists();
        assertThat(owner.finish(attempt(1, 1), SUCCESS, Retries.NONE)).isNull();
    }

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
        RetryState first = owner.finish(attempt(1, 1), SUCCESS, Retries.NONE);
        assertThat(owner.finish(attempt(1, 1), SUCCESS, Retries.NONE))
                .isEqualTo(first)
                .isEqualTo(RetryState.FRESH.in(TaskState.SUCCEEDED));
    }

    @Test
    void aTaskMayOutlastSoManyAllocationsAtNoOtherCost() {
        StokerClaims agent = runner().boundingHandBacks(4);
        Ending outlasted = new Ending(new Outcome.Stopped(StopReason.OUT_OF_TIME), 1, Usage.UNKNOWN);
        List<RetryState> results = new ArrayList<>();

        for (int number = 1; number <= 5; number++) {
            agent.claim(attempt(number, number));
            results.add(agent.finish(attempt(number, number), outlasted, Retries.NONE));
        }

        assertThat(results.subList(0, 4)).containsOnly(RetryState.FRESH);
        assertThat(results.getLast().state()).isEqualTo(TaskState.TIMED_OUT);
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

    @Test
    void aStepThatWasHalfWrittenIsReadAgainBeforeItIsTakenOver() throws IOException {
        StokerClaims owner = runner();
        owner.claim(attempt(1, 1));
        Path step = root.resolve("tasks/0/0.1");
        String claim = Files.readString(step);
        Files.writeString(step, "");
        StokerClaims other = runner();
        other.poll(Set.of());

        Files.writeString(step, claim);
        other.poll(Set.of());

        assertThat(owner.finish(attempt(1, 1), SUCCESS, Retries.NONE)).isNotNull();
    }

    @Test
    void aTaskThatAnotherRunnerGotFirstIsNotOfferedAgain() {
        StokerClaims owner = runner();
        for (int index = 0; index < SharedDirectory.FOLDER_TASKS; index++) {
            owner.claim(attempt(index, 100 + index, 1));
        }
        owner.finish(attempt(100, 1), HANDED_BACK, Retries.NONE);
        StokerClaims other = runner();
        owner.claim(attempt(2, 2));

        assertThat(other.claim(attempt(3, 2))).isFalse();

        assertThat(other.free(1)).containsExactly(new Source.Candidate(SharedDirectory.FOLDER_TASKS, 1, false));
    }

    @Test
    void aTurnThatFailedAfterClaimingATaskAgainCanRepeatItsResult() {
        StokerClaims owner = runner();
        owner.claim(attempt(1, 1));
        RetryState first = owner.finish(attempt(1, 1), HANDED_BACK, Retries.NONE);
        owner.claim(attempt(2, 2));

        owner.poll(Set.of(1L));

        assertThat(owner.finish(attempt(1, 1), HANDED_BACK, Retries.NONE)).isEqualTo(first);
        assertThat(owner.claim(attempt(3, 3))).isTrue();
    }

    @Test
    void aCancelledTaskOfADeadRunnerDoesNotRunAgain() {
        runner().claim(attempt(1, 1));
        Requests.add(root.resolve("requests"), null, 1L);
        StokerClaims other = runner();

        other.poll(Set.of());
        other.poll(Set.of());

        assertThat(other.counts().of(TaskState.CANCELLED)).isEqualTo(1);
        assertThat(other.free(1)).containsExactly(new Source.Candidate(1, 1, false));
    }

    @Test
    void aCancelledJobIsSettledWhenItsRunnerIsDeadAndCanBeRetried() {
        runner().claim(attempt(1, 1));
        SharedJob job = new SharedJob(new SharedDirectory(root.toString()), manifest);

        job.cancel(null);

        assertThat(job.refresh().of(TaskState.CANCELLED)).isEqualTo(1000);
        assertThat(job.task(0).state()).isEqualTo(TaskState.CANCELLED);
        assertThat(job.attempts(0).getFirst().ending()).isNotNull();
        assertThat(job.retry(null)).isEqualTo(1000);
        assertThat(runner().free(1)).containsExactly(new Source.Candidate(0, 2, false));
    }

    @Test
    void aHeartbeatThatWasRemovedIsWrittenAgain() {
        StokerClaims owner = runner();
        Disk.list(root.resolve("machines")).forEach(Disk::discard);

        owner.renew();

        assertThat(SharedFiles.names(root.resolve("machines"))).hasSize(1);
    }

    @Test
    void aDirectoryThatHasVanishedIsNotMadeAgain() {
        StokerClaims owner = runner();
        Disk.removeTree(root);

        assertThatThrownBy(owner::renew).isInstanceOf(StorageException.class);
        assertThatThrownBy(() -> owner.log(0, 1)).isInstanceOf(StorageException.class);
        assertThatThrownBy(() -> owner.claim(attempt(1, 1))).isInstanceOf(StorageException.class);
        assertThat(root).doesNotExist();
    }

    @Test
    void aPausedJobHasNoWorkForAPool() {
        runner().claim(attempt(1, 1));
        SharedJob job = new SharedJob(new SharedDirectory(root.toString()), manifest);

        new SharedPauses(root.toString()).setJob(true);
        job.refresh();
        assertThat(job.outstanding().of(TaskState.QUEUED)).isZero();
        assertThat(job.outstanding().unsettled()).isEqualTo(1000);
        new SharedPauses(root.toString()).setJob(false);
        job.refresh();
        assertThat(job.outstanding().of(TaskState.QUEUED)).isEqualTo(999);
    }

    private StokerClaims runner() {
        StokerClaims claims = new StokerClaims(new SharedDirectory(root.toString()), manifest, Policy.DEFAULT);
        claims.renew();
        return claims;
    }

    static Attempt attempt(long id, int number) {
        return attempt(0, id, number);
    }

    private static Attempt attempt(int index, long id, int number) {
        Booking booking = new Booking(List.of(), 0, 0, List.of(), 0);
        Attempt.Location location = new Attempt.Location("host", booking, List.of(), 0, new KeeperId("", 0, 0, id), "");
        return new Attempt(id, new TaskId(0, index), number, 0, location, "", null, null);
    }
}

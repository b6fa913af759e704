package dev.stoker.source.directory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.stoker.json.Damage;
import dev.stoker.model.Axis;
import dev.stoker.model.Command;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Ending;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Needs;
import dev.stoker.model.Origin;
import dev.stoker.model.Outcome;
import dev.stoker.model.Policy;
import dev.stoker.model.Retries;
import dev.stoker.model.RetryState;
import dev.stoker.model.Shuffle;
import dev.stoker.model.StokerException;
import dev.stoker.model.StopReason;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.Usage;
import dev.stoker.model.UsageException;
import dev.stoker.model.Work;
import dev.stoker.os.Disk;
import dev.stoker.source.Source;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.lifecycle.AfterProperty;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Whatever a shared directory's files hold, a runner goes on or is told why it cannot. */
class ClaimReadersTest {
    private static final String SEED = "4711";
    private static final Manifest MANIFEST = new Manifest(
            new JobSpec(
                    "name",
                    "true",
                    new Work(
                            new Command.Line("true {n}"),
                            List.of(),
                            1,
                            List.of(Axis.parse("n=a,01..09")),
                            new Shuffle(1, 10)),
                    new Origin("/", "/", 0, "", false, ""),
                    DeviceChoice.ANY,
                    Needs.ONE_DEVICE,
                    Policy.DEFAULT),
            10,
            "0",
            Units.SECOND,
            0);
    private static final List<Outcome> OUTCOMES = List.of(
            new Outcome.Exited(0),
            new Outcome.Exited(3),
            new Outcome.Displaced(1, Outcome.Displaced.Cause.OUT_OF_SHARED_MEMORY),
            new Outcome.Stopped(StopReason.TIMED_OUT),
            new Outcome.Lost("é\uDCFF\n"),
            new Outcome.NotStarted());

    private final Path root = Files.createTempDirectory("stoker-claims-");
    private final SharedDirectory directory = new SharedDirectory(root.toString());

    ClaimReadersTest() throws IOException {}

    @AfterEach
    @AfterProperty
    void remove() {
        Disk.removeTree(root);
    }

    @Property(seed = SEED, tries = 300)
    void aStepIsReadBackAsItWasWritten(@ForAll long seed) {
        TaskRecord step = step(new Random(seed));

        assertThat(TaskRecord.parse(step.step(), step.text(), new TaskId(0, 0), number -> ""))
                .isEqualTo(step);
    }

    @Property(seed = SEED, tries = 250)
    void aDamagedStepLeavesItsTaskSettledOrClaimable(@ForAll long seed) throws IOException {
        Random random = new Random(seed);
        Disk.removeTree(directory.tasks());
        directory.prepareFolder(0);
        Files.write(directory.step(0, 1), Text.encode(Damage.of(step(random).text(), random)));

        assertGoesOn();
    }

    @Test
    void aStrayFileWithAHugeStepNumberIsTakenOverLikeADeadClaim() throws IOException {
        directory.prepareFolder(0);
        Files.createFile(directory.step(0, 20_261_225));

        assertGoesOn();
    }

    @Property(seed = SEED, tries = 1000)
    void aDamagedManifestGivesItsTasksOrIsRefusedByName(@ForAll long seed) {
        String text = Damage.of(MANIFEST.json().toString(), new Random(seed));
        Manifest read;
        try {
            read = Manifest.parse(text, "stoker.json");
        } catch (StokerException | UsageException e) {
            assertThat(e).hasMessageStartingWith("stoker.json ");
            return;
        }
        assertThatCode(() -> {
                    for (int index : List.of(0, read.tasks() - 1)) {
                        read.spec().work().point(index, (kind, position) -> "").command(new TaskId(0, index));
                    }
                })
                .as(text)
                .doesNotThrowAnyException();
    }

    @Property(seed = SEED, tries = 100)
    void aDamagedRequestHidesNoLaterOne(@ForAll long seed) throws IOException {
        Disk.removeTree(directory.requests());
        Requests.add(directory.requests(), false, 5L);
        Path first = directory.requests().resolve("1");
        Files.write(first, Text.encode(Damage.of(Files.readString(first), new Random(seed))));
        Requests.add(directory.requests(), true, 6L);

        Requests read = Requests.NONE.advance(directory.requests());

        assertThat(read.cancelled()).isTrue();
        assertThat(read.stopped()).contains(6L);
    }

    @Property(seed = SEED, tries = 300)
    void aHeartbeatIsReadWholeOrNotAtAll(@ForAll long counter, @ForAll @IntRange(max = 120) int written) {
        Heartbeat beat = new Heartbeat("nœud", 7, counter, false, 0);

        assertThat(Heartbeat.parse(beat.text().substring(0, written), 0)).isIn(Optional.empty(), Optional.of(beat));
        assertThat(Heartbeat.parse(beat.text(), 0)).contains(beat);
    }

    @Property(seed = SEED, tries = 2000)
    void anyOctoRunLockHasAnAge(@ForAll("timestamps") String timestamp) {
        long age = OctoLayout.lockAge(root.resolve("absent"), "pid\n" + timestamp + "\n");

        assertThat(OctoLayout.age(timestamp).isPresent()).isEqualTo(age != 0);
    }

    @Provide
    Arbitrary<String> timestamps() {
        return Combinators.combine(
                        Arbitraries.of("2020", "0000", "9999", "+999999999", "-999999999", "20", ""),
                        Arbitraries.of("-03-29", "-02-30", "-12-31", "/1/1"),
                        Arbitraries.of("T02:30:00.000001", " 02:30:00", "T24:00", "T02:30:00Z", "", "\0"))
                .as((year, day, time) -> year + day + time);
    }

    private void assertGoesOn() {
        // With no lease at all, a claim is stale at the second look.
        Manifest impatient = new Manifest(MANIFEST.spec(), 1, "0", 0, 0);
        StokerClaims runner = new StokerClaims(directory, impatient, Policy.DEFAULT);
        runner.poll(Set.of());
        runner.poll(Set.of());
        List<Source.Candidate> free = runner.free(1);

        assertThat(runner.counts().total()).isOne();
        boolean delayed = directory.read(0, 1).delay() > 0;
        if (!runner.isSettled() && !delayed) {
            assertThat(free).as("the task is offered").hasSize(1);
            assertThat(free.getFirst().number()).isPositive();
            assertThat(runner.claim(StokerClaimsTest.attempt(2, free.getFirst().number())))
                    .isTrue();
        }
    }

    private static TaskRecord step(Random random) {
        TaskRecord claim = TaskRecord.UNTOUCHED.next(
                "a1",
                RetryState.FRESH.in(TaskState.RUNNING),
                StokerClaimsTest.attempt(random.nextLong(), random.nextInt(1, 9)));
        Ending ending = new Ending(
                OUTCOMES.get(random.nextInt(OUTCOMES.size())),
                random.nextLong(1L << 42),
                new Usage(1L, null, 0L, null));
        return random.nextInt(3) == 0 ? claim : claim.ended("b2", ending, new Retries(random.nextInt(2), 0, Set.of(0)));
    }
}

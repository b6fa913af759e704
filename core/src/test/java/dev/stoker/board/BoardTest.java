package dev.stoker.board;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.json.Damage;
import dev.stoker.json.Json;
import dev.stoker.model.Booking;
import dev.stoker.model.Hold;
import dev.stoker.model.Inventory;
import dev.stoker.model.Needs;
import dev.stoker.model.Party;
import dev.stoker.model.Units;
import dev.stoker.model.Waiter;
import dev.stoker.os.Disk;
import dev.stoker.os.Machine;
import dev.stoker.os.Self;
import dev.stoker.plan.Demand;
import dev.stoker.plan.Occupant;
import dev.stoker.plan.Plan;
import dev.stoker.plan.Planner;
import dev.stoker.plan.Sharing;
import dev.stoker.plan.Snapshot;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.lifecycle.AfterProperty;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class BoardTest {
    private static final Hold RESERVATION = hold(0);

    private final Path directory;

    BoardTest() throws IOException {
        directory = Files.createTempDirectory("stoker-board-");
    }

    @AfterEach
    @AfterProperty
    void remove() {
        Disk.removeTree(directory);
    }

    @Test
    void aHoldCountsWhileItsFileIsOpen() {
        Post post = new Board(directory).post(7);
        post.show(hold(7));
        assertThat(new Board(directory).read(0).holds()).containsExactly(hold(7));

        post.detach();
        assertThat(new Board(directory).read(0).holds()).isEmpty();
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void aFileThatNeverShowedAHoldGoesWithItsOwner() {
        Post post = new Board(directory).post(7);
        new Board(directory).read(0);
        assertThat(directory).isNotEmptyDirectory();

        post.detach();
        new Board(directory).read(0);

        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void aHoldComesBackAfterACleaner() {
        Post post = new Board(directory).post(7);
        post.show(hold(7));
        Disk.removeTree(directory);

        post.renew(0);

        assertThat(new Board(directory).read(0).holds()).containsExactly(hold(7));
        post.remove();
    }

    @Test
    void aReservationLastsUntilItsTime() {
        new Board(directory).reserve(RESERVATION);

        assertThat(new Board(directory).read(999).holds()).containsExactly(RESERVATION);
        assertThat(new Board(directory).read(1000).holds()).isEmpty();
    }

    @Test
    void aLivingFileOfANewerVersionIsReported() {
        Post post = new Board(directory).post(7);
        post.write("{\"version\":2}");

        assertThat(new Board(directory).read(0).newer()).hasSize(1);
        post.remove();
    }

    @Property(seed = "4711", tries = 1000)
    void noContentCrashesTheReaderOrThePlanner(@ForAll long seed) {
        Random random = new Random(seed);
        Waiter waiter =
                new Waiter(RESERVATION.party(), Needs.ONE_DEVICE, List.of("id:A"), 1, new Waiter.Rank(0, 0, 0, 0));
        Json whole = random.nextBoolean() ? BoardJson.of(hold(7)) : BoardJson.of(List.of(waiter));
        Post post = new Board(directory).post(7);
        post.write(Damage.of(whole.toString(), random));
        post.renew(0);

        Board.View view = new Board(directory).read(0);

        post.remove();
        assertThat(view.holds()).allSatisfy(hold -> {
            assertThat(hold.ids()).hasSameSizeAs(hold.booking().devices());
            assertThat(hold.party().purpose()).doesNotContain("\033");
        });
        List<Demand> demands =
                new ArrayList<>(view.waiters().stream().map(Demand::foreign).toList());
        demands.add(new Demand(
                1,
                new Waiter(waiter.party(), waiter.needs(), List.of("id:B"), 1, waiter.rank()),
                0,
                0,
                0,
                false,
                Sharing.BY_BOOKINGS));
        Plan plan = Planner.plan(new Snapshot(
                Map.of(),
                Inventory.NO_DRIVER,
                view.holds().stream().map(Occupant::foreign).toList(),
                demands,
                Map.of(),
                new Snapshot.Host(List.of(0), Units.GIB, 8),
                0));
        assertThat(plan.placements())
                .as("a device that nobody names is still given out")
                .hasSize(1);
    }

    @Property(seed = "4711", tries = 200)
    void eachPostReplacesTheLastWhateverTheirLengths(@ForAll long seed) {
        Random random = new Random(seed);
        Post post = new Board(directory).post(7);
        for (int i = 0; i < 4; i++) {
            List<String> ids = Stream.generate(() -> "\"é\uDCFF" + random.nextLong())
                    .limit(random.nextInt(6))
                    .toList();
            Booking booking = new Booking(
                    ids.stream().map(id -> "id:" + id).toList(),
                    random.nextInt(1001),
                    random.nextLong(1L << 50),
                    List.of(random.nextInt(512)),
                    random.nextLong(1L << 50));
            Hold hold = new Hold(
                    RESERVATION.party(), booking, ids, random.nextLong(1L << 60), 0, 7, random.nextInt(65_536));

            post.show(hold);

            assertThat(new Board(directory).read(0).holds()).containsExactly(hold);
        }
        post.remove();
    }

    private static Hold hold(long mark) {
        Party party = new Party(Machine.userName(Self.uid()), "thèse", false);
        return new Hold(party, new Booking(List.of("id:A"), 1000, 0, List.of(), 0), List.of("A"), 1, 1000, mark, 0);
    }
}

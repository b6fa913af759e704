package dev.stoker.board;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;
import static org.assertj.core.api.Assertions.within;

import dev.stoker.json.Damage;
import dev.stoker.model.Booking;
import dev.stoker.model.Hold;
import dev.stoker.model.Inventory;
import dev.stoker.model.Needs;
import dev.stoker.model.Party;
import dev.stoker.model.Units;
import dev.stoker.model.Waiter;
import dev.stoker.os.CFunction;
import dev.stoker.os.Disk;
import dev.stoker.os.Fd;
import dev.stoker.os.Machine;
import dev.stoker.os.Poll;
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
    private static final List<String> DEVICES = List.of("id:A", "id:B");
    private static final Waiter WAITER =
            new Waiter(RESERVATION.party(), Needs.ONE_DEVICE, List.of("id:A"), 1, new Waiter.Rank(0, 0, 0, 0));

    private final Path root;
    private final Path directory;

    BoardTest() throws IOException {
        root = Files.createTempDirectory("stoker-board-");
        directory = Files.createDirectory(root.resolve("board"));
    }

    @AfterEach
    @AfterProperty
    void remove() {
        Disk.removeTree(root);
    }

    @Test
    void aHoldCountsWhileItsFileIsOpen() {
        Post post = board().post(7);
        post.show(hold(7));
        assertThat(read().holds()).containsExactly(hold(7));

        post.detach();
        assertThat(read().holds()).isEmpty();
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void aFileThatNeverShowedAHoldGoesWithItsOwner() {
        Post post = board().post(7);
        read();
        assertThat(directory).isNotEmptyDirectory();

        post.detach();
        board().read(System.currentTimeMillis());

        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void aHoldComesBackAfterACleaner() {
        Post post = board().post(7);
        post.show(hold(7));
        Disk.removeTree(directory);

        post.renew(0);

        assertThat(read().holds()).containsExactly(hold(7));
        post.remove();
    }

    @Test
    void aRemovedHoldCountsForAsLongAsItsKeeperLives() {
        Post post = board().post(7);
        post.show(hold(7));
        Fd keepers = new Fd(CFunction.libc("dup").system(post.beaconFd().number()));
        assertThat(board().heldUnseen(DEVICES, read())).isEmpty();

        Disk.removeTree(directory);
        assertThat(board().heldUnseen(DEVICES, read())).containsExactly("id:A");
        assertThat(new Board(root.resolve("other"), root).heldUnseen(DEVICES, Board.View.EMPTY))
                .isEmpty();

        post.renew(0);
        post.detach();
        assertThat(read().holds()).containsExactly(hold(7));

        keepers.close();
        assertThat(read().holds()).isEmpty();
        assertThat(board().heldUnseen(DEVICES, read())).isEmpty();
    }

    @Test
    void whatAStalledProcessHasPostedLapsesUnlessATaskUsesIt() {
        Board stalled = board();
        List<Post> posts = List.of(stalled.post(7), stalled.post(8), stalled.post(9));
        posts.get(0).showBriefly(hold(7));
        posts.get(1).show(hold(8));
        posts.get(2).show(hold(9));
        posts.get(2).letLapse();
        stalled.showWaiters(List.of(WAITER));

        while (read().holds().size() > 1 || !read().waiters().isEmpty()) {
            Poll.pause(20);
        }

        assertThat(read().holds()).containsExactly(hold(8));
        assertThat(board().heldUnseen(DEVICES, read())).isEmpty();
        posts.forEach(Post::remove);
        stalled.showWaiters(List.of());
    }

    @Test
    void onlyTheLockOfAnOlderStokerIsWaitedFor() {
        try (Fd lock = Fd.open(directory, Fd.READ)) {
            assertThat(lock.tryLock(false)).isTrue();
            assertThat(board().awaitUnlocked(0)).isTrue();
            assertThat(lock.tryLock(true)).isTrue();
            assertThat(board().awaitUnlocked(0)).isFalse();
        }
    }

    @Test
    void aHoldOfAnOlderStokerLivesByItsSharedLockAndNotByAReadersLock() throws IOException {
        Path file = Files.writeString(
                directory.resolve("hold-7"), BoardJson.of(hold(7)).toString());
        try (Fd lock = Fd.open(file, Fd.READ)) {
            assertThat(lock.tryLock(false)).isTrue();
            assertThat(read().holds()).containsExactly(hold(7));
            assertThat(lock.tryLock(true)).isTrue();
            assertThat(read().holds()).isEmpty();
        }
    }

    @Test
    void aReservationSurvivesACleanerAndEndsWhenItIsReleased() {
        Hold reservation = RESERVATION.shifted(System.currentTimeMillis() + Units.HOUR);
        String name = board().reserve(reservation, cause -> fail(cause));
        assertThat(read().holds()).containsExactly(reservation);

        Disk.removeTree(directory);
        assertThat(read().reservations()).containsExactly(Map.entry(name, reservation));
        assertThat(new Board(root.resolve("other"), root.resolve("copies"))
                        .read(0)
                        .holds())
                .isEmpty();

        board().release(name);
        assertThat(read().holds()).isEmpty();
    }

    @Test
    void aReservationLastsItsTimeWhateverTheClockIsSetTo() {
        long now = System.currentTimeMillis();
        board().reserve(RESERVATION.shifted(now + Units.HOUR), cause -> fail(cause));
        board().reserve(RESERVATION.shifted(now - Units.HOUR), cause -> fail(cause));

        for (long step : List.of(-Units.DAY, Units.DAY)) {
            assertThat(board().read(System.currentTimeMillis() + step).holds())
                    .singleElement()
                    .satisfies(
                            hold -> assertThat(hold.until()).isCloseTo(now + step + Units.HOUR, within(Units.MINUTE)));
        }
        assertThat(Disk.list(directory)).hasSize(1);
        assertThat(Disk.list(root.resolve("copies"))).hasSize(1);
    }

    @Test
    void aLivingFileOfANewerVersionIsReported() {
        try (BoardFile file = new BoardFile(directory.resolve("hold-7"))) {
            file.write("{\"version\":2}");

            assertThat(read().newer()).hasSize(1);
        }
    }

    @Property(seed = "4711", tries = 1000)
    void noContentCrashesTheReaderOrThePlanner(@ForAll long seed) {
        Random random = new Random(seed);
        String whole = random.nextBoolean()
                ? BoardJson.dated(hold(7))
                : BoardJson.of(List.of(WAITER)).toString();
        Board.View view;
        try (BoardFile file = new BoardFile(directory.resolve("hold-7"))) {
            file.write(Damage.of(BoardJson.lapsing(whole, Units.HOUR), random));
            view = read();
            file.discard();
        }

        assertThat(view.holds()).allSatisfy(hold -> {
            assertThat(hold.ids()).hasSameSizeAs(hold.booking().devices());
            assertThat(hold.party().purpose()).doesNotContain("\033");
        });
        List<Demand> demands =
                new ArrayList<>(view.waiters().stream().map(Demand::foreign).toList());
        demands.add(new Demand(
                1,
                new Waiter(WAITER.party(), WAITER.needs(), List.of("id:B"), 1, WAITER.rank()),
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
        Post post = board().post(7);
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

            assertThat(read().holds()).containsExactly(hold);
        }
        post.remove();
    }

    private Board board() {
        return new Board(directory, root.resolve("copies"));
    }

    private Board.View read() {
        return board().read(System.currentTimeMillis());
    }

    private static Hold hold(long mark) {
        Party party = new Party(Machine.userName(Self.uid()), "thèse", false);
        return new Hold(party, new Booking(List.of("id:A"), 1000, 0, List.of(), 0), List.of("A"), 1, 1000, mark, 0);
    }
}

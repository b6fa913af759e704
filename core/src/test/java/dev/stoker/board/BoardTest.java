package dev.stoker.board;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Booking;
import dev.stoker.model.Hold;
import dev.stoker.model.Needs;
import dev.stoker.model.Party;
import dev.stoker.model.Waiter;
import dev.stoker.os.Disk;
import dev.stoker.os.Machine;
import dev.stoker.os.Self;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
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
    void noContentCrashesTheReader(@ForAll long seed) {
        Random random = new Random(seed);
        Waiter waiter =
                new Waiter(RESERVATION.party(), Needs.ONE_DEVICE, List.of("id:A"), 1, new Waiter.Rank(0, 0, 0, 0));
        String[] pieces = (random.nextBoolean() ? BoardJson.of(hold(7)) : BoardJson.of(List.of(waiter)))
                .toString()
                .split("(?<=[:,])|(?=,)", -1);
        List<String> junk = List.of(
                "",
                "null",
                "-1",
                "1e999",
                "9223372036854775807",
                "[]",
                "[null]",
                "[[1]]",
                "{}",
                "\"\\u001b[2J\"",
                "true",
                "\0");
        pieces[random.nextInt(pieces.length)] = junk.get(random.nextInt(junk.size()));
        Post post = new Board(directory).post(7);
        post.write(String.join("", pieces));
        post.renew(0);

        Board.View view = new Board(directory).read(0);

        post.remove();
        assertThat(view.holds()).allSatisfy(hold -> {
            assertThat(hold.ids()).hasSameSizeAs(hold.booking().devices());
            assertThat(hold.party().purpose()).doesNotContain("\033");
        });
    }

    private static Hold hold(long mark) {
        Party party = new Party(Machine.userName(Self.uid()), "thèse", false);
        return new Hold(party, new Booking(List.of("id:A"), 1000, 0, List.of(), 0), List.of("A"), 1, 1000, mark, 0);
    }
}

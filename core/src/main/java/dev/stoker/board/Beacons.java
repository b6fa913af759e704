package dev.stoker.board;

import dev.stoker.model.Hold;
import dev.stoker.model.Text;
import dev.stoker.os.Fd;
import dev.stoker.os.OsPaths;
import dev.stoker.os.lock.ReadLocks;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

/**
 * The evidence of a hold that no cleaner can remove: for each of its devices, a read lock on the directory that
 * contains the board. The high bits of the lock's position stand for the board and the device, and the low bits for the
 * hold's mark.
 */
final class Beacons {
    private static final int MARK_BITS = 22;
    private static final long MARKS = 1L << MARK_BITS;
    private static final int MOST_PER_DEVICE = 1024;

    private final Path board;

    /** {@code board} has no links in it, so that all who share the board agree on the directory above it. */
    Beacons(Path board) {
        this.board = board;
    }

    /** Where users may not list the directory above, the board itself has to do. */
    Fd open() {
        Fd above = Fd.tryOpen(Objects.requireNonNullElse(board.getParent(), board), Fd.READ | Fd.NON_BLOCKING);
        return above != null ? above : Fd.open(board, Fd.READ | Fd.NON_BLOCKING);
    }

    void light(Fd directory, Hold hold) {
        keys(hold).forEach(key -> ReadLocks.take(directory, first(key) + shortened(hold.mark())));
    }

    boolean isLit(Hold hold) {
        long position = first(keys(hold).getFirst()) + shortened(hold.mark());
        try (Fd directory = open()) {
            return ReadLocks.find(directory, position, position + 1).isPresent();
        }
    }

    /** The {@link #shortened} marks of those who hold the device. */
    Set<Long> holders(Fd directory, String device) {
        Set<Long> found = new HashSet<>();
        long first = first(device);
        collect(directory, first, first + MARKS, found);
        return found;
    }

    static long shortened(long mark) {
        return mark & (MARKS - 1);
    }

    /** Part of the board's format. A secure digest would cost every command milliseconds to load. */
    static long digest(String text) {
        byte[] bytes = Text.encode(text);
        Checksum high = new CRC32();
        Checksum low = new CRC32C();
        high.update(bytes);
        low.update(bytes);
        return high.getValue() << Integer.SIZE | low.getValue();
    }

    private static void collect(Fd directory, long from, long to, Set<Long> found) {
        if (found.size() < MOST_PER_DEVICE) {
            ReadLocks.find(directory, from, to).ifPresent(position -> {
                found.add(shortened(position));
                collect(directory, from, position, found);
                collect(directory, position + 1, to, found);
            });
        }
    }

    /** A hold of cores or memory alone has one beacon too, which shows that it lives. */
    private static List<String> keys(Hold hold) {
        return hold.booking().devices().isEmpty() ? List.of("") : hold.booking().devices();
    }

    private long first(String device) {
        String path = OsPaths.text(board);
        return digest(path.substring(path.lastIndexOf('/')) + "/" + device) >>> (MARK_BITS + 2) << MARK_BITS;
    }
}

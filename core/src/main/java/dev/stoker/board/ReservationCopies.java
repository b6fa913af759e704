package dev.stoker.board;

import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.os.Disk;
import dev.stoker.os.OsPaths;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where one board's reservations have a second file, since no process is there to restore the first. All boards of a
 * machine share the directory, and a name starts with the digest of its board's path.
 */
final class ReservationCopies {
    /** A directory that has changed this recently could change again and keep its time. */
    private static final long COARSEST_FILE_TIME = 2 * Units.SECOND;

    private static final long ABANDONED_AFTER = 7 * Units.DAY;

    private final Path directory;
    private final String prefix;
    private List<Path> listed = List.of();
    private @Nullable FileTime listedAsOf;

    ReservationCopies(Path directory, Path board) {
        this.directory = directory;
        prefix = Long.toHexString(Beacons.digest(OsPaths.text(board))) + "-";
    }

    String prefix() {
        return prefix;
    }

    Path of(String reservation) {
        return directory.resolve(prefix + reservation);
    }

    /** Nobody reads the copies of a board that is no longer in use, so those that ended long ago are removed here. */
    void prepare() {
        if (Files.isSymbolicLink(directory)) {
            throw new StorageException(OsPaths.text(directory) + " is a link");
        }
        long longAgo = System.currentTimeMillis() - ABANDONED_AFTER;
        Disk.list(directory).stream()
                .filter(file -> String.valueOf(file.getFileName()).contains("-" + Board.RESERVATION))
                .filter(file -> Disk.attributes(file)
                        .filter(found -> found.lastModifiedTime().toMillis() < longAgo)
                        .isPresent())
                .forEach(Disk::discard);
    }

    /** Every turn asks, so the directory is listed only when it has changed. */
    List<Path> list() {
        FileTime changed = Files.isReadable(directory)
                ? Disk.attributes(directory)
                        .filter(BasicFileAttributes::isDirectory)
                        .map(BasicFileAttributes::lastModifiedTime)
                        .orElse(null)
                : null;
        if (changed == null) {
            return List.of();
        }
        if (!changed.equals(listedAsOf)) {
            boolean settled = Math.abs(System.currentTimeMillis() - changed.toMillis()) > COARSEST_FILE_TIME;
            listed = Disk.list(directory).stream()
                    .filter(file -> String.valueOf(file.getFileName()).startsWith(prefix + Board.RESERVATION))
                    .toList();
            listedAsOf = settled ? changed : null;
        }
        return listed;
    }
}

package dev.stoker.os;

import dev.stoker.model.Limits;
import dev.stoker.model.Text;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Files and file systems, with errors that name the path. */
public final class Disk {
    private static final CFunction STATFS = CFunction.libc("statfs");
    private static final int STATFS_BYTES = 120;

    /** NFS, SMB, CIFS, SMB2, FUSE, Lustre, GPFS, BeeGFS, Ceph, AFS (two), 9P, PanFS, WekaFS, GFS2 and OCFS2. */
    private static final Set<Long> SHARED_TYPES = Set.of(
            0x6969L,
            0x517BL,
            0xFF534D42L,
            0xFE534D42L,
            0x65735546L,
            0x0BD00BD0L,
            0x47504653L,
            0x19830326L,
            0x00C36400L,
            0x5346414FL,
            0x6B414653L,
            0x01021997L,
            0xAAD7AAEAL,
            0x18031977L,
            0x01161970L,
            0x7461636FL);

    private Disk() {}

    private record Statistics(long type, long freeBytes) {}

    /** Whether other hosts may have the same directory mounted. */
    public static boolean isNetworked(Path path) {
        return SHARED_TYPES.contains(statistics(path).type);
    }

    /** {@link Long#MAX_VALUE} where the file system does not tell. */
    public static long freeBytes(Path path) {
        return statistics(path).freeBytes;
    }

    public static Path privateDirectory(Path path) {
        try {
            if (!Files.isDirectory(path)) {
                Files.createDirectories(
                        path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            }
            return path;
        } catch (IOException e) {
            throw Errno.failure("create", path, e);
        }
    }

    /** The content of a small file, or nothing if it cannot be read. */
    public static Optional<String> text(Path path) {
        try (InputStream in = Files.newInputStream(path)) {
            return Optional.of(Text.decode(in.readNBytes(Limits.JSON_BYTES)));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** Nothing if the file is not there. A link is not followed. */
    public static Optional<BasicFileAttributes> attributes(Path path) {
        try {
            return Optional.of(Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** The entries of a directory; none if it is not there. */
    public static List<Path> list(Path directory) {
        List<Path> entries = new ArrayList<>();
        try (DirectoryStream<Path> stream = Files.newDirectoryStream(directory)) {
            stream.forEach(entries::add);
        } catch (NoSuchFileException | NotDirectoryException e) {
            return List.of();
        } catch (DirectoryIteratorException e) {
            throw Errno.failure("list", directory, Objects.requireNonNull(e.getCause()));
        } catch (IOException e) {
            throw Errno.failure("list", directory, e);
        }
        return entries;
    }

    /** Removes a file whose staying would do no harm. */
    public static boolean discard(Path path) {
        try {
            return Files.deleteIfExists(path);
        } catch (IOException e) {
            return false;
        }
    }

    /** Sets a file's time, and says whether that worked. */
    public static boolean stamp(Path path, long millis) {
        try {
            Files.setLastModifiedTime(path, FileTime.fromMillis(millis));
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    /** Removes a tree without following links, and returns the bytes that it held. */
    public static long removeTree(Path root) {
        Optional<BasicFileAttributes> found = attributes(root);
        if (found.isEmpty()) {
            return 0;
        }
        long bytes = found.get().isDirectory()
                ? list(root).stream().mapToLong(Disk::removeTree).sum()
                : found.get().size();
        try {
            Files.deleteIfExists(root);
        } catch (IOException e) {
            throw Errno.failure("remove", root, e);
        }
        return bytes;
    }

    private static Statistics statistics(Path path) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment out = arena.allocate(STATFS_BYTES, Long.BYTES);
            if (STATFS.system(CFunction.string(arena, OsPaths.text(path)), out.address()) < 0) {
                return new Statistics(0, Long.MAX_VALUE);
            }
            long blockSize = out.get(ValueLayout.JAVA_LONG, 8);
            long blocks = out.get(ValueLayout.JAVA_LONG, 16);
            long available = out.get(ValueLayout.JAVA_LONG, 32);
            return new Statistics(
                    out.get(ValueLayout.JAVA_LONG, 0) & 0xFFFFFFFFL,
                    blocks == 0 ? Long.MAX_VALUE : available * blockSize);
        }
    }
}

package dev.stoker.process;

import dev.stoker.model.Attempt;
import dev.stoker.os.Fd;
import dev.stoker.os.OsPaths;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A task's output. Every reader opens it here, so none blocks on a pipe or follows a link that another user of a shared
 * directory has put in its place.
 *
 * @param sharedDirectory the directory below which no link is followed, or empty for a log in the user's own home
 */
public record LogFile(String path, String sharedDirectory) {
    /** {@code O_PATH}, which finds a file without opening it. */
    private static final int FIND_ONLY = 0x200000;

    /** The file that the attempt names, which must be on this machine. */
    public static LogFile of(Attempt attempt) {
        return new LogFile(attempt.log(), attempt.task().directory());
    }

    /** The same log, which even in the user's own home must not be a link. */
    public LogFile refusingLink() {
        return sharedDirectory.isEmpty() ? new LogFile(path, path.substring(0, path.lastIndexOf('/') + 1)) : this;
    }

    /** Throws {@link NoSuchFileException} unless a plain file is there. */
    public Reader open() throws IOException {
        try (Fd found = find()) {
            if (found == null) {
                throw new NoSuchFileException(path);
            }
            // By its descriptor, so that the file cannot be swapped after the check.
            return new Reader(FileChannel.open(found.path()));
        }
    }

    public boolean isPlainFile() {
        try (Fd found = find()) {
            return found != null;
        }
    }

    /** 0 if it cannot be read. */
    public long size() {
        try (Reader reader = open()) {
            return reader.size();
        } catch (IOException e) {
            return 0;
        }
    }

    private @Nullable Fd find() {
        Fd found = Fd.tryOpen(OsPaths.of(path), FIND_ONLY | (sharedDirectory.isEmpty() ? 0 : Fd.NO_FOLLOW));
        if (found != null
                && !(Files.isRegularFile(found.path()) && (sharedDirectory.isEmpty() || isWhereNamed(found)))) {
            found.close();
            return null;
        }
        return found;
    }

    /** False if one of the folders between the shared directory and the file is a link. */
    private boolean isWhereNamed(Fd found) {
        try {
            Path root = OsPaths.of(sharedDirectory).toRealPath();
            Path real = Files.readSymbolicLink(found.path());
            return real.startsWith(root)
                    && OsPaths.of(path).endsWith(real.subpath(root.getNameCount(), real.getNameCount()));
        } catch (IOException e) {
            return false;
        }
    }

    /** An open log. */
    public static final class Reader implements Closeable {
        private final FileChannel file;

        private Reader(FileChannel file) {
            this.file = file;
        }

        public long size() throws IOException {
            return file.size();
        }

        /** The bytes from one offset up to another, or fewer if the log ends before that. */
        public byte[] read(long from, long to) throws IOException {
            return Channels.newInputStream(file.position(from)).readNBytes(Math.toIntExact(to - from));
        }

        @Override
        public void close() throws IOException {
            file.close();
        }
    }
}

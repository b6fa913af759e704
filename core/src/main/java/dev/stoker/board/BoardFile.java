package dev.stoker.board;

import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.Fd;
import dev.stoker.os.Poll;
import dev.stoker.os.Self;
import dev.stoker.os.lock.ReadLocks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Objects;

/** One of this process's files on the board, with the locks that show it to be alive. */
final class BoardFile implements AutoCloseable {
    private static final int LOCK_TRIES = 100;

    private final Path path;
    private Fd fd;
    private String content = "";
    private int length;

    BoardFile(Path path) {
        this.path = path;
        fd = open();
    }

    /**
     * Whether any process has the locks of the file that {@code other} was opened on. Stoker 0.1.0 takes only a shared
     * {@code flock}, which can be tested only by trying for one. Those locks end when {@code other} is closed.
     */
    static boolean isAlive(Fd other) {
        // If even a shared lock is refused, another reader has got the exclusive one, and so found the file dead.
        return ReadLocks.find(other, 0, 1).isPresent() || (!other.tryLock(true) && other.tryLock(false));
    }

    Fd fd() {
        return fd;
    }

    void write(String text) {
        if (!text.equals(content)) {
            // Padding covers what was there, so that one write changes the whole content.
            length = Math.max(length, text.length());
            String padded = text + " ".repeat(length - text.length()) + "\n";
            Errno.check(fd.overwrite(Text.encode(padded)), "write to the board at " + path.getParent());
            content = text;
        }
    }

    /** Sets the file's time, and makes the file again if it has been removed. */
    void renew(long now) {
        if (!Disk.stamp(path, now)) {
            Fd replacement = open();
            fd.close();
            fd = replacement;
            String shown = content;
            content = "";
            try {
                write(shown);
            } catch (StorageException e) {
                // So that the next renewal tries again.
                content = shown;
                discard();
                throw e;
            }
        }
    }

    void discard() {
        Disk.discard(path);
    }

    @Override
    public void close() {
        fd.close();
    }

    /** An adopted hold is there already, and the name of any other cannot be guessed beforehand. */
    private Fd open() {
        Fd existing = isOwnFile() ? Fd.tryOpen(path, Fd.READ_WRITE | Fd.NO_FOLLOW) : null;
        if (existing == null) {
            Board.ensureDirectory(Objects.requireNonNull(path.getParent()));
        }
        Fd opened = existing != null ? existing : Fd.open(path, Fd.READ_WRITE | Fd.CREATE | Fd.EXCLUSIVE);
        length = existing == null ? 0 : opened.readFromStart(Board.LARGEST_FILE).length;
        ReadLocks.take(opened, 0);
        // A reader tests the lock by taking it for an instant. If that reader is stopped, a new file is the way out.
        for (int tries = 0; !opened.tryLock(false); tries++) {
            if (tries == LOCK_TRIES) {
                discard();
                break;
            }
            Poll.pause(1);
        }
        if (Disk.attributes(path).isEmpty()) {
            // Before it was locked, a reader took it for a leftover.
            opened.close();
            return open();
        }
        opened.setMode(Fd.WORLD_READABLE);
        return opened;
    }

    private boolean isOwnFile() {
        try {
            return Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS)
                    && Files.getAttribute(path, "unix:uid", LinkOption.NOFOLLOW_LINKS)
                            .equals(Self.uid());
        } catch (IOException e) {
            return false;
        }
    }
}

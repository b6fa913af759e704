package dev.stoker.board;

import dev.stoker.model.Hold;
import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.Fd;
import dev.stoker.os.Poll;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Set;

/** One of this process's files on the board. It counts for as long as any process has its descriptor. */
public final class Post {
    private final Path file;
    private final Set<String> ownNames;
    private Fd fd;
    private String content = "";
    private int length;

    Post(Path file, Set<String> ownNames) {
        this.file = file;
        this.ownNames = ownNames;
        fd = open(file);
        ownNames.add(name());
    }

    /** Handed to a keeper, this keeps the hold alive after the agent has gone. */
    public Fd fd() {
        return fd;
    }

    public void show(Hold hold) {
        write(BoardJson.of(hold).toString());
    }

    public void clear() {
        write(BoardJson.empty().toString());
    }

    public void remove() {
        Disk.discard(file);
        detach();
    }

    /** Leaves the file to whoever else has its descriptor. */
    public void detach() {
        ownNames.remove(name());
        fd.close();
    }

    /** Shows that the owner is awake, keeps cleaners of old files away, and undoes their work. */
    public void renew(long now) {
        if (!Disk.stamp(file, now)) {
            Fd replacement = open(file);
            fd.close();
            fd = replacement;
            String shown = content;
            content = "";
            write(shown);
        }
    }

    void write(String text) {
        if (!text.equals(content)) {
            // Padding covers what was there, so that one write changes the whole content.
            length = Math.max(length, text.length());
            String padded = text + " ".repeat(length - text.length()) + "\n";
            Errno.check(fd.overwrite(Text.encode(padded)), "write to the board at " + file.getParent());
            content = text;
        }
    }

    private String name() {
        return String.valueOf(file.getFileName());
    }

    /** An adopted hold is there already, and the name of any other cannot be guessed beforehand. */
    private Fd open(Path path) {
        Fd existing = Board.isOwnFile(path) ? Fd.tryOpen(path, Fd.READ_WRITE | Fd.NO_FOLLOW) : null;
        if (existing == null) {
            Board.ensureDirectory(Objects.requireNonNull(path.getParent()));
        }
        Fd opened = existing != null ? existing : Fd.open(path, Fd.READ_WRITE | Fd.CREATE | Fd.EXCLUSIVE);
        length = existing == null ? 0 : opened.readFromStart(Board.LARGEST_FILE).length;
        // A reader tests the lock by taking it for an instant.
        for (int tries = 0; !opened.tryLock(false) && tries < 100; tries++) {
            Poll.pause(1);
        }
        if (Disk.attributes(path).isEmpty()) {
            // Before it was locked, a reader took it for a leftover.
            opened.close();
            return open(path);
        }
        opened.setMode(Fd.WORLD_READABLE);
        return opened;
    }
}

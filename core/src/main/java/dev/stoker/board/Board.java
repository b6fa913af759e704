package dev.stoker.board;

import dev.stoker.json.Json;
import dev.stoker.model.Hold;
import dev.stoker.model.StokerException;
import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.Waiter;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.Fd;
import dev.stoker.os.Machine;
import dev.stoker.os.Marks;
import dev.stoker.os.Moment;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import dev.stoker.os.Self;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The record, common to all users of a machine, of who holds and who waits for each device: a sticky directory in
 * which each user writes only files of their own. A file's owner is the identity, and its content is untrusted.
 */
public final class Board {
    public static final Path DEFAULT = Path.of("/tmp/stoker-board");

    /** A grant takes milliseconds, so a lock that lasts this long belongs to a process that is stuck. */
    public static final long LOCK_PATIENCE = 3 * Units.SECOND;

    static final int LARGEST_FILE = 1 << 18;

    private static final String HOLD = "hold-";
    private static final String WAIT = "wait-";
    private static final String RESERVATION = "reservation-";
    private static final int MOST_ENTRIES = 20_000;
    private static final int STICKY_AND_OPEN = 0x3FF;

    /** A waiter that has not been renewed for this long is frozen, and must not keep devices idle. */
    private static final long WAITER_LIFE = 5 * Units.SECOND;

    private final Path directory;
    private final Set<String> ownNames = new HashSet<>();
    private @Nullable Post waiting;

    /**
     * What other processes have posted.
     *
     * @param reservations the holds that were made by hand, by the name of their file
     * @param newer a living file in a format that this Stoker cannot read
     */
    public record View(List<Hold> holds, Map<String, Hold> reservations, List<Waiter> waiters, List<Path> newer) {
        public static final View EMPTY = new View(List.of(), Map.of(), List.of(), List.of());
    }

    public Board(Path directory) {
        this.directory = directory;
    }

    public static Board of(Map<String, String> environment) {
        String named = environment.getOrDefault("STOKER_BOARD", "");
        return new Board(named.isEmpty() ? DEFAULT : OsPaths.of(named));
    }

    public Path directory() {
        return directory;
    }

    /** Fails with advice if the board cannot be used. */
    public void check() {
        try {
            ensureDirectory(directory);
        } catch (StorageException e) {
            throw new StokerException(e.getMessage() + "; set STOKER_BOARD to a directory that all users can write", e);
        }
        // Its maker may be between making it and opening it to all.
        for (int tries = 0; !Files.isWritable(directory); tries++) {
            if (tries == 20) {
                throw new StokerException("cannot write to the board at " + OsPaths.text(directory)
                        + "; ask its owner for chmod 1777, or set STOKER_BOARD");
            }
            Poll.pause(10);
        }
    }

    /** Grants are made under this lock. Null if another process keeps it for {@code patience} milliseconds. */
    public @Nullable Fd lock(long patience) {
        Fd lock = Fd.tryOpen(directory, Fd.READ | Fd.NON_BLOCKING);
        if (lock == null) {
            ensureDirectory(directory);
            lock = Fd.open(directory, Fd.READ | Fd.NON_BLOCKING);
        }
        Moment deadline = Moment.in(patience);
        while (!lock.tryLock(true)) {
            if (deadline.hasCome()) {
                lock.close();
                return null;
            }
            LockSupport.parkNanos(200_000);
        }
        return lock;
    }

    public @Nullable Fd lock() {
        return lock(LOCK_PATIENCE);
    }

    /** What to tell the user when {@link #lock} keeps failing. */
    public String describeLocked() {
        return "another process keeps the board at " + OsPaths.text(directory) + " locked";
    }

    /** The file for the holds of the keeper with this mark; that of an adopted keeper is taken over. */
    public Post post(long mark) {
        return new Post(directory.resolve(HOLD + Long.toHexString(mark)), ownNames);
    }

    /** Shows what this process waits for, in place of what it showed before. */
    public void showWaiters(List<Waiter> waiters) {
        if (waiters.isEmpty()) {
            if (waiting != null) {
                waiting.remove();
                waiting = null;
            }
            return;
        }
        if (waiting == null) {
            waiting = new Post(directory.resolve(WAIT + Long.toHexString(Marks.fresh())), ownNames);
        }
        waiting.write(BoardJson.of(waiters).toString());
    }

    public void renewWaiters(long now) {
        if (waiting != null) {
            waiting.renew(now);
        }
    }

    /** Makes a reservation, which lasts until its time is up whatever becomes of this process. */
    public void reserve(Hold hold) {
        Path file = directory.resolve(RESERVATION + Long.toHexString(Marks.fresh()));
        Post post = new Post(file, ownNames);
        try {
            post.show(hold);
        } finally {
            post.detach();
        }
        // Cleaners go by age.
        Disk.stamp(file, hold.until());
    }

    public void release(String reservation) {
        Disk.discard(directory.resolve(reservation));
    }

    /** Reads every file but this board's own posts, and removes the user's own that have ended. */
    public View read(long now) {
        View view = new View(new ArrayList<>(), new TreeMap<>(), new ArrayList<>(), new ArrayList<>());
        int entries = 0;
        for (Path file : Disk.list(directory)) {
            String name = String.valueOf(file.getFileName());
            boolean known = name.startsWith(HOLD) || name.startsWith(WAIT) || name.startsWith(RESERVATION);
            if (known && !ownNames.contains(name) && entries++ < MOST_ENTRIES) {
                try (Fd fd = Fd.tryOpen(file, Fd.READ | Fd.NO_FOLLOW | Fd.NON_BLOCKING)) {
                    if (fd != null) {
                        read(file, fd, now, view);
                    }
                } catch (IOException | Json.MalformedException junk) {
                    // Junk holds nothing.
                }
            }
        }
        return view;
    }

    private static void read(Path file, Fd fd, long now, View view) throws IOException {
        BasicFileAttributes attributes = Files.readAttributes(fd.path(), BasicFileAttributes.class);
        if (!attributes.isRegularFile() || attributes.size() > LARGEST_FILE) {
            return;
        }
        String name = String.valueOf(file.getFileName());
        boolean reservation = name.startsWith(RESERVATION);
        int owner = (Integer) Files.getAttribute(fd.path(), "unix:uid");
        if (!reservation && fd.tryLock(true)) {
            discardIfOwn(file, owner);
            return;
        }
        if (attributes.size() == 0) {
            return;
        }
        Json json = Json.parse(Text.decode(fd.readFromStart((int) attributes.size())));
        long stamp = attributes.lastModifiedTime().toMillis();
        if (json.number("version") > BoardJson.VERSION) {
            if (!reservation || stamp > now) {
                view.newer.add(file);
            }
        } else if (json.has("waiters")) {
            if (!reservation && Math.abs(now - stamp) < WAITER_LIFE) {
                view.waiters.addAll(BoardJson.waiters(json, Machine.userName(owner)));
            }
        } else if (json.has("hold")) {
            Hold hold = BoardJson.hold(json.object("hold"), Machine.userName(owner));
            if (reservation && hold.until() <= now) {
                discardIfOwn(file, owner);
            } else if (reservation == hold.isReservation()) {
                view.holds.add(hold);
                if (reservation) {
                    view.reservations.put(name, hold);
                }
            }
        }
    }

    private static void discardIfOwn(Path file, int owner) {
        if (owner == Self.uid()) {
            Disk.discard(file);
        }
    }

    static boolean isOwnFile(Path file) {
        try {
            return Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)
                    && Files.getAttribute(file, "unix:uid", LinkOption.NOFOLLOW_LINKS)
                            .equals(Self.uid());
        } catch (IOException e) {
            return false;
        }
    }

    static void ensureDirectory(Path directory) {
        if (directory.equals(DEFAULT) && Files.isSymbolicLink(directory)) {
            throw new StorageException("the board at " + DEFAULT + " is a link, which anyone could have put there");
        }
        if (!Files.isDirectory(directory)) {
            try {
                Files.createDirectories(directory);
                if (Files.getAttribute(directory, "unix:uid").equals(Self.uid())) {
                    Files.setAttribute(directory, "unix:mode", STICKY_AND_OPEN);
                }
            } catch (IOException e) {
                throw Errno.failure("create the board at", directory, e);
            }
        }
    }
}

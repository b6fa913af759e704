package dev.stoker.board;

import dev.stoker.model.Hold;
import dev.stoker.model.StokerException;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.model.Waiter;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.Fd;
import dev.stoker.os.Marks;
import dev.stoker.os.Moment;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import dev.stoker.os.Self;
import dev.stoker.os.lock.LockHolder;
import dev.stoker.os.lock.Suspension;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The record, common to all users of a machine, of who holds and who waits for each device: a sticky directory in
 * which each user writes only files of their own. A file's owner is the identity, and its content is untrusted.
 *
 * <p>Nobody locks it. Whoever takes a device shows the hold first, reads the board next, and gives way if another hold
 * has appeared. Of two that take the same device, at least the later one therefore sees the other.
 */
public final class Board {
    public static final Path DEFAULT = Path.of("/tmp/stoker-board");

    /** Stoker 0.1.0 grants in milliseconds, so a lock that lasts this long belongs to a process that is stuck. */
    public static final long LOCK_PATIENCE = Units.SECOND;

    static final int LARGEST_FILE = 1 << 18;
    static final String HOLD = "hold-";
    static final String WAIT = "wait-";
    static final String RESERVATION = "reservation-";
    static final long BRIEF_HOLD_LIFE = Units.SECOND;

    /** Waiters are renewed every second. One that is not has stalled, and must not keep devices idle. */
    static final long WAITER_LIFE = 1600;

    private static final Path DEFAULT_COPIES = Path.of("/var/tmp/stoker-reservations");
    private static final long WAITER_RENEWAL = 250;
    private static final int STICKY_AND_OPEN = 0x3FF;

    private final Path directory;
    private final Path copiesDirectory;
    private final Map<String, Long> ownMarks = new HashMap<>();
    private @Nullable Backups backups;
    private @Nullable BoardFile waiting;
    private List<Waiter> waiters = List.of();
    private Moment renewWaitersAt = Moment.LONG_AGO;

    /**
     * What other processes have posted.
     *
     * @param reservations the holds that were made by hand, by the name of their file
     * @param newer a living file in a format that this Stoker cannot read
     */
    public record View(List<Hold> holds, Map<String, Hold> reservations, List<Waiter> waiters, List<Path> newer) {
        public static final View EMPTY = new View(List.of(), Map.of(), List.of(), List.of());
    }

    /** What is left when the board is removed. Both go by its path without links. */
    private record Backups(Beacons beacons, ReservationCopies copies) {}

    /** A reservation has no process that could restore its file, so {@code copies} gets a second one. */
    public Board(Path directory, Path copies) {
        this.directory = directory;
        copiesDirectory = copies;
    }

    public static Board of(Map<String, String> environment) {
        String named = environment.getOrDefault("STOKER_BOARD", "");
        return new Board(named.isEmpty() ? DEFAULT : OsPaths.of(named), DEFAULT_COPIES);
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

    /**
     * Stoker 0.1.0 reads the board and posts under an exclusive lock, and does not look again. This waits for a moment
     * without that lock: by then such a grant is on the board, and the next will see what was posted before this call.
     * False if there is no such moment in {@code patience} milliseconds.
     */
    public boolean awaitUnlocked(long patience) {
        Moment deadline = Moment.in(patience);
        while (true) {
            try (Suspension.Delay _ = Suspension.delay();
                    Fd lock = openDirectory()) {
                if (lock.tryLock(false)) {
                    return true;
                }
            }
            if (deadline.hasCome()) {
                return false;
            }
            LockSupport.parkNanos(200_000);
        }
    }

    /** What to tell the user when {@link #awaitUnlocked} fails. */
    public String describeLocked() {
        return LockHolder.describe("the board at " + OsPaths.text(directory), List.of(directory));
    }

    /** The post for the holds of the keeper with this mark; that of an adopted keeper is taken over. */
    public Post post(long mark) {
        String name = HOLD + Long.toHexString(mark);
        Post post = new Post(directory.resolve(name), backups().beacons, () -> ownMarks.remove(name));
        ownMarks.put(name, mark);
        return post;
    }

    /** Shows what this process waits for, in place of what it showed before. It lapses unless it is renewed. */
    public void showWaiters(List<Waiter> latest) {
        boolean changed = !latest.equals(waiters);
        waiters = latest;
        if (waiters.isEmpty() && waiting != null) {
            waiting.discard();
            waiting.close();
            waiting = null;
            ownMarks.keySet().removeIf(name -> name.startsWith(WAIT));
        } else if (!waiters.isEmpty() && (changed || renewWaitersAt.hasCome())) {
            if (waiting == null) {
                String name = WAIT + Long.toHexString(Marks.fresh());
                waiting = new BoardFile(directory.resolve(name));
                ownMarks.put(name, Hold.UNMARKED);
            }
            waiting.write(BoardJson.lapsing(BoardJson.of(waiters).toString(), WAITER_LIFE));
            if (renewWaitersAt.hasCome()) {
                waiting.renew(System.currentTimeMillis());
                renewWaitersAt = Moment.in(WAITER_RENEWAL);
            }
        }
    }

    public void renewWaiters() {
        showWaiters(waiters);
    }

    /**
     * Makes a reservation, which lasts until its time is up whatever becomes of this process, and returns its name.
     *
     * @param withoutCopy is told why it would not survive a cleaner, if so
     */
    public String reserve(Hold hold, Consumer<String> withoutCopy) {
        String name = RESERVATION + Long.toHexString(Marks.fresh());
        writeReservation(directory.resolve(name), hold);
        try {
            backups().copies.prepare();
            writeReservation(backups().copies.of(name), hold);
        } catch (StorageException e) {
            withoutCopy.accept(String.valueOf(e.getMessage()));
        }
        return name;
    }

    public void release(String reservation) {
        Disk.discard(backups().copies.of(reservation));
        Disk.discard(directory.resolve(reservation));
    }

    /** Reads every file but this board's own posts. Times are by the clock that now shows {@code now}. */
    public View read(long now) {
        BoardReader reader = new BoardReader(ownMarks.keySet(), backups().beacons, now);
        reader.read(() -> Disk.list(directory), "");
        reader.read(backups().copies::list, backups().copies.prefix());
        return reader.view();
    }

    /** Those of the devices that have a holder whom the view lacks, because the file of that hold has been removed. */
    public Set<String> heldUnseen(Collection<String> devices, View view) {
        Set<String> held = new LinkedHashSet<>();
        if (devices.isEmpty()) {
            return held;
        }
        Beacons beacons = backups().beacons;
        try (Fd above = beacons.open()) {
            for (String device : devices) {
                Set<Long> holders = beacons.holders(above, device);
                ownMarks.values().forEach(mark -> holders.remove(Beacons.shortened(mark)));
                view.holds.stream()
                        // A task that was adopted and then paused keeps the beacons of its first agent.
                        .filter(hold -> hold.booking().devices().isEmpty()
                                || hold.booking().devices().contains(device))
                        .forEach(hold -> holders.remove(Beacons.shortened(hold.mark())));
                if (!holders.isEmpty()) {
                    held.add(device);
                }
            }
        }
        return held;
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

    private Fd openDirectory() {
        Fd opened = Fd.tryOpen(directory, Fd.READ | Fd.NON_BLOCKING);
        if (opened != null) {
            return opened;
        }
        ensureDirectory(directory);
        return Fd.open(directory, Fd.READ | Fd.NON_BLOCKING);
    }

    private static void writeReservation(Path path, Hold hold) {
        try (BoardFile file = new BoardFile(path)) {
            try {
                file.write(BoardJson.dated(hold));
            } catch (StorageException e) {
                file.discard();
                throw e;
            }
        }
        // Cleaners go by age.
        Disk.stamp(path, hold.until());
    }

    private Backups backups() {
        if (backups == null) {
            try {
                ensureDirectory(directory);
                Path real = directory.toRealPath();
                backups = new Backups(new Beacons(real), new ReservationCopies(copiesDirectory, real));
            } catch (IOException e) {
                throw Errno.failure("find the board at", directory, e);
            }
        }
        return backups;
    }
}

package dev.stoker.board;

import dev.stoker.json.Json;
import dev.stoker.model.Hold;
import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Fd;
import dev.stoker.os.Machine;
import dev.stoker.os.Self;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One reading of the board, while others may be writing to it. It removes the user's own files that have ended. */
final class BoardReader {
    private static final int MOST_ENTRIES = 20_000;
    private static final int MOST_LISTINGS = 4;
    private static final int MOST_READS = 3;

    private final Board.View view =
            new Board.View(new ArrayList<>(), new TreeMap<>(), new ArrayList<>(), new ArrayList<>());
    private final Set<String> seen = new HashSet<>();
    private final Set<String> ownNames;
    private final Beacons beacons;
    private final long now;
    private final long uptime = Machine.uptime();

    BoardReader(Set<String> ownNames, Beacons beacons, long now) {
        this.ownNames = ownNames;
        this.beacons = beacons;
        this.now = now;
    }

    Board.View view() {
        return view;
    }

    /** Reads each of the listed files once. Their names start with {@code prefix}, which does not count. */
    void read(Supplier<List<Path>> listing, String prefix) {
        // A file that has ended since the listing may have a successor that the listing lacks.
        boolean complete = false;
        for (int listings = 0; !complete && listings < MOST_LISTINGS; listings++) {
            complete = true;
            for (Path file : listing.get()) {
                String whole = String.valueOf(file.getFileName());
                String name = whole.substring(prefix.length());
                boolean known = name.startsWith(Board.RESERVATION)
                        || name.startsWith(Board.HOLD)
                        || name.startsWith(Board.WAIT);
                if (known && !ownNames.contains(name) && seen.size() < MOST_ENTRIES && seen.add(whole)) {
                    complete &= view.reservations().containsKey(name) || readIfAlive(file, name);
                }
            }
        }
    }

    private boolean readIfAlive(Path file, String name) {
        try (Fd fd = Fd.tryOpen(file, Fd.READ | Fd.NO_FOLLOW | Fd.NON_BLOCKING)) {
            if (fd == null) {
                return false;
            }
            BasicFileAttributes attributes = Files.readAttributes(fd.path(), BasicFileAttributes.class);
            if (!attributes.isRegularFile() || attributes.size() > Board.LARGEST_FILE) {
                return true;
            }
            int owner = (Integer) Files.getAttribute(fd.path(), "unix:uid");
            Json json = content(fd, (int) attributes.size());
            long stamp = attributes.lastModifiedTime().toMillis();
            boolean alive = name.startsWith(Board.RESERVATION)
                    ? json == null || addReservation(file, name, json, stamp, owner)
                    : addPost(file, fd, json, stamp, owner);
            if (!alive && owner == Self.uid()) {
                Disk.discard(file);
            }
            return alive;
        } catch (IOException | Json.MalformedException junk) {
            // Junk holds nothing.
            return true;
        }
    }

    private boolean addReservation(Path file, String name, Json json, long stamp, int owner) {
        if (json.number("version") > BoardJson.VERSION) {
            if (stamp > now) {
                view.newer().add(file);
            }
        } else if (json.has("hold")) {
            Hold hold = hold(json, owner);
            if (hold.until() <= now) {
                return false;
            }
            if (hold.isReservation()) {
                view.holds().add(hold);
                view.reservations().put(name, hold);
            }
        }
        return true;
    }

    private boolean addPost(Path file, Fd fd, @Nullable Json json, long stamp, int owner) {
        // The keeper of a hold whose file was made again has no lock on the new file.
        boolean alive = BoardFile.isAlive(fd) || (json != null && json.has("hold") && beacons.isLit(hold(json, owner)));
        if (!alive || json == null) {
            return alive;
        }
        if (json.number("version") > BoardJson.VERSION) {
            view.newer().add(file);
        } else if (json.has("waiters")) {
            // Stoker 0.1.0 shows that it is awake by the file's time.
            if (json.has(BoardJson.LAPSES) ? !hasLapsed(json) : Math.abs(now - stamp) < Board.WAITER_LIFE) {
                view.waiters().addAll(BoardJson.waiters(json, Machine.userName(owner)));
            }
        } else if (json.has("hold") && !hasLapsed(json)) {
            Hold hold = hold(json, owner);
            if (!hold.isReservation()) {
                view.holds().add(hold);
            }
        }
        return true;
    }

    private boolean hasLapsed(Json json) {
        return json.has(BoardJson.LAPSES) && json.number(BoardJson.LAPSES) <= uptime;
    }

    private Hold hold(Json json, int owner) {
        return BoardJson.redated(json, Machine.userName(owner), now - uptime);
    }

    /** A read can overlap its owner's write, so what does not parse is read again. Null for junk. */
    private static @Nullable Json content(Fd fd, int size) {
        for (int reads = 0; reads < MOST_READS; reads++) {
            String text = Text.decode(fd.readFromStart(reads == 0 ? size + 1 : Board.LARGEST_FILE));
            if (text.isEmpty()) {
                return null;
            }
            try {
                return Json.parse(text);
            } catch (Json.MalformedException halfWritten) {
                Thread.onSpinWait();
            }
        }
        return null;
    }
}

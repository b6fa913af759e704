package dev.stoker.board;

import dev.stoker.model.Hold;
import dev.stoker.model.StorageException;
import dev.stoker.os.Fd;
import dev.stoker.os.lock.ReadLocks;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Shows one hold after another on the board. A hold counts for as long as any process has the post's descriptors. */
public final class Post {
    private final BoardFile file;
    private final Beacons beacons;
    private final Fd beaconFd;
    private final Runnable onDetach;
    private @Nullable Hold hold;
    private String text = "";
    private boolean lit;

    Post(Path path, Beacons beacons, Runnable onDetach) {
        this.beacons = beacons;
        this.onDetach = onDetach;
        beaconFd = beacons.open();
        try {
            file = new BoardFile(path);
        } catch (RuntimeException e) {
            beaconFd.close();
            throw e;
        }
    }

    /** Handed to a keeper, this keeps the hold alive after the agent has gone. */
    public Fd fd() {
        return file.fd();
    }

    /** Handed to a keeper, this keeps the hold alive after its file has been removed. */
    public Fd beaconFd() {
        return beaconFd;
    }

    /**
     * Shows a hold that no task is using yet. Others respect it for a second, so a process that
     * stalls now does not keep the devices.
     */
    public void showBriefly(Hold latest) {
        darken();
        file.write(BoardJson.lapsing(describe(latest), Board.BRIEF_HOLD_LIFE));
    }

    public void show(Hold latest) {
        if (hold != null && !hold.booking().devices().equals(latest.booking().devices())) {
            darken();
        }
        file.write(describe(latest));
        beacons.light(beaconFd, latest);
        lit = true;
    }

    /** Shows no hold. */
    public void withdraw() {
        tryTo(() -> file.write(BoardJson.EMPTY));
    }

    /** Turns the hold that is shown into a brief one. */
    public void letLapse() {
        if (lit) {
            tryTo(() -> file.write(BoardJson.lapsing(text, Board.BRIEF_HOLD_LIFE)));
        }
    }

    public void remove() {
        darken();
        file.discard();
        detach();
    }

    /** Leaves the hold to whoever else has its descriptors. */
    public void detach() {
        onDetach.run();
        file.close();
        beaconFd.close();
    }

    /** Keeps cleaners of old files away, and undoes their work. */
    public void renew(long now) {
        file.renew(now);
    }

    private String describe(Hold latest) {
        if (!latest.equals(hold)) {
            hold = latest;
            text = BoardJson.dated(latest);
        }
        return text;
    }

    /** If the board cannot be written, the hold stays until the post is removed, which does no harm. */
    private void tryTo(Runnable weaken) {
        darken();
        try {
            weaken.run();
        } catch (StorageException e) {
            // The next hold that is shown reports it.
        }
    }

    private void darken() {
        if (lit) {
            ReadLocks.releaseAll(beaconFd);
            lit = false;
        }
    }
}

package dev.stoker.source.sqlite;

import dev.stoker.model.Units;
import dev.stoker.os.Moment;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import dev.stoker.os.lock.LockHolder;
import dev.stoker.os.lock.Suspension;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.sqlite.BusyHandler;

/** How a connection waits while another process has the queue locked. After a second it says which process that is. */
final class LockWait extends BusyHandler {
    private static final long PATIENCE = 2 * Units.MINUTE;
    private static final long AGENTS_PATIENCE = 500;
    private static final long AGENTS_LATER_PATIENCE = 50;
    private static final long SILENCE = Units.SECOND;
    private static final int LONGEST_PAUSE = 20;

    private final Path file;
    private Consumer<String> notes = _ -> {};
    private @Nullable Moment lockedOutSince;
    private Moment giveUpAt = Moment.NEVER;
    private Moment triedAt = Moment.LONG_AGO;
    private boolean told;
    private boolean impatient;
    private boolean holding;

    LockWait(Path file) {
        this.file = file;
    }

    void reportTo(Consumer<String> listener) {
        notes = listener;
    }

    /** Returns what it was before. */
    boolean setImpatient(boolean value) {
        boolean before = impatient;
        impatient = value;
        return before;
    }

    /** Whether this connection has the write lock, and so can only be waiting for readers. */
    boolean isHolding() {
        return holding;
    }

    void setHolding(boolean value) {
        holding = value;
        lockedOutSince = value ? null : lockedOutSince;
    }

    String describe() {
        String path = OsPaths.text(file);
        return LockHolder.describe("the queue at " + path, List.of(OsPaths.of(path + "-shm"), file));
    }

    /** SQLite tries again if this returns 1. An agent's short waits in a row count as one. */
    @Override
    protected int callback(int earlierCalls) {
        Moment now = Moment.now();
        if (lockedOutSince == null || (earlierCalls == 0 && now.since(triedAt) > SILENCE)) {
            lockedOutSince = now;
            told = false;
        }
        if (earlierCalls == 0) {
            giveUpAt = now.plus(
                    impatient
                            ? Math.max(AGENTS_LATER_PATIENCE, AGENTS_PATIENCE - now.since(lockedOutSince))
                            : PATIENCE);
        }
        if (!told && now.since(lockedOutSince) >= SILENCE) {
            told = true;
            notes.accept("waiting: " + describe());
        }
        triedAt = now;
        if (now.hasReached(giveUpAt)) {
            return 0;
        }
        Runnable pause = () -> Poll.pause(Math.min(LONGEST_PAUSE, earlierCalls + 1));
        if (holding) {
            pause.run();
        } else {
            Suspension.allowDuring(pause);
        }
        return 1;
    }
}

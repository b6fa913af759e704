package dev.stoker.source.lab;

import dev.stoker.model.Units;
import dev.stoker.os.Moment;
import dev.stoker.source.queue.Database;

/** The database server's clock, read now and then, and carried forward by this machine's monotonic clock. */
final class ServerClock {
    private static final long READ_EVERY = 5 * Units.SECOND;
    private static final long SMALLEST_STEP = 2 * Units.SECOND;

    /** Smaller changes are ignored, so that a stored time reads the same each time, and as it was written. */
    private static final long NOISE = 250;

    private final Database database;
    private Moment readAt = Moment.LONG_AGO;
    private Moment steppedAt = Moment.LONG_AGO;
    private long reading;
    private long lead;

    ServerClock(Database database) {
        this.database = database;
    }

    /** How far it is ahead of this machine's wall clock. */
    long lead() {
        if (readAt.age() > READ_EVERY) {
            read();
        }
        long latest = reading + readAt.age() - System.currentTimeMillis();
        lead = Math.abs(latest - lead) > NOISE ? latest : lead;
        return lead;
    }

    /** The time since it was last seen to jump. */
    long steadyFor() {
        read();
        return steppedAt.age();
    }

    private void read() {
        Moment asked = Moment.now();
        long latest = database.number("SELECT (extract(epoch FROM clock_timestamp()) * 1000)::int8");
        if (reading != 0 && Math.abs(latest - reading - readAt.age()) > SMALLEST_STEP + asked.age()) {
            steppedAt = Moment.now();
        }
        // The server read its clock at some time before its reply came.
        reading = latest + asked.age() / 2;
        readAt = Moment.now();
    }
}

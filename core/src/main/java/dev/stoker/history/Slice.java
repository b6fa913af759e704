package dev.stoker.history;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** What was seen of one GPU in one step of time. All times are milliseconds, and what they leave over is unknown. */
@SuppressWarnings("EnumOrdinal") // The order of Use is part of the format.
public final class Slice {
    static final int BYTES = 64;

    private static final int USES = Use.values().length;
    private static final long UNKNOWN = -1;

    private final long start;
    private final int step;
    private final int[] seen = new int[USES];
    private final int[] read = new int[USES];
    private final int[] busy = new int[USES];
    private long peakMemory = UNKNOWN;

    Slice(long start, int step) {
        this.start = start;
        this.step = step;
    }

    /** Empty if the bytes are those of another time, or damaged. */
    static Slice decode(ByteBuffer bytes, long start, int step) {
        Slice slice = new Slice(start, step);
        if (bytes.remaining() < BYTES || bytes.getLong() != start) {
            return slice;
        }
        slice.peakMemory = bytes.getLong();
        boolean sound = true;
        for (int use = 0; use < USES; use++) {
            slice.seen[use] = bytes.getInt();
            slice.read[use] = bytes.getInt();
            slice.busy[use] = bytes.getInt();
            sound &= slice.busy[use] >= 0 && slice.busy[use] <= slice.read[use] && slice.read[use] <= slice.seen[use];
        }
        return sound && slice.seen() <= step ? slice : new Slice(start, step);
    }

    ByteBuffer encode() {
        ByteBuffer bytes = ByteBuffer.allocate(BYTES).putLong(start).putLong(peakMemory);
        for (int use = 0; use < USES; use++) {
            bytes.putInt(seen[use]).putInt(read[use]).putInt(busy[use]);
        }
        return bytes.flip();
    }

    /** Takes the part of the observation that lies in this slice and after {@code notBefore}. */
    void add(Observation observation, long notBefore) {
        long from = Math.max(Math.max(observation.from(), notBefore), start);
        // A clock that was set back brings the same time twice.
        int time = (int) Math.max(0, Math.min(Math.min(observation.to(), end()) - from, step - seen()));
        int use = observation.use().ordinal();
        Long utilisation = observation.utilisation();
        Long memory = observation.memory();
        seen[use] += time;
        if (utilisation != null) {
            read[use] += time;
            busy[use] += time * Math.clamp(utilisation, 0, 100) / 100;
        }
        if (memory != null && time > 0) {
            peakMemory = Math.max(peakMemory, memory);
        }
    }

    public long start() {
        return start;
    }

    public long end() {
        return start + step;
    }

    /** For how long anybody looked. */
    public long seen() {
        return sum(seen);
    }

    public long seen(Use use) {
        return seen[use.ordinal()];
    }

    /** For how long the driver told the utilisation. */
    public long read() {
        return sum(read);
    }

    public long read(Use use) {
        return read[use.ordinal()];
    }

    /** For how long a kernel ran. */
    public long busy() {
        return sum(busy);
    }

    public long busy(Use use) {
        return busy[use.ordinal()];
    }

    /** In bytes. */
    public @Nullable Long peakMemory() {
        return peakMemory < 0 ? null : peakMemory;
    }

    private static long sum(int[] times) {
        long sum = 0;
        for (int time : times) {
            sum += time;
        }
        return sum;
    }
}

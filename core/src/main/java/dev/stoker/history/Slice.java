package dev.stoker.history;

import java.nio.ByteBuffer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What was seen of one GPU in one step of time. All times are milliseconds, and what they leave over is unknown. Busy
 * SMs are stored apart from the rest and under their own date, since Stoker 0.1.0 writes only the rest.
 */
@SuppressWarnings("EnumOrdinal") // The order of Use is part of the format.
public final class Slice {
    static final int BYTES = 64;
    static final int SMS_BYTES = 40;

    private static final long UNKNOWN = -1;

    /** After a fault, the peak is stored as this less the peak. Stoker 0.1.0 reads any negative peak as unknown. */
    private static final long AFTER_FAULT = -3;

    private final long start;
    private final int step;
    private final int[] seen = new int[Use.values().length];
    private final Level utilisation = new Level();
    private Level busySms = new Level();
    private long peakMemory = UNKNOWN;
    private boolean hadFault;

    Slice(long start, int step) {
        this.start = start;
        this.step = step;
    }

    /** Bytes that are those of another time, or damaged, leave their part unknown. */
    static Slice decode(ByteBuffer bytes, ByteBuffer smsBytes, long start, int step) {
        Slice slice = new Slice(start, step);
        if (bytes.remaining() < BYTES || bytes.getLong() != start) {
            return slice;
        }
        long peak = bytes.getLong();
        slice.hadFault = peak < UNKNOWN;
        slice.peakMemory = slice.hadFault ? AFTER_FAULT - peak : peak;
        boolean sound = true;
        for (Use use : Use.values()) {
            slice.seen[use.ordinal()] = bytes.getInt();
            sound &= slice.utilisation.decode(bytes, use, slice.seen(use));
        }
        if (!sound || slice.seen() > step) {
            return new Slice(start, step);
        }
        slice.decodeSms(smsBytes);
        return slice;
    }

    private void decodeSms(ByteBuffer bytes) {
        if (bytes.remaining() < SMS_BYTES || bytes.getLong() != start) {
            return;
        }
        Level stored = new Level();
        for (Use use : Use.values()) {
            if (!stored.decode(bytes, use, seen(use))) {
                return;
            }
        }
        busySms = stored;
    }

    ByteBuffer encode() {
        ByteBuffer bytes =
                ByteBuffer.allocate(BYTES).putLong(start).putLong(hadFault ? AFTER_FAULT - peakMemory : peakMemory);
        for (Use use : Use.values()) {
            utilisation.encode(bytes.putInt(seen[use.ordinal()]), use);
        }
        return bytes.flip();
    }

    ByteBuffer encodeSms() {
        ByteBuffer bytes = ByteBuffer.allocate(SMS_BYTES).putLong(start);
        for (Use use : Use.values()) {
            busySms.encode(bytes, use);
        }
        return bytes.flip();
    }

    /** Takes the part of the observation that lies in this slice and after {@code notBefore}. */
    void add(Observation observation, long notBefore) {
        long from = Math.max(Math.max(observation.from(), notBefore), start);
        // A clock that was set back brings the same time twice.
        int time = (int) Math.max(0, Math.min(Math.min(observation.to(), end()) - from, step - seen()));
        Long memory = observation.memory();
        seen[observation.use().ordinal()] += time;
        utilisation.add(observation.use(), time, observation.utilisation());
        busySms.add(observation.use(), time, observation.busySms());
        hadFault |= observation.faulty() && time > 0;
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
        return IntStream.of(seen).asLongStream().sum();
    }

    public long seen(Use use) {
        return seen[use.ordinal()];
    }

    /** Whether a kernel ran. */
    public Level utilisation() {
        return utilisation;
    }

    /** How many of the multiprocessors were at work. */
    public Level busySms() {
        return busySms;
    }

    public boolean hadFault() {
        return hadFault;
    }

    /** In bytes. */
    public @Nullable Long peakMemory() {
        return peakMemory < 0 ? null : peakMemory;
    }
}

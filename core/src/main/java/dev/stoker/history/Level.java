package dev.stoker.history;

import java.nio.ByteBuffer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One of the driver's percentages over a {@link Slice}, by who had the GPU. All times are milliseconds. */
@SuppressWarnings("EnumOrdinal") // The order of Use is part of the format.
public final class Level {
    private final int[] read = new int[Use.values().length];
    private final int[] busy = new int[Use.values().length];

    Level() {}

    void add(Use use, int time, @Nullable Long percent) {
        if (percent != null) {
            read[use.ordinal()] += time;
            busy[use.ordinal()] += time * Math.clamp(percent, 0, 100) / 100;
        }
    }

    /** False if the bytes make no sense for a use that was seen for so long. */
    boolean decode(ByteBuffer bytes, Use use, long seen) {
        read[use.ordinal()] = bytes.getInt();
        busy[use.ordinal()] = bytes.getInt();
        return busy(use) >= 0 && busy(use) <= read(use) && read(use) <= seen;
    }

    void encode(ByteBuffer bytes, Use use) {
        bytes.putInt(read[use.ordinal()]).putInt(busy[use.ordinal()]);
    }

    /** For how long the driver told it. */
    public long read() {
        return IntStream.of(read).asLongStream().sum();
    }

    public long read(Use use) {
        return read[use.ordinal()];
    }

    /** That time, weighted by the percentage. */
    public long busy() {
        return IntStream.of(busy).asLongStream().sum();
    }

    public long busy(Use use) {
        return busy[use.ordinal()];
    }
}

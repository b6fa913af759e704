package dev.stoker.model;

import org.jspecify.annotations.Nullable;

/** What was measured of an attempt: peaks in bytes, and mean GPU utilisation and busy SMs in percent. Unknown is null. */
public record Usage(
        @Nullable Long peakVram,
        @Nullable Long peakMemory,
        @Nullable Long utilisation,
        @Nullable Long busySms) {
    public static final Usage UNKNOWN = new Usage(null, null, null, null);
}

package dev.stoker.source.directory;

import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** Tells when something has stood still for a whole lease by the observer's own clock. No other clock matters. */
final class Staleness {
    private final long lease;
    private final LongSupplier clock;
    private final Map<String, Sighting> sightings = new HashMap<>();

    private record Sighting(String value, long since) {}

    Staleness(long lease, LongSupplier clock) {
        this.lease = lease;
        this.clock = clock;
    }

    /** Reads the value. The wait is counted from after the first reading until before the last. */
    boolean isStale(String name, Supplier<String> reader) {
        long before = clock.getAsLong();
        String value = reader.get();
        Sighting seen = sightings.get(name);
        if (seen == null || !seen.value.equals(value)) {
            sightings.put(name, new Sighting(value, clock.getAsLong()));
            return false;
        }
        return before - seen.since >= lease;
    }
}

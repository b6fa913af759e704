package dev.stoker.source.directory;

import dev.stoker.os.Moment;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** Tells when a value has not changed for a whole lease. It uses only this process's clock, so clocks may differ. */
final class Staleness {
    private final long lease;
    private final Supplier<Moment> clock;
    private final Map<String, Sighting> sightings = new HashMap<>();

    private record Sighting(String value, Moment since) {}

    Staleness(long lease, Supplier<Moment> clock) {
        this.lease = lease;
        this.clock = clock;
    }

    /** Reads the value. The wait is counted from after the first reading until before the last. */
    boolean isStale(String name, Supplier<String> reader) {
        Moment before = clock.get();
        String value = reader.get();
        Sighting seen = sightings.get(name);
        if (seen == null || !seen.value.equals(value)) {
            sightings.put(name, new Sighting(value, clock.get()));
            return false;
        }
        return before.since(seen.since) >= lease;
    }
}

package dev.stoker.api;

import dev.stoker.service.embed.HostMeter;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.OptionalLong;

/** The state of this machine at one moment. It counts the work of every process, not only this one's. */
public final class Readings {
    private final Instant time = Instant.now();
    private final HostMeter.Sample sample;

    Readings(HostMeter.Sample sample) {
        this.sample = sample;
    }

    /** {@return when they were taken} */
    public Instant time() {
        return time;
    }

    /** {@return the mean of {@link #coreUtilisation}} */
    public OptionalDouble cpuUtilisation() {
        return sample.cores().values().stream().mapToInt(Integer::intValue).average();
    }

    /**
     * {@return how busy each of {@link Stoker#cpus} has been since the readings before, in percent} The kernel counts
     * in steps of 10 ms, so a core may be missing after a shorter interval.
     */
    public Map<Integer, Integer> coreUtilisation() {
        return Collections.unmodifiableMap(sample.cores());
    }

    /** {@return the bytes of the machine's memory that can be had without swapping} */
    public OptionalLong availableMemory() {
        Long bytes = sample.memoryAvailable();
        return bytes == null ? OptionalLong.empty() : OptionalLong.of(bytes);
    }

    /** {@return what {@link Stoker#gpus} would give} */
    public List<Gpu> gpus() {
        return Gpu.of(sample.gpus());
    }

    @Override
    public String toString() {
        return "cores " + coreUtilisation() + ", " + gpus();
    }
}

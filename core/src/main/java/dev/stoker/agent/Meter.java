package dev.stoker.agent;

import dev.stoker.device.Sampler;
import dev.stoker.model.Attempt;
import dev.stoker.model.Device;
import dev.stoker.model.Inventory;
import dev.stoker.model.Reading;
import dev.stoker.model.Usage;
import dev.stoker.os.Moment;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Measures one attempt from the readings that pass by. */
final class Meter {
    private final Attempt.Location location;
    private final Moment startedAt = Moment.now();
    private final Map<String, Long> usedBefore = new HashMap<>();
    private @Nullable Long peakVram;
    private @Nullable Long peakMemory;
    private final LongSummaryStatistics utilisation = new LongSummaryStatistics();
    private final LongSummaryStatistics busySms = new LongSummaryStatistics();
    private boolean alone;

    Meter(Attempt.Location location, Inventory before) {
        this.location = location;
        alone = location.booking().isExclusive();
        for (String key : location.booking().devices()) {
            Reading.Memory memory = before.reading(key).memory();
            usedBefore.put(key, memory == null ? 0 : memory.used());
        }
    }

    void observe(Sampler.Sample sample) {
        if (startedAt.isAfter(sample.startedAt())) {
            return;
        }
        usedBefore.forEach((key, before) -> {
            Reading reading = sample.inventory().reading(key);
            long used = reading.memoryOf(location.keeper().mark());
            // Where the driver hides pids, whatever appears on a GPU that the task has to itself is the task's.

            if (used == 0 && alone && reading.memory() != null) {
                used = reading.memory().used() - Math.max(before, reading.mpsServerMemory());
            }
            if (used > 0) {
                peakVram = Math.max(used, Objects.requireNonNullElse(peakVram, 0L));
            }
            if (reading.utilisation() != null) {
                utilisation.accept(reading.utilisation());
            }
            if (reading.busySms() != null) {
                busySms.accept(reading.busySms());
            }
        });
    }

    /** From now on, what appears on its GPUs may be another task's. */
    void expectCompany() {
        alone = false;
    }

    /** The bytes that were in use on one of its GPUs when it started, or 0 if that is unknown. */
    long usedBefore(String device) {
        return usedBefore.getOrDefault(device, 0L);
    }

    void observeResident(long bytes) {
        peakMemory = Math.max(bytes, Objects.requireNonNullElse(peakMemory, 0L));
    }

    /** The ids of the GPUs that the task computes on without having been given them. */
    List<String> trespass(Inventory inventory) {
        return inventory.devices().stream()
                .filter(device -> !usedBefore.containsKey(device.key()))
                .filter(device -> inventory.reading(device.key()).processes().stream()
                        .anyMatch(process -> process.mark() == location.keeper().mark()))
                .map(Device::id)
                .toList();
    }

    Usage usage() {
        return new Usage(peakVram, peakMemory, mean(utilisation), mean(busySms));
    }

    private static @Nullable Long mean(LongSummaryStatistics values) {
        return values.getCount() == 0 ? null : values.getSum() / values.getCount();
    }
}

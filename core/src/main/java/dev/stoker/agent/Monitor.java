package dev.stoker.agent;

import dev.stoker.device.Sampler;
import dev.stoker.model.Device;
import dev.stoker.model.Inventory;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Units;
import dev.stoker.process.Family;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Passes GPU readings and host memory on to the meters of the running attempts. */
final class Monitor {
    private static final long MEMORY_INTERVAL = 5 * Units.SECOND;

    private final Sampler sampler;
    private final AgentListener listener;
    private final Set<String> reportedFaults = new HashSet<>();
    private Sampler.@Nullable Sample seen;
    private boolean troubled;
    private long memoryReadAt;

    Monitor(Sampler sampler, AgentListener listener) {
        this.sampler = sampler;
        this.listener = listener;
        sampler.neverStall();
    }

    /** Says whether there was a new reading. */
    boolean readGpus(List<Execution> executions) {
        Sampler.Sample sample = sampler.latest();
        if (sample == null
                || (seen != null
                        && (seen.startedAt() == sample.startedAt() || (troubled && sample.trouble() != null)))) {
            return false;
        }
        seen = sample;
        if (troubled != (sample.trouble() != null)) {
            troubled = !troubled;
            listener.notice(
                    troubled
                            ? "the GPU driver gives no readings: " + sample.trouble() + ". Tasks go on, one to a GPU."
                            : "the GPU driver gives readings again");
        }
        reportFaults(sample.inventory());
        for (Execution execution : executions) {
            execution.meter().observe(sample);
            execution
                    .meter()
                    .trespass(sample.inventory())
                    .ifPresent(device -> listener.notice("task "
                            + execution.attempt().task() + " computes on GPU " + device.id() + ", but was given "
                            + (execution.attempt().seat().gpus().isEmpty()
                                    ? "none"
                                    : execution.attempt().seat().gpuList())
                            + ". Does it set CUDA_VISIBLE_DEVICES itself?"));
        }
        return true;
    }

    /** This scans all processes, so long tasks are looked at less often than young ones. */
    void readHostMemory(List<Execution> executions, long now) {
        boolean young =
                executions.stream().anyMatch(execution -> execution.attempt().elapsed(now) < MEMORY_INTERVAL);
        if (executions.isEmpty() || (!young && Math.abs(now - memoryReadAt) < MEMORY_INTERVAL)) {
            return;
        }
        memoryReadAt = now;
        List<KeeperId> keepers = executions.stream()
                .map(execution -> execution.attempt().seat().keeper())
                .toList();
        Map<Long, Long> resident = Family.residentBytes(
                keepers.stream().map(KeeperId::mark).collect(Collectors.toSet()),
                keepers.stream().map(KeeperId::pid).collect(Collectors.toSet()));
        for (Execution execution : executions) {
            Long bytes = resident.get(execution.hold().mark());
            if (bytes != null) {
                execution.meter().observeResident(bytes);
            }
        }
    }

    private void reportFaults(Inventory inventory) {
        for (Device device : inventory.devices()) {
            String fault = inventory.reading(device.key()).fault();
            if (fault == null) {
                reportedFaults.remove(device.key());
            } else if (reportedFaults.add(device.key())) {
                listener.notice("GPU " + device.id() + " is set aside: " + fault);
            }
        }
    }
}

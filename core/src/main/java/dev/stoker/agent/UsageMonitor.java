package dev.stoker.agent;

import dev.stoker.device.Sampler;
import dev.stoker.model.Attempt;
import dev.stoker.model.Device;
import dev.stoker.model.Inventory;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Units;
import dev.stoker.os.Moment;
import dev.stoker.process.TaskProcesses;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Passes GPU readings and host memory on to the meters of the running attempts. */
final class UsageMonitor {
    private static final long MEMORY_INTERVAL = 5 * Units.SECOND;

    private final Sampler sampler;
    private final AgentListener listener;
    private final Set<String> reportedFaults = new HashSet<>();
    private Sampler.@Nullable Sample seen;
    private boolean troubled;
    private Moment memoryReadAt = Moment.LONG_AGO;

    UsageMonitor(Sampler sampler, AgentListener listener) {
        this.sampler = sampler;
        this.listener = listener;
        sampler.neverStall();
    }

    /** Says whether there was a new reading. */
    boolean readGpus(List<Execution> executions) {
        Sampler.Sample sample = sampler.latest();
        if (sample == null
                || (seen != null
                        && (seen.startedAt().equals(sample.startedAt()) || (troubled && sample.trouble() != null)))) {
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
            if (!execution.pauser().state().isActive()) {
                execution.meter().observe(sample);
            }
            List<String> others = execution.meter().trespass(sample.inventory());
            if (execution.notes().usedOtherGpus(others)) {
                Attempt attempt = execution.attempt();
                listener.notice(
                        "task " + attempt.task() + " computes on GPU " + String.join(",", others) + ", but was given "
                                + (attempt.location().gpus().isEmpty()
                                        ? "none"
                                        : attempt.location().gpuList()) + ". Does it set CUDA_VISIBLE_DEVICES itself?");
            }
        }
        return true;
    }

    /** This scans all processes, so long tasks are looked at less often than young ones. */
    void readHostMemory(List<Execution> executions, long now) {
        boolean young =
                executions.stream().anyMatch(execution -> execution.attempt().elapsed(now) < MEMORY_INTERVAL);
        if (executions.isEmpty() || (!young && memoryReadAt.age() < MEMORY_INTERVAL)) {
            return;
        }
        memoryReadAt = Moment.now();
        List<KeeperId> keepers = executions.stream()
                .map(execution -> execution.attempt().location().keeper())
                .toList();
        Map<Long, Long> resident = TaskProcesses.residentBytes(
                keepers.stream().map(KeeperId::mark).collect(Collectors.toSet()),
                keepers.stream().map(KeeperId::pid).collect(Collectors.toSet()));
        for (Execution execution : executions) {
            Long bytes = resident.get(execution.hold().mark());
            if (bytes != null && !execution.pauser().state().isActive()) {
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

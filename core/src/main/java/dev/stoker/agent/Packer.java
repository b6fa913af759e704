package dev.stoker.agent;

import dev.stoker.model.Booking;
import dev.stoker.model.Device;
import dev.stoker.model.Inventory;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Needs;
import dev.stoker.model.Reading;
import dev.stoker.os.Moment;
import dev.stoker.plan.Headroom;
import dev.stoker.plan.HostRoom;
import dev.stoker.plan.Ramp;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** Carries out {@code --vram auto}: it shows the readings to each job's ramps, and opens a measured task's GPU to others. */
final class Packer {
    private final List<Execution> executions;
    private final HostGauge gauge = new HostGauge();
    private final Moment began = Moment.now();

    private record Place(ServedJob job, String device) {
        Ramp ramp() {
            return job.packing().ramp(device, job.policy().has(JobSettings.MPS));
        }
    }

    Packer(List<Execution> executions) {
        this.executions = executions;
    }

    /** Called about once a second. Memory that grows in a running task counts for the next task at once. */
    void keepHouse(Moment now) {
        List<Execution> packed = packed();
        if (!packed.isEmpty()) {
            gauge.read(packed, now);
        }
        packed.stream().filter(Execution::hasShared).forEach(Packer::learnFrom);
    }

    /** Takes a fresh reading, and says whether there may be room for more tasks. */
    boolean observe(Inventory inventory, Moment now) {
        Map<Place, List<Execution>> places = new LinkedHashMap<>();
        for (Execution execution : packed()) {
            for (String device : execution.hold().booking().devices()) {
                places.computeIfAbsent(new Place(execution.slot().job(), device), _ -> new ArrayList<>())
                        .add(execution);
            }
        }
        HostRoom room = gauge.room();
        places.forEach((place, tasks) -> room.take(
                Math.min(tasks.size(), place.ramp().level().tasks()),
                place.job.packing().appetite()));
        boolean grown = false;
        for (Map.Entry<Place, List<Execution>> entry : places.entrySet()) {
            Place place = entry.getKey();
            int before = place.ramp().level().tasks();
            place.ramp()
                    .observe(
                            sight(place, entry.getValue(), inventory, now),
                            room,
                            place.job.packing().appetite());
            int after = place.ramp().level().tasks();
            if (after > 1 && place.job.learnedVram() == 0 && place.job.hasReady()) {
                entry.getValue().forEach(Packer::learnFrom);
            }
            grown |= after > before;
        }
        return grown;
    }

    /**
     * Once a job has an estimate, the tasks that were given whole GPUs to be measured are booked like the rest. The
     * source keeps the estimate and their first booking, so an agent that adopts them does the same. Says whether
     * there was any.
     */
    boolean narrowHolds(Inventory inventory) {
        boolean narrowed = false;
        for (Execution execution : executions) {
            ServedJob job = execution.slot().job();
            Booking whole = execution.hold().booking();
            if (whole.isExclusive() && job.learnedVram() > 0 && isPacked(execution)) {
                long vram = Headroom.with(Math.max(job.learnedVram(), peak(execution)));
                if (whole.devices().stream().allMatch(key -> canShare(job, inventory.reading(key), vram))) {
                    Needs needs = execution.slot().spec().needs();
                    int share = needs.isShare() ? needs.thousandths() : 0;
                    execution.rebook(new Booking(whole.devices(), share, vram, whole.cpus(), whole.memory()));
                    execution.meter().expectCompany();
                    narrowed = true;
                }
            }
        }
        return narrowed;
    }

    private List<Execution> packed() {
        return executions.stream()
                .filter(execution -> !execution.isGone() && isPacked(execution))
                .toList();
    }

    /**
     * A task that reruns alone takes no part. Of an adopted later attempt with whole GPUs, only company on them shows
     * that it is no such rerun.
     */
    private boolean isPacked(Execution execution) {
        Booking booking = execution.hold().booking();
        return execution.slot().spec().needs().learnsVram()
                && !execution.pauser().state().isActive()
                && !booking.devices().isEmpty()
                && booking.devices().stream().noneMatch(Device::isOpaqueKey)
                && (!booking.isExclusive()
                        || execution.slot().job().mayShare(execution.attempt())
                        || executions.stream()
                                .anyMatch(other -> !other.equals(execution)
                                        && !Collections.disjoint(
                                                other.hold().booking().devices(), booking.devices())));
    }

    private static boolean canShare(ServedJob job, Reading reading, long vram) {
        return (!reading.exclusive() || job.policy().has(JobSettings.MPS))
                && (reading.memory() == null || vram < reading.memory().capacity());
    }

    private Ramp.Sight sight(Place place, List<Execution> tasks, Inventory inventory, Moment now) {
        return new Ramp.Sight(
                now.since(began),
                inventory.reading(place.device),
                tasks.stream()
                        .collect(Collectors.toMap(
                                task -> task.attempt().id(), task -> task.hold().mark())),
                tasks.stream()
                        .mapToLong(task -> task.meter().usedBefore(place.device))
                        .min()
                        .orElse(0),
                place.job.learnedVram());
    }

    private static void learnFrom(Execution execution) {
        execution.slot().job().learn(peak(execution));
    }

    private static long peak(Execution execution) {
        return Objects.requireNonNullElse(execution.meter().usage().peakVram(), 0L);
    }
}

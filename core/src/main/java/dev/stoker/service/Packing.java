package dev.stoker.service;

import dev.stoker.model.Ending;
import dev.stoker.model.Job;
import dev.stoker.model.Needs;
import dev.stoker.model.Reading;
import dev.stoker.model.Units;
import dev.stoker.model.Usage;
import dev.stoker.plan.Headroom;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Tells when tasks that each had a GPU to themselves could have shared one. */
public final class Packing {
    private static final int SUCCESSES_WEIGHED = 200;
    private static final int MOST_SHARERS = 16;

    private Packing() {}

    /** Says so if the job had each GPU to itself and several tasks would have fitted. */
    public static Optional<String> advice(Workspace workspace, Job job, Admission admission) {
        if (job.isShared()) {
            return Optional.empty();
        }
        Needs needs = job.spec().needs();
        List<Usage> usages = workspace.queue().tasks().successes(job.id(), SUCCESSES_WEIGHED).stream()
                .flatMap(attempt -> Stream.ofNullable(attempt.ending()))
                .map(Ending::usage)
                .toList();
        long peak = usages.stream()
                .flatMap(usage -> Stream.ofNullable(usage.peakVram()))
                .mapToLong(Long::longValue)
                .max()
                .orElse(0);
        double utilisation = usages.stream()
                .flatMap(usage -> Stream.ofNullable(usage.utilisation()))
                .mapToLong(Long::longValue)
                .average()
                .orElse(100);
        long capacity = admission.devices().stream()
                .flatMap(device -> Stream.ofNullable(
                        admission.inventory().reading(device.key()).memory()))
                .mapToLong(Reading.Memory::capacity)
                .min()
                .orElse(0);
        boolean waited =
                job.tasks() > admission.devices().size() && job.spec().policy().parallel() == 0;
        return needs.packs() || !waited || peak == 0 || sharers(peak, capacity, Math.round(utilisation)) < 2
                ? Optional.empty()
                : Optional.of("Tasks used at most " + Units.size(peak) + " of " + Units.size(capacity) + " and "
                        + Math.round(utilisation) + "% of a GPU. With --vram auto, several would share each one.");
    }

    /** How many such tasks fit on a GPU, by their peak in bytes and their mean utilisation in percent. */
    static int sharers(long peak, long capacity, long utilisation) {
        return (int) Math.min(MOST_SHARERS, Math.min(capacity / Headroom.with(peak), 100 / Math.max(1, utilisation)));
    }
}

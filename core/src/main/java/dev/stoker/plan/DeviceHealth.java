package dev.stoker.plan;

import dev.stoker.model.Limits;
import dev.stoker.model.Units;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Notices a GPU on which one job's tasks keep failing although the driver reports nothing. Such a GPU is set aside
 * while one of those tasks is tried elsewhere. If that succeeds, they all run again; if not, the GPU is cleared.
 * Failure on every GPU means a bad command.
 */
public final class DeviceHealth {
    private static final int FIRST_THRESHOLD = 5;
    private static final long FIRST_REST = Units.MINUTE;
    private static final long LONGEST_REST = Units.HOUR;

    private final Map<String, Tally> records = new HashMap<>();
    private boolean anySuccess;

    private static final class Tally {
        private final List<Integer> streak = new ArrayList<>();
        private int threshold = FIRST_THRESHOLD;
        private long rest = FIRST_REST;
        private long asideUntil;
        private @Nullable Integer witness;
        private boolean confirmed;
        private boolean distrusted;
    }

    /** Returns the tasks that should run again. */
    public List<Integer> succeeded(String device, int task) {
        anySuccess = true;
        Tally own = record(device);
        clear(own, Math.max(own.threshold, 2 * FIRST_THRESHOLD));
        List<Integer> again = new ArrayList<>();
        for (Tally other : records.values()) {
            // A retry that succeeds elsewhere proves as much as a witness.
            boolean failedThere = other.streak.remove(Integer.valueOf(task));
            if (failedThere && other.asideUntil != 0) {
                other.confirmed = true;
                other.witness = null;
                again.addAll(other.streak);
                other.streak.clear();
            } else if (other.asideUntil != 0 && !other.confirmed && other.witness == null) {
                again.add(callWitness(other));
            }
        }
        return again;
    }

    /** Returns the tasks that should run again. {@code devices} is how many the job can use. */
    public List<Integer> failed(String device, int task, int devices, long now) {
        Tally own = record(device);
        // A witness that came back to the suspect after its rest has proved nothing.
        if (own.confirmed || Objects.equals(own.witness, task)) {
            setAside(own, now);
            return List.of(task);
        }
        for (Tally other : records.values()) {
            if (Objects.equals(other.witness, task)) {
                clear(other, 4 * other.threshold);
                return List.of();
            }
        }
        if (!own.streak.contains(task) && own.streak.size() < own.threshold * 100L) {
            own.streak.add(task);
        }
        long failing = records.values().stream()
                .filter(each -> !each.streak.isEmpty() || each.confirmed)
                .count();
        if (failing >= devices) {
            records.values().stream().filter(each -> !each.confirmed).forEach(each -> clear(each, each.threshold));
        } else if (own.streak.size() >= own.threshold) {
            setAside(own, now);
            return anySuccess && own.witness == null ? List.of(callWitness(own)) : List.of();
        }
        return List.of();
    }

    /** For a job that can run nowhere else and has never succeeded: the command is the likelier fault. Says whether a device was cleared. */
    public boolean acquit() {
        List<Tally> suspects = records.values().stream()
                .filter(each -> !anySuccess && each.asideUntil != 0)
                .toList();
        suspects.forEach(each -> clear(each, 4 * each.threshold));
        return !suspects.isEmpty();
    }

    /** The device's next failure is enough to set it aside, unless it has been cleared before. */
    public void distrust(String device) {
        Tally record = record(device);
        record.threshold = record.distrusted ? record.threshold : 1;
        record.distrusted = true;
    }

    /** Why each device that is set aside is. After its rest it gets one more chance. */
    public Map<String, String> setAside(long now) {
        Map<String, String> aside = new HashMap<>();
        records.forEach((device, record) -> {
            if (record.asideUntil > now) {
                aside.put(device, "this job's tasks keep failing there, and not elsewhere");
            }
        });
        return aside;
    }

    private Tally record(String device) {
        return records.computeIfAbsent(device, _ -> new Tally());
    }

    private static int callWitness(Tally record) {
        record.witness = record.streak.getFirst();
        return record.streak.getFirst();
    }

    private static void setAside(Tally record, long now) {
        record.asideUntil = now + record.rest;
        record.rest = Math.min(LONGEST_REST, 2 * record.rest);
    }

    private static void clear(Tally record, int threshold) {
        record.streak.clear();
        record.threshold = Math.min(threshold, Limits.TASKS);
        record.rest = FIRST_REST;
        record.asideUntil = 0;
        record.witness = null;
        record.confirmed = false;
    }
}

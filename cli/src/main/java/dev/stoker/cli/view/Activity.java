package dev.stoker.cli.view;

import dev.stoker.model.Attempt;
import dev.stoker.model.Device;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Units;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;

/** What runs where in a foreground job, and how much of the time its devices were busy. */
final class Activity {
    private final List<Device> devices;
    private final long startedAt = System.currentTimeMillis();
    private final Map<Long, Task> running = new LinkedHashMap<>();
    private final Map<String, Integer> users = new HashMap<>();
    private final Map<String, Long> busySince = new HashMap<>();
    private long busy;
    private long timeOfFinished;
    private int finished;

    Activity(List<Device> devices) {
        this.devices = devices;
    }

    List<Device> devices() {
        return devices;
    }

    Collection<Task> running() {
        return running.values();
    }

    long elapsed(long now) {
        return now - startedAt;
    }

    void started(Task task, Attempt attempt) {
        running.put(attempt.id(), task);
        for (String device : attempt.seat().gpus()) {
            if (users.merge(device, 1, Integer::sum) == 1) {
                busySince.put(device, Math.max(startedAt, attempt.startedAt()));
            }
        }
    }

    void ended(Task task, Attempt attempt) {
        running.remove(attempt.id());
        long end = attempt.startedAt() + attempt.elapsed(0);
        for (String device : attempt.seat().gpus()) {
            if (users.merge(device, -1, Integer::sum) == 0) {
                busy += Math.max(0, end - busySince.getOrDefault(device, end));
            }
        }
        if (task.state() == TaskState.SUCCEEDED) {
            timeOfFinished += attempt.elapsed(0);
            finished++;
        }
    }

    /** Goes by the tasks that have succeeded; nothing before the first. */
    OptionalLong timeLeft(int queued, long now) {
        if (finished == 0 || running.isEmpty()) {
            return OptionalLong.empty();
        }
        long mean = timeOfFinished / finished;
        long work = queued * mean;
        long longest = queued > 0 ? mean : 0;
        for (Task task : running.values()) {
            long left = Math.max(0, mean - Objects.requireNonNull(task.latest()).elapsed(now));
            work += left;
            longest = Math.max(longest, left);
        }
        return OptionalLong.of(Math.max(longest, work / running.size()));
    }

    /** Such as " in 2m10s; devices busy 97% of the time". */
    String timing(long now) {
        long available = Math.max(1, elapsed(now)) * devices.size();
        return " in " + Units.duration(elapsed(now))
                + (users.isEmpty() || available == 0
                        ? ""
                        : "; devices busy " + Math.min(100, busy * 100 / available) + "% of the time");
    }
}

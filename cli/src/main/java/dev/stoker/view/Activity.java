package dev.stoker.view;

import dev.stoker.model.Attempt;
import dev.stoker.model.Device;
import dev.stoker.model.Task;
import dev.stoker.model.Units;
import dev.stoker.os.Moment;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;

/** What runs where in a foreground job, and how much of the time it held its devices. */
final class Activity {
    private final List<Device> devices;
    private final Moment startedAt = Moment.now();
    private final Map<Long, Task> running = new LinkedHashMap<>();
    private final HeldTime held = new HeldTime(System.currentTimeMillis());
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

    long elapsed() {
        return startedAt.age();
    }

    void started(Task task, Attempt attempt) {
        running.put(attempt.id(), task);
        held.started(attempt);
    }

    void ended(Task task, Attempt attempt) {
        running.remove(attempt.id());
        held.ended(attempt);
        if (task.state().isDone()) {
            timeOfFinished += attempt.elapsed(0);
            finished++;
        }
    }

    /** Goes by the tasks that have succeeded or were pruned; nothing before the first. */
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

    /** Such as " in 2m10s; devices held 97% of the time". */
    String timing() {
        return " in " + Units.duration(elapsed()) + held.share(Math.max(1, elapsed()) * devices.size());
    }

    Optional<String> computing() {
        return held.computing();
    }
}

package dev.stoker.service.job;

import dev.stoker.model.Attempt;
import dev.stoker.model.Device;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Policy;
import dev.stoker.model.Setting;
import dev.stoker.model.Shell;
import dev.stoker.model.Spelling;
import dev.stoker.model.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A setting of a job that has been changed. The values are as a user would type them, or null for none.
 *
 * @param effect what that means for the tasks that run; empty if none does, or if it means nothing
 */
public record Difference(
        long job,
        Setting<?> setting,
        @Nullable String before,
        @Nullable String after,
        String effect) {
    /** Agents read these from the job each time. The others go into a task when it starts. */
    private static final Set<Setting<?>> AT_ONCE = Set.of(
            JobSettings.TIMEOUT,
            JobSettings.STALL,
            JobSettings.GRACE,
            JobSettings.RETRIES,
            JobSettings.RETRY_DELAY,
            JobSettings.SUCCESS_CODES,
            JobSettings.FAIL_FAST,
            JobSettings.PREEMPTIBLE,
            JobSettings.PAUSABLE,
            JobSettings.REPEATABLE,
            JobSettings.PRIORITY);

    /** {@code handle} has the job as it is now. */
    static List<Difference> since(Job old, QueueJob handle, List<Attempt> running) {
        Job job = handle.job();
        List<Difference> found = new ArrayList<>();
        for (Setting<?> setting : Amendment.settings()) {
            String before = text(handle, old, setting);
            String after = text(handle, job, setting);
            if (!Objects.equals(before, after)) {
                found.add(new Difference(job.id(), setting, before, after, effect(setting, job, running)));
            }
        }
        return found;
    }

    /** Such as "job 12: --timeout is now 8h, and was 2h; that also holds for the 3 running tasks". */
    public String describe() {
        String change = setting.label().isEmpty()
                ? (after == null ? " is now off" : " is now on")
                : (after == null ? " is no longer set" : " is now " + Shell.quote(after)) + ", and was "
                        + (before == null ? "not set" : Shell.quote(before));
        return Text.printable("job " + job + ": " + (setting.letter().isEmpty() ? setting.flag() : setting.letter())
                + change + (effect.isEmpty() ? "" : "; " + effect));
    }

    private static @Nullable String text(QueueJob handle, Job job, Setting<?> setting) {
        JobSpec spec = job.spec();
        if (JobSettings.devices().contains(setting)) {
            DeviceChoice devices = spec.devices();
            if (devices.isAny() || setting.equals(JobSettings.IDS) != (devices.kind() == DeviceChoice.Kind.IDS)) {
                return null;
            }
            List<Device> present = devices.kind() == DeviceChoice.Kind.DETECTED
                    ? handle.workspace.sampler().inventory().present(devices)
                    : List.of();
            return String.join(
                    ",",
                    present.size() == devices.names().size()
                            ? present.stream().map(Device::id).toList()
                            : devices.names());
        }
        Object value = spec.needs()
                .settings()
                .with(spec.policy().settings())
                .with(JobSettings.PRIORITY, job.priority())
                .get(setting);
        List<String> texts = Spelling.of(setting, value);
        boolean isNone = value.equals(setting.usual())
                && !(value instanceof Set<?>
                        || (value instanceof Integer && !texts.isEmpty())
                        || (value instanceof Long amount && amount > 0));
        return isNone ? null : String.join(" ", texts);
    }

    private static String effect(Setting<?> setting, Job job, List<Attempt> running) {
        if (running.isEmpty() || setting.equals(JobSettings.NOTIFY)) {
            return "";
        }
        String tasks = running.size() == 1 ? "the running task" : "the " + running.size() + " running tasks";
        Policy policy = job.spec().policy();
        if (setting.equals(JobSettings.JOBS)) {
            return policy.parallel() == 0 || running.size() <= policy.parallel()
                    ? ""
                    : tasks + " go on, and no other starts until enough have ended";
        }
        long timeout = setting.equals(JobSettings.TIMEOUT) ? policy.limits().timeout() : 0;
        long overdue = running.stream()
                .filter(attempt -> timeout > 0 && attempt.worked(System.currentTimeMillis()) >= timeout)
                .count();
        return AT_ONCE.contains(setting)
                ? "that also holds for " + tasks
                        + (overdue == 0 ? "" : ", so Stoker ends " + overdue + " that started longer ago than that")
                : tasks + " will go on unchanged, unless requeued";
    }
}

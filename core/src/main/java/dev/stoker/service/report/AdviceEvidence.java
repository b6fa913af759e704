package dev.stoker.service.report;

import dev.stoker.device.DriverException;
import dev.stoker.model.Attempt;
import dev.stoker.model.Device;
import dev.stoker.model.Job;
import dev.stoker.model.Reading;
import dev.stoker.model.TaskState;
import dev.stoker.os.Machine;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.JobHandle;
import dev.stoker.service.machine.GpuStatus;
import dev.stoker.service.machine.MachineReports;
import dev.stoker.service.machine.OtherMachines;
import dev.stoker.warm.PythonCommand;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gathers what {@link FastAdvice} goes by, from a job of any source. */
public final class AdviceEvidence {
    private static final int TASKS_WEIGHED = 200;

    private final Workspace workspace;
    private @Nullable List<MachineReports.Sheet> otherMachines;

    public AdviceEvidence(Workspace workspace) {
        this.workspace = workspace;
    }

    /** A line for each reason why {@code --fast} would have helped the job. */
    public List<String> advice(JobHandle handle) {
        Job job = handle.job();
        if (job.tasks() < 2) {
            return List.of();
        }
        Set<TaskState> states = EnumSet.of(TaskState.SUCCEEDED);
        states.addAll(TaskState.FAILURES);
        List<FastAdvice.Ended> ended = new ArrayList<>();
        handle.visit(states, task -> {
            Attempt attempt = task.latest();
            if (attempt != null && attempt.ending() != null) {
                ended.add(new FastAdvice.Ended(
                        attempt,
                        task.state() == TaskState.SUCCEEDED,
                        PythonCommand.obstacle(task.command()).isEmpty()));
            }
            return ended.size() <= TASKS_WEIGHED;
        });
        boolean complete = ended.size() <= TASKS_WEIGHED;
        return new FastAdvice(
                        job.spec().needs(),
                        job.spec().policy(),
                        complete ? ended : ended.subList(0, TASKS_WEIGHED),
                        complete)
                .lines(this::capacity);
    }

    private @Nullable Long capacity(Attempt.Location location) {
        String key = Device.withoutSlot(location.booking().devices().getFirst());
        Reading.Memory memory =
                (location.host().equals(Machine.host()) ? here(key) : elsewhere(location.host(), key)).memory();
        return memory == null ? null : Long.valueOf(memory.capacity());
    }

    private Reading here(String key) {
        try {
            return workspace.sampler().inventory().reading(key);
        } catch (DriverException e) {
            // The job has ended, and its exit code must not depend on the driver.
            return Reading.UNKNOWN;
        }
    }

    private Reading elsewhere(String host, String key) {
        if (otherMachines == null) {
            otherMachines = OtherMachines.all(workspace);
        }
        return otherMachines.stream()
                .filter(sheet -> sheet.host().equals(host))
                .flatMap(sheet -> sheet.gpus().rows().stream())
                .filter(row -> row.device().key().equals(key))
                .map(GpuStatus.Row::reading)
                .findFirst()
                .orElse(Reading.UNKNOWN);
    }
}

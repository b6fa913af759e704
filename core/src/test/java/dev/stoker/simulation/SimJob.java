package dev.stoker.simulation;

import dev.stoker.model.Attempt;
import dev.stoker.model.Command;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.JobSettings;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Needs;
import dev.stoker.model.Origin;
import dev.stoker.model.Policy;
import dev.stoker.model.Retries;
import dev.stoker.model.RetryState;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.Units;
import dev.stoker.model.Work;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** A job as its user meant it, and what has been asked of it. The checks go by this and not by what is stored. */
final class SimJob {
    /** Text that must reach the task as it is. */
    static final List<String> ARGUMENTS = List.of("train", "", "it's $HOME", "é\uDCFF");

    final JobSpec spec;
    final Map<String, String> environment;
    final int tasks;

    /** What the source says of one of its tasks. */
    IntFunction<Stored> store = index -> {
        throw new IllegalStateException("not stored");
    };

    IntFunction<TaskMetrics> metrics = index -> TaskMetrics.NONE;

    long id;
    boolean cancelled;
    boolean dependent;
    boolean shared;

    record Stored(RetryState retryState, List<Attempt> attempts) {}

    SimJob(World world, String name, int tasks, List<Needs> shapes, Policy base) {
        this.tasks = tasks;
        environment = Map.of("JOB", name, "ODD", "a\n'b'");
        Policy policy = base.with(JobSettings.JOBS, world.oneIn(5) ? 1 : 0)
                .with(new Retries(world.random.nextInt(3), 100, Set.of(0)))
                .with(JobSettings.TIMEOUT, world.oneIn(5) ? 600L : 0L)
                .with(JobSettings.GRACE, 200L);
        if (policy.has(JobSettings.PAUSABLE) && world.oneIn(2)) {
            // Long enough for a pause to begin.
            policy = policy.with(JobSettings.TIMEOUT, 2500L);
        }
        if (world.oneIn(4)) {
            policy = policy.with(JobSettings.MINIMIZE, "loss").with(JobSettings.PRUNE);
        }
        List<String> template =
                Stream.concat(ARGUMENTS.stream(), Stream.of("{task}")).toList();
        spec = new JobSpec(
                name,
                name,
                Work.of(new Command.Argv(template)),
                new Origin("/work/" + name, "/work/" + name, 0, "", false, ""),
                DeviceChoice.ANY,
                world.pick(shapes),
                policy);
    }

    /** The thousandths of each of its GPUs that a task was promised. */
    long share() {
        Needs needs = spec.needs();
        return needs.vram() > 0
                ? needs.vram() * Needs.WHOLE / Host.GPU_MEMORY
                : Math.min(Needs.WHOLE, needs.thousandths());
    }

    /** Too little for the readings to show that a GPU is in use: only the bookings keep tasks apart. */
    long memoryUsed() {
        return 100 * Units.MIB;
    }

    @Override
    public String toString() {
        return spec.name();
    }
}

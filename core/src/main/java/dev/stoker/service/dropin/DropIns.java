package dev.stoker.service.dropin;

import dev.stoker.device.DriverException;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Inventory;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Needs;
import dev.stoker.model.Policy;
import dev.stoker.model.RunSettings;
import dev.stoker.os.Disk;
import dev.stoker.os.OsPaths;
import dev.stoker.pool.Launch;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.pool.DirectoryPool;
import dev.stoker.service.run.EmbeddedRun;
import dev.stoker.service.run.Run;
import dev.stoker.service.site.PoolRequest;
import dev.stoker.service.submit.DirectorySubmission;
import dev.stoker.service.submit.JobRequest;
import dev.stoker.service.submit.LoadedWork;
import dev.stoker.service.submit.WorkRequest;
import java.util.List;

/** What the drop-ins have in common: like the tools they replace, they take the GPUs that they are told to. */
public final class DropIns {
    private DropIns() {}

    /** Settings under which each entry of the list is a slot for one task. */
    static RunSettings terms(Workspace workspace, List<String> ids, Policy policy) {
        Inventory inventory;
        try {
            inventory = workspace.sampler().inventory();
        } catch (DriverException e) {
            inventory = Inventory.NO_DRIVER;
        }
        return new RunSettings(
                GpuSlots.of(ids, inventory, workspace::note),
                Needs.ONE_DEVICE.with(JobSettings.IGNORE_OUTSIDERS, true),
                policy.with(Policy.Trait.TAKES_DEVICES));
    }

    /** Whether stdin is {@code /dev/null}, which {@code run} takes for a mistake and a drop-in for no commands. */
    public static boolean hasNullStdin() {
        return LoadedWork.isNull(WorkRequest.STDIN);
    }

    /** Whether this is a plain file with nothing in it. */
    public static boolean isEmpty(String file) {
        return Disk.attributes(OsPaths.of(file))
                .filter(found -> found.isRegularFile() && found.size() == 0)
                .isPresent();
    }

    /** {@code simple_gpu_scheduler}: the lines of stdin as they are, writing to this process's own streams. */
    public static Run scheduler(Workspace workspace, List<String> gpus) {
        RunSettings terms = terms(workspace, gpus, Policy.DEFAULT.with(Policy.Trait.SHARES_OUTPUT));
        return new EmbeddedRun(workspace, verbatim(WorkRequest.STDIN, terms));
    }

    /** {@code slurmmy}: the lines of a file as they are, in Slurm jobs that each run a few and leave. */
    public static DirectoryPool slurmmy(
            Workspace workspace, String file, ProviderConfig config, int mostJobs, int tasksPerJob, int parallel) {
        PoolRequest.AgentLifetime lifetime =
                new PoolRequest.AgentLifetime(0, 0, tasksPerJob, PoolRequest.AgentLifetime.DEFAULT.mostHandBacks());
        PoolRequest pool = new PoolRequest(
                config,
                mostJobs,
                mostJobs,
                new Launch.Startup("", PoolRequest.UNSTATED, PoolRequest.USUAL_START_WITHIN),
                lifetime);
        Policy policy = Policy.DEFAULT.with(JobSettings.JOBS, parallel).with(Policy.Trait.SEES_ALL_GPUS);
        JobRequest job = verbatim(file, new RunSettings(DeviceChoice.ANY, Needs.ONE_DEVICE.withThousandths(0), policy));
        return DirectoryPool.prepare(
                workspace, new DirectorySubmission.Request(null, job, false, same -> same, null), pool);
    }

    private static JobRequest verbatim(String file, RunSettings terms) {
        return JobRequest.of(WorkRequest.verbatimLines(file), terms);
    }
}

package dev.stoker.service.report;

import dev.stoker.device.DriverException;
import dev.stoker.model.Inventory;
import dev.stoker.model.Job;
import dev.stoker.service.home.HistoryRecorder;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.Overview;
import dev.stoker.service.machine.MachineReports;
import dev.stoker.service.machine.OtherMachines;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What became of the GPUs' time.
 *
 * @param jobs those that held a GPU, the largest first
 * @param reserved the time of the user's reservations
 * @param elsewhere the time of the user's tasks that are in no known job: {@code exec}, other directories, cleaned jobs
 */
public record Report(
        long since,
        long until,
        GpuTime total,
        List<GpuRow> gpus,
        List<JobRow> jobs,
        GpuTime reserved,
        GpuTime elsewhere) {
    public record GpuRow(String host, String id, String model, GpuTime time) {}

    /** {@code sharing} is null unless the job had each GPU to itself and several of its tasks would have fitted. */
    public record JobRow(Job job, GpuTime time, @Nullable Sharing sharing) {}

    /**
     * What sharing its GPUs would have saved a job.
     *
     * @param peakVram the most that a task used, in bytes
     * @param utilisation the tasks' mean, in percent
     * @param busySms the tasks' mean, in percent
     * @param tasks how many would fit on a GPU, by memory and by busy SMs, or by utilisation where those are unknown
     * @param saving if they would not slow each other, in milliseconds on GPUs
     */
    public record Sharing(
            long peakVram,
            long capacity,
            long utilisation,
            @Nullable Long busySms,
            int tasks,
            double saving) {}

    /** {@code directories} are shared ones to count besides the queue. */
    public static Report of(Workspace workspace, List<String> directories, long since, long until) {
        Inspector inspector = new Inspector(workspace).settled();
        Accounting accounting = new Accounting(since, until, HistoryRecorder.read(workspace, since, until));
        try {
            Inventory inventory = workspace.sampler().inventory();
            inventory
                    .devices()
                    .forEach(device ->
                            accounting.know(HistoryRecorder.describe("", device, inventory.reading(device.key()))));
        } catch (DriverException e) {
            workspace.note("the GPU driver fails, so only GPUs with a history are listed");
        }
        for (MachineReports.Sheet sheet : OtherMachines.all(workspace)) {
            sheet.gpus()
                    .rows()
                    .forEach(row ->
                            accounting.know(HistoryRecorder.describe(sheet.host(), row.device(), row.reading())));
        }
        List<Job> shared = new Overview(inspector, directories).checked().sharedJobs();
        new Timeline(workspace).visit(shared, since, accounting::add);
        return accounting.close();
    }
}

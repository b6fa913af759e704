package dev.stoker.service.daemon;

import dev.stoker.json.Json;
import dev.stoker.model.Job;
import dev.stoker.model.Text;
import dev.stoker.os.OsPaths;
import dev.stoker.service.admission.MachineCapacity;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.machine.MachineReports;
import dev.stoker.source.lab.LabSource;
import java.nio.file.Files;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Which of a lab's jobs an agent on this machine serves. Without {@code settings} it starts no tasks. */
public record AgentScope(
        Workspace workspace,
        String home,
        String tag,
        long scope,
        @Nullable Supplier<AgentSettings> settings) implements LabSource.Duty {

    public static AgentScope toServe(Workspace workspace, String tag, Supplier<AgentSettings> settings) {
        return new AgentScope(workspace, workspace.home().identity(), tag, 0, settings);
    }

    public static AgentScope toRun(Workspace workspace, long job, AgentSettings settings) {
        return new AgentScope(workspace, workspace.home().identity(), "", job, () -> settings);
    }

    /** Only for those tasks of a job that a dead agent of this home has left. */
    static AgentScope toAttend(Workspace workspace, long job) {
        return new AgentScope(workspace, workspace.home().identity(), "", job, null);
    }

    @Override
    public boolean isServing() {
        return settings != null;
    }

    @Override
    public String refusal(Job job) {
        if (settings == null || settings.get().isHalted()) {
            return "its agent is draining";
        }
        String unfit = MachineCapacity.here(workspace, settings.get()).refusal(job.spec());
        String directory = job.spec().origin().runDirectory();
        return Text.printable(
                unfit.isEmpty() && !Files.isDirectory(OsPaths.of(directory))
                        ? "it lacks the job's directory " + directory
                        : unfit);
    }

    @Override
    public @Nullable Json sheet() {
        return settings == null
                ? null
                : MachineReports.json(
                        MachineCapacity.here(workspace, settings.get()),
                        workspace.board().read(System.currentTimeMillis()).holds());
    }
}

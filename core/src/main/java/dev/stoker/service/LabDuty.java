package dev.stoker.service;

import dev.stoker.json.Json;
import dev.stoker.model.Job;
import dev.stoker.model.Text;
import dev.stoker.os.OsPaths;
import dev.stoker.source.queue.LabSource;
import java.nio.file.Files;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Which of a lab's jobs an agent on this machine serves. Without {@code settings} it starts no tasks. */
record LabDuty(
        Workspace workspace,
        String home,
        String tag,
        long scope,
        @Nullable Supplier<AgentSettings> settings) implements LabSource.Duty {

    static LabDuty toServe(Workspace workspace, String tag, Supplier<AgentSettings> settings) {
        return new LabDuty(workspace, workspace.home().identity(), tag, 0, settings);
    }

    static LabDuty toRun(Workspace workspace, long job, AgentSettings settings) {
        return new LabDuty(workspace, workspace.home().identity(), "", job, () -> settings);
    }

    /** Only for those tasks of a job that a dead agent of this home has left. */
    static LabDuty toAttend(Workspace workspace, long job) {
        return new LabDuty(workspace, workspace.home().identity(), "", job, null);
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
        String unfit = Offer.here(workspace, settings.get()).refusal(job.spec());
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
                : LabSheets.json(
                        Offer.here(workspace, settings.get()),
                        workspace.board().read(System.currentTimeMillis()).holds());
    }
}

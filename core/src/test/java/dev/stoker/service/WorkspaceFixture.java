package dev.stoker.service;

import dev.stoker.model.Command;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Needs;
import dev.stoker.model.Policy;
import dev.stoker.model.RunSettings;
import dev.stoker.service.home.Home;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.submit.JobRequest;
import dev.stoker.service.submit.Submission;
import dev.stoker.service.submit.WorkRequest;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.io.TempDir;

/** A home and a board of the test's own. */
public abstract class WorkspaceFixture {
    public static final RunSettings ON_CPU =
            new RunSettings(DeviceChoice.ANY, Needs.ONE_DEVICE.withThousandths(0), Policy.DEFAULT);

    @TempDir
    public Path root;

    public final List<String> notes = new CopyOnWriteArrayList<>();

    public Workspace workspace() {
        Map<String, String> environment = Map.of(
                "PATH", "/usr/bin:/bin", "STOKER_BOARD", root.resolve("board").toString());
        return new Workspace(new Home(root.resolve("home")), environment, notes::add);
    }

    public static long store(Workspace workspace) {
        return store(workspace, "true");
    }

    public static long store(Workspace workspace, String line) {
        WorkRequest work = WorkRequest.of(new Command.Line(line), WorkRequest.Sweep.NONE);

        try (Submission submission =
                Submission.store(workspace, JobRequest.of(work, ON_CPU), Submission.Mode.BACKGROUND)) {
            return submission.job().id();
        }
    }
}

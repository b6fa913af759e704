package dev.stoker.service.admission;

import dev.stoker.container.Image;
import dev.stoker.container.ImageTrial;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Policy;
import dev.stoker.model.RunSettings;
import dev.stoker.os.Handover;
import dev.stoker.os.Self;
import dev.stoker.service.home.Workspace;
import java.nio.file.Path;

/** The part of admission that concerns {@code --image}. */
public final class ImageAdmission {
    private ImageAdmission() {}

    /** The terms with paths that mean the same from any directory. */
    public static RunSettings resolve(Workspace workspace, RunSettings asked) {
        return Image.isIn(asked.policy())
                ? new RunSettings(
                        asked.devices(), asked.needs(), Image.resolve(asked.policy(), workspace.environment()))
                : asked;
    }

    /** Whether this value of {@code --image}, typed in {@code directory}, is a path and not a name. */
    public static boolean isPath(String image, Path directory) {
        return Image.isPath(image, directory);
    }

    /** Refuses an image that this machine cannot run. */
    static void check(Workspace workspace, Admission admission) {
        Policy policy = admission.terms().policy();
        if (!Image.isIn(policy)) {
            if (!policy.get(JobSettings.MOUNT).isEmpty()
                    || !policy.get(JobSettings.RUNTIME_OPTION).isEmpty()) {
                workspace.note("warning: --mount and --runtime-option do nothing without --image");
            }
            return;
        }
        // A container may take longer to start than the command waits for the agent.
        Handover.decline();
        ImageTrial trial = ImageTrial.of(
                policy,
                admission.terms().needs(),
                Self.directory(),
                workspace.environment(),
                admission.devices(),
                admission.inventory());
        if (!trial.run().hasBash()) {
            workspace.note("warning: the image has no bash, so it can run programs, but no shell lines and no --setup");
        }
    }
}

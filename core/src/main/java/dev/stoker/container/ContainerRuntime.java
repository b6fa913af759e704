package dev.stoker.container;

import dev.stoker.model.Device;
import dev.stoker.process.Launcher;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** A program that has been found to have a job's image. */
interface ContainerRuntime {
    /** Variables that describe this machine's software, and would mislead the image's. */
    Pattern OF_THE_HOST = Pattern.compile("LD_PRELOAD|PYTHONHOME|VIRTUAL_ENV|_?CONDA_.*|BASH_ENV|BASH_FUNC_.*");

    /**
     * One container.
     *
     * @param environment what the runtime is started with, apart from the place's variables
     */
    record Run(
            Image image,
            List<String> command,
            String directory,
            int umask,
            List<Mount> mounts,
            Map<String, String> environment,
            Launcher.Place place) {
        boolean hasNvidia() {
            return has(Device.Kind.NVIDIA) || has(Device.Kind.MIG) || has(Device.Kind.ASSUMED);
        }

        boolean has(Device.Kind kind) {
            return place.devices().stream().anyMatch(device -> device.kind() == kind);
        }
    }

    /** What to run on this machine. It lasts as long as the container, and exits as that does. */
    List<String> arguments(Run run);
}

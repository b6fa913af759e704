package dev.stoker.cli;

import dev.stoker.model.DeviceChoice;
import dev.stoker.model.UsageException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Option;

/** Which devices to use. */
final class DeviceOptions {
    @Option(
            names = "--gpus",
            paramLabel = "LIST",
            description =
                    "GPUs to use: 0,1,2 or 0-3 or UUIDs, as nvidia-smi numbers them. Default: an inherited CUDA_VISIBLE_DEVICES, else all.")
    List<String> gpus = new ArrayList<>();

    @Option(
            names = "--ids",
            paramLabel = "LIST",
            description = "Opaque devices to use, such as A,B,C. No driver is touched.")
    List<String> ids = new ArrayList<>();

    Optional<DeviceChoice> choice() {
        if (!gpus.isEmpty() && !ids.isEmpty()) {
            throw new UsageException("give --gpus or --ids, not both");
        }
        if (!gpus.isEmpty()) {
            return Optional.of(DeviceChoice.gpus(String.join(",", gpus)));
        }
        return ids.isEmpty() ? Optional.empty() : Optional.of(DeviceChoice.ids(String.join(",", ids)));
    }
}

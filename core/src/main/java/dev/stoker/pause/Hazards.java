package dev.stoker.pause;

import dev.stoker.model.StorageException;
import dev.stoker.os.Disk;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Finds in {@code /proc} the signs of what the checkpoint calls would hang on or break. */
final class Hazards {
    private Hazards() {}

    static Optional<String> of(List<Integer> pids, int devices) {
        return pids.stream()
                .flatMap(pid ->
                        in(Disk.text(Path.of("/proc/" + pid + "/maps")).orElse(""), threads(pid), devices).stream())
                .findFirst();
    }

    /** PyTorch always loads NCCL's library, so on one GPU only its threads and its shared memory count. */
    static Optional<String> in(String maps, List<String> threads, int devices) {
        if (threads.stream().anyMatch(name -> name.toLowerCase(Locale.ROOT).contains("nccl"))
                || maps.contains("/dev/shm/nccl-")
                || (devices > 1 && maps.contains("/libnccl"))) {
            return Optional.of("it uses NCCL, which the driver cannot pause");
        }
        // Each context maps this device once for itself.
        if (maps.lines().filter(line -> line.endsWith("/dev/nvidia-uvm")).count() > devices) {
            return Optional.of("it uses managed memory, which the driver cannot pause");
        }
        return maps.contains("/dev/shm/cuda.shm.")
                ? Optional.of("it shares GPU memory between processes, which the driver cannot pause")
                : Optional.empty();
    }

    private static List<String> threads(int pid) {
        try {
            return Disk.list(Path.of("/proc/" + pid + "/task")).stream()
                    .flatMap(thread -> Disk.text(thread.resolve("comm")).stream())
                    .toList();
        } catch (StorageException ended) {
            return List.of();
        }
    }
}

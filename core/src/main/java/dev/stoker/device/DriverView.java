package dev.stoker.device;

import dev.stoker.os.Disk;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Processes;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What decides which driver a process finds, and which devices it may open. Equal views give equal inventories. */
record DriverView(String libraries, Optional<Path> smi, List<String> groups) {
    static DriverView of(int pid) {
        Map<String, String> environment = Processes.environment(pid);
        // The sessions of one user have a group each, but the same devices.
        List<String> groups = Disk.text(Path.of("/proc/" + pid + "/cgroup"))
                .orElse("")
                .lines()
                .map(line -> line.replaceFirst("(:/user\\.slice/user-\\d+\\.slice)/.*", "$1"))
                .toList();
        return new DriverView(
                environment.getOrDefault("LD_LIBRARY_PATH", ""),
                OsPaths.program("nvidia-smi", environment, Path.of("/")),
                groups);
    }
}

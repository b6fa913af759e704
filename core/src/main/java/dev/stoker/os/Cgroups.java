package dev.stoker.os;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The limits that a container or an allocation puts on this process, in either version of control groups. */
final class Cgroups {
    private final Path root;
    private final String membership;

    Cgroups(Path root, String membership) {
        this.root = root;
        this.membership = membership;
    }

    static Cgroups own() {
        return new Cgroups(
                Path.of("/sys/fs/cgroup"),
                Disk.text(Path.of(
                                Handover.isActive()
                                        ? "/proc/" + Handover.commandPid() + "/cgroup"
                                        : "/proc/self/cgroup"))
                        .orElse(""));
    }

    /** In bytes, or {@link Long#MAX_VALUE}. */
    long memory() {
        return groups("memory").stream()
                .flatMap(group -> memoryLimit(group).stream())
                .reduce(Long.MAX_VALUE, Math::min);
    }

    /** The bytes left under the limits, or {@link Long#MAX_VALUE}. Cached files give way, so they do not count. */
    long freeMemory() {
        return groups("memory").stream()
                .flatMap(group -> memoryLimit(group).map(limit -> limit - held(group)).stream())
                .reduce(Long.MAX_VALUE, Math::min);
    }

    /** The processes and threads left under the limits, or {@link Long#MAX_VALUE}. */
    long freeProcesses() {
        return groups("pids").stream()
                .flatMap(group ->
                        number(text(group, "pids.max"))
                                .map(limit -> limit
                                        - number(text(group, "pids.current")).orElse(0L))
                                .stream())
                .reduce(Long.MAX_VALUE, Math::min);
    }

    /** How many cores' worth of time it may use, or infinity. */
    double cores() {
        double least = Double.POSITIVE_INFINITY;
        for (Path group : groups("cpu")) {
            String quota = Disk.text(group.resolve("cpu.max"))
                    .orElseGet(() -> text(group, "cpu.cfs_quota_us") + " " + text(group, "cpu.cfs_period_us"))
                    .strip();
            if (quota.matches("\\d+ [1-9]\\d*")) {
                String[] parts = quota.split(" ", 2);
                least = Math.min(least, Double.parseDouble(parts[0]) / Double.parseDouble(parts[1]));
            }
        }
        return least;
    }

    /** The process's groups under a controller, and all above them. */
    private List<Path> groups(String controller) {
        List<Path> groups = new ArrayList<>();
        for (String line : membership.lines().toList()) {
            String[] parts = line.split(":", 3);
            if (parts.length == 3
                    && (parts[1].isEmpty() || List.of(parts[1].split(",", -1)).contains(controller))) {
                for (Path group = OsPaths.of(OsPaths.text(root) + "/" + parts[1] + parts[2]);
                        group != null && group.startsWith(root);
                        group = group.getParent()) {
                    groups.add(group);
                }
            }
        }
        return groups;
    }

    private static Optional<Long> memoryLimit(Path group) {
        return number(text(group, "memory.max")).or(() -> number(text(group, "memory.limit_in_bytes")));
    }

    private static long held(Path group) {
        return statistic(group, "total_rss ", "anon ") + statistic(group, "total_shmem ", "shmem ");
    }

    private static long statistic(Path group, String inVersion1, String inVersion2) {
        Path file = group.resolve("memory.stat");
        return Machine.field(file, inVersion1)
                .or(() -> Machine.field(file, inVersion2))
                .flatMap(Cgroups::number)
                .orElse(0L);
    }

    private static String text(Path group, String file) {
        return Disk.text(group.resolve(file)).orElse("").strip();
    }

    private static Optional<Long> number(String text) {
        return text.matches("\\d{1,18}") ? Optional.of(Long.valueOf(text)) : Optional.empty();
    }
}

package dev.stoker.mps;

import dev.stoker.model.Attempt;
import dev.stoker.model.Device;
import dev.stoker.model.Inventory;
import dev.stoker.model.Needs;
import dev.stoker.model.StorageException;
import dev.stoker.os.Disk;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Processes;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;

/** An agent's use of MPS. Nothing here waits or fails: a task that cannot have MPS runs without it. */
public final class Mps implements AutoCloseable {
    static final String PIPES = "CUDA_MPS_PIPE_DIRECTORY";
    static final String MEMORY_LIMIT = "CUDA_MPS_PINNED_DEVICE_MEM_LIMIT";

    private static final String CONTROL = "nvidia-cuda-mps-control";
    public static final String NO_GPU = "the tasks use no GPU";

    private static final Path SYSTEM_PIPES = Path.of("/tmp/nvidia-mps");

    private final Path board;
    private final Consumer<String> notices;
    private final Map<String, Gpu> gpus = new HashMap<>();

    public Mps(Path board, Consumer<String> notices) {
        this.board = board;
        this.notices = notices;
    }

    /** Why Stoker would start no daemon for tasks with these needs on any machine, as a clause. */
    public static Optional<String> obstacle(Needs needs) {
        if (needs.deviceCount() != 1) {
            return Optional.of(needs.deviceCount() == 0 ? NO_GPU : "each task takes several GPUs");
        }
        return needs.packs() ? Optional.empty() : Optional.of("the tasks share no GPU without --vram or a share in -g");
    }

    /** Why it would start none on any of these devices. */
    public static Optional<String> obstacle(List<Device> devices, Needs needs, Map<String, String> environment) {
        if (obstacle(needs).isPresent()) {
            return obstacle(needs);
        }
        if (devices.stream().noneMatch(Mps::supports)) {
            boolean sliced = devices.stream().anyMatch(device -> device.kind() == Device.Kind.MIG);
            return Optional.of(sliced ? "the GPUs are MIG slices" : "there is no NVIDIA GPU");
        }

        String inherited = environment.getOrDefault(PIPES, "");
        if (!inherited.isEmpty() && !Daemon.isPrivate(inherited)) {
            return Optional.of("the tasks are left to the daemon that " + PIPES + " names");
        }
        if (hasSystemDaemon()) {
            return Optional.of("the tasks are left to the machine's own MPS daemon");
        }
        return control(environment).isPresent() ? Optional.empty() : Optional.of(CONTROL + " is not installed");
    }

    /** A job that a task submits must not inherit that task's daemon, which serves one GPU and soon leaves. */
    public static Map<String, String> withoutPrivateDaemon(Map<String, String> environment) {
        if (!Daemon.isPrivate(environment.getOrDefault(PIPES, ""))) {
            return environment;
        }
        Map<String, String> rest = new LinkedHashMap<>(environment);
        rest.remove(PIPES);
        rest.remove(MEMORY_LIMIT);
        return rest;
    }

    /** The way under the daemon for an attempt that has yet to start, unless there is an {@link #obstacle}. */
    public Optional<Client> join(
            Attempt attempt, List<Device> devices, Needs needs, Map<String, String> environment, Inventory inventory) {
        if (obstacle(devices, needs, environment).isPresent()) {
            return Optional.empty();
        }
        Device device = devices.getFirst();
        boolean exclusive = inventory.reading(device.key()).exclusive();
        return control(environment)
                .map(control -> new Client.Launch(control, environment, exclusive))
                .map(launch -> Client.waiting(gpu(device), attempt, cap(needs), launch));
    }

    /** The client of an attempt that an earlier agent started under a daemon. */
    public Optional<Client> adopt(Attempt attempt, Needs needs) {
        List<String> keys = attempt.location().booking().devices();
        if (keys.size() != 1) {
            return Optional.empty();
        }
        return Optional.of(new Device(
                        Device.Kind.NVIDIA, keys.getFirst(), attempt.location().gpuList(), "", List.of(), Map.of()))
                .filter(Mps::supports)
                .map(this::gpu)
                .filter(gpu -> gpu.daemon().hasTicket(attempt))
                .map(gpu -> Client.adopted(gpu, attempt, cap(needs)));
    }

    /** Daemons that no task uses need not wait for another from this agent. */
    @Override
    public void close() {
        for (Gpu gpu : gpus.values()) {
            try {
                if (gpu.daemon().isOwn() && !gpu.daemon().isInUse()) {
                    gpu.daemon().setHurry(true);
                }
            } catch (StorageException e) {
                // It leaves a moment later.
            }
        }
    }

    private Gpu gpu(Device device) {
        return gpus.computeIfAbsent(
                Objects.requireNonNull(device.uuid()), uuid -> new Gpu(device, new Daemon(board, uuid), notices));
    }

    /** A size that Stoker has learned is a guess, and a share is no size. */
    private static long cap(Needs needs) {
        return Math.max(0, needs.vram());
    }

    private static boolean supports(Device device) {
        return device.kind() == Device.Kind.NVIDIA && device.uuid() != null;
    }

    /** The second place is where some container platforms put the driver's programs. */
    private static Optional<Path> control(Map<String, String> environment) {
        return OsPaths.program(CONTROL, environment, Path.of("/"))
                .or(() -> OsPaths.program("/usr/local/nvidia/bin/" + CONTROL, environment, Path.of("/")));
    }

    /** A daemon that was killed leaves its socket behind. */
    private static boolean hasSystemDaemon() {
        if (!Files.exists(SYSTEM_PIPES.resolve("control"))) {
            return false;
        }
        Path file = SYSTEM_PIPES.resolve(CONTROL + ".pid");
        String pid = Files.isRegularFile(file) ? Disk.text(file).orElse("").strip() : "";
        return !pid.matches("\\d{1,9}") || Processes.session(Integer.parseInt(pid)) >= 0;
    }
}

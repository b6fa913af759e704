package dev.stoker.container;

import dev.stoker.model.Device;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Captured;
import dev.stoker.os.Machine;
import dev.stoker.os.Marks;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Rlimit;
import dev.stoker.os.Self;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Podman or Docker. Its container inherits nothing, so it is told everything. That includes the task's mark, by which
 * the agent finds, measures and signals the container's processes as it does any task's.
 *
 * @param imageVariables the names of those that the image sets
 */
record Engine(Path program, boolean rootless, Set<String> imageVariables) implements ContainerRuntime {
    private static final long PATIENCE = Units.MINUTE;
    private static final int ENGINES_UMASK = 0b000_010_010;
    private static final String CUDA = "CUDA_VISIBLE_DEVICES";
    private static final String NVIDIA = "NVIDIA_VISIBLE_DEVICES";
    private static final Pattern NOT_PASSED = Pattern.compile(
            "PATH|LD_LIBRARY_PATH|(OLD)?PWD|SHLVL|_|HOSTNAME|" + NVIDIA + "|.*\\W.*|" + OF_THE_HOST.pattern());

    /** Starts what the engine answers. An agent may reap a helper by itself, so exit codes tell nothing for sure. */
    private static final String ANSWER = "answer:";

    /** @throws UsageException if the engine does not answer, or lacks the image */
    static Engine having(Image image, Path program, Map<String, String> environment) {
        String path = OsPaths.text(program);
        String name = String.valueOf(program.getFileName());
        boolean podman = isPodman(program);
        Captured info = Captured.run(
                List.of(
                        path,
                        "info",
                        "--format",
                        ANSWER + (podman ? "rootless={{.Host.Security.Rootless}}" : "{{.SecurityOptions}}")),
                environment,
                PATIENCE);
        // Without its daemon, Docker's client may still fill in the format.
        if (info.code() > 0 || !info.text().startsWith(ANSWER)) {
            throw new UsageException(name + " does not answer: " + info.complaint());
        }
        Captured found = Captured.run(
                List.of(
                        path,
                        "image",
                        "inspect",
                        "--format",
                        ANSWER + "{{range .Config.Env}}{{println}}{{.}}{{end}}",
                        image.name()),
                environment,
                PATIENCE);
        if (!found.text().startsWith(ANSWER)) {
            throw new UsageException(name + " does not have it (" + found.complaint() + "); build it, or run `" + name
                    + " pull " + image.name() + "`");
        }
        return new Engine(
                program,
                info.text().contains(podman ? "rootless=true" : "name=rootless"),
                found.text().lines().skip(1).map(line -> line.split("=", 2)[0]).collect(Collectors.toSet()));
    }

    @Override
    public List<String> arguments(Run run) {
        long mark = run.place().mark();
        String name = "stoker-" + Long.toHexString(Marks.fresh());
        // As process 1 of a namespace, a task would ignore TERM. The GPU driver, MPS and NCCL need the machine's pids
        // and memory.
        List<String> arguments = new ArrayList<>(List.of(
                "run",
                "--rm",
                "--name=" + name,
                "--pull=never",
                "--sig-proxy=false",
                "--log-driver=none",
                "--pid=host",
                "--ipc=host",
                "--network=host",
                "--entrypoint=",
                "--workdir=" + run.directory()));
        // An engine without root cannot raise a hard limit.
        if (!rootless || Marks.fitIn(Rlimit.own(Rlimit.FILE_LOCKS).hard())) {
            arguments.add("--ulimit=locks=" + mark + ":" + Guard.HARD_LIMIT);
        }
        arguments.addAll(user());
        arguments.addAll(devices(run));
        if (!run.place().cpus().isEmpty()) {
            arguments.add("--cpuset-cpus="
                    + run.place().cpus().stream().map(String::valueOf).collect(Collectors.joining(",")));
        }
        mounts(run).forEach(mount -> arguments.add(mount.option()));
        variables(run).forEach(variable -> arguments.add("--env=" + variable));
        arguments.addAll(run.image().options());
        arguments.add(run.image().name());
        if (run.umask() != ENGINES_UMASK) {
            arguments.addAll(
                    List.of("sh", "-c", "umask " + Integer.toOctalString(run.umask()) + " && exec \"$@\"", "sh"));
        }
        arguments.addAll(run.command());
        return Guard.around(program, name, mark, arguments);
    }

    private List<String> user() {
        String own = "--user=" + Integer.toUnsignedString(Self.uid()) + ":"
                + ids("Gid:").getFirst();
        if (isPodman(program) && rootless) {
            return List.of(own, "--userns=keep-id", "--group-add=keep-groups");
        }
        if (rootless) {
            // Its root is the user.
            return List.of("--user=0:0");
        }
        return Stream.concat(
                        Stream.of(own, "--userns=host"), ids("Groups:").stream().map(group -> "--group-add=" + group))
                .toList();
    }

    private List<String> devices(Run run) {
        List<String> options = new ArrayList<>(isPodman(program) ? List.of("--security-opt=label=disable") : List.of());
        List<String> names = run.place().devices().stream()
                .map(device -> Objects.requireNonNullElse(device.uuid(), device.id()))
                .toList();
        if (run.hasNvidia() && !isPodman(program)) {
            options.add("--gpus=" + Mount.field("device=" + String.join(",", names)));
            return options;
        }
        // NVIDIA's images ask for all GPUs with this variable, and get them where its runtime is the default.
        options.add("--env=" + NVIDIA + "=void");
        if (run.hasNvidia()) {
            names.forEach(name -> options.add("--device=nvidia.com/gpu=" + name));
        } else if (run.has(Device.Kind.AMD)) {
            options.addAll(List.of("--device=/dev/kfd", "--device=/dev/dri"));
        }
        return options;
    }

    /** With those that Apptainer adds by itself. */
    private static List<Mount> mounts(Run run) {
        Map<String, Mount> byPlace = new LinkedHashMap<>();
        Stream.of("/tmp", run.environment().getOrDefault("HOME", ""))
                .filter(folder -> folder.startsWith("/") && Files.isDirectory(OsPaths.of(folder)))
                .map(folder -> Image.absolute(folder, Map.of()))
                .filter(folder -> !folder.equals("/"))
                .forEach(folder -> byPlace.put(folder, Mount.of(folder)));
        run.mounts().forEach(mount -> byPlace.put(mount.inside(), mount));
        return List.copyOf(byPlace.values());
    }

    /** The submitter's go by name alone, since anyone can read a process's arguments. */
    private List<String> variables(Run run) {
        Map<String, String> own = new LinkedHashMap<>(run.place().variables());
        if (run.hasNvidia()) {
            // The container has only these GPUs, and counts them from 0.
            own.computeIfPresent(
                    CUDA,
                    (_, mask) -> Device.isUuid(mask)
                            ? mask
                            : IntStream.range(0, run.place().devices().size())
                                    .mapToObj(Integer::toString)
                                    .collect(Collectors.joining(",")));
        }
        return Stream.concat(
                        run.environment().keySet().stream()
                                .filter(name -> !name.isEmpty()
                                        && !own.containsKey(name)
                                        && !NOT_PASSED.matcher(name).matches())
                                .filter(name -> name.equals("HOME") || !imageVariables.contains(name)),
                        own.entrySet().stream().map(variable -> variable.getKey() + "=" + variable.getValue()))
                .toList();
    }

    private static List<String> ids(String field) {
        return Pattern.compile("\\d+")
                .matcher(Machine.field(Path.of("/proc/self/status"), field).orElse(""))
                .results()
                .map(id -> id.group())
                .toList();
    }

    private static boolean isPodman(Path program) {
        return program.endsWith("podman");
    }
}

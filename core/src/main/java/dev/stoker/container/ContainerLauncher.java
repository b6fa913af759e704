package dev.stoker.container;

import dev.stoker.model.Command;
import dev.stoker.model.Origin;
import dev.stoker.model.Shell;
import dev.stoker.model.Text;
import dev.stoker.os.OsPaths;
import dev.stoker.process.Bash;
import dev.stoker.process.Launcher;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Has the keeper run each task's command, with its shell and its set-up, in a container. */
final class ContainerLauncher implements Launcher {
    private final ContainerRuntime runtime;
    private final Image image;
    private final Origin origin;

    ContainerLauncher(ContainerRuntime runtime, Image image, Origin origin) {
        this.runtime = runtime;
        this.image = image;
        this.origin = origin;
    }

    @Override
    public Command prepare(Command command, Map<String, String> environment) {
        return command;
    }

    @Override
    public List<String> enclose(List<String> arguments, Map<String, String> environment, Place place) {
        return runtime.arguments(new ContainerRuntime.Run(
                image,
                inside(arguments, environment),
                origin.runDirectory(),
                origin.umask(),
                mounts(environment, place),
                environment,
                place));
    }

    private static List<String> inside(List<String> arguments, Map<String, String> environment) {
        List<String> command = new ArrayList<>(arguments);
        if (command.size() > 1 && command.subList(0, 2).equals(List.of(Bash.path(), "--norc"))) {
            command.set(0, "bash");
        }
        // The runtimes pass arguments and variables on as JSON, which replaces bytes that are not UTF-8.
        String exports = environment.entrySet().stream()
                .filter(variable -> Text.hasRawBytes(variable.getValue())
                        && variable.getKey().matches("[A-Za-z_]\\w*"))
                .map(variable -> "export " + variable.getKey() + "=" + Shell.quoteAscii(variable.getValue()) + "; ")
                .collect(Collectors.joining());
        if (exports.isEmpty() && command.stream().noneMatch(Text::hasRawBytes)) {
            return command;
        }
        return List.of(
                "bash",
                "--norc",
                "-c",
                exports + "exec -- " + command.stream().map(Shell::quoteAscii).collect(Collectors.joining(" ")));
    }

    private List<Mount> mounts(Map<String, String> environment, Place place) {
        List<Path> folders = new ArrayList<>(workTrees());
        Stream.ofNullable(place.variables().get("STOKER_METRICS"))
                .forEach(file -> folders.add(OsPaths.of(file).resolve("..").normalize()));
        Stream.of("TMPDIR", "CUDA_MPS_PIPE_DIRECTORY")
                .map(name -> place.variables().getOrDefault(name, environment.getOrDefault(name, "")))
                .filter(folder -> folder.startsWith("/"))
                .map(folder -> OsPaths.of(folder).normalize())
                .filter(Files::isDirectory)
                .forEach(folders::add);
        Map<String, Mount> byPlace = new LinkedHashMap<>();
        // Outer folders first, so that they hide nothing.
        Stream.concat(
                        folders.stream()
                                .filter(folder -> folder.getNameCount() > 0)
                                .map(OsPaths::text)
                                .map(Mount::of),
                        image.mounts().stream().map(text -> Mount.parse(text, environment)))
                .sorted(Comparator.comparing(Mount::inside))
                .forEach(mount -> byPlace.put(mount.inside(), mount));
        return List.copyOf(byPlace.values());
    }

    /** The task's directory. For a snapshot, all of it, and the work tree that its links lead to. */
    private List<Path> workTrees() {
        Path frozen = OsPaths.of(origin.runDirectory());
        Path original = OsPaths.of(origin.directory());
        if (!origin.isSnapshot()) {
            return List.of(frozen);
        }
        while (original.getNameCount() > 1
                && Objects.equals(frozen.getFileName(), original.getFileName())
                && !Files.exists(original.resolve(".git"))) {
            frozen = frozen.resolve("..").normalize();
            original = original.resolve("..").normalize();
        }
        return Files.isDirectory(original) ? List.of(frozen, original) : List.of(frozen);
    }
}

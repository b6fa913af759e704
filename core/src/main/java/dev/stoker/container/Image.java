package dev.stoker.container;

import dev.stoker.model.JobSettings;
import dev.stoker.model.Policy;
import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import dev.stoker.os.Disk;
import dev.stoker.os.OsPaths;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * What a job says about its containers.
 *
 * @param name an absolute path for Apptainer, or a name for Podman or Docker
 * @param runtime empty for any
 */
public record Image(String name, String runtime, List<String> mounts, List<String> options) {
    static final List<String> FOR_FILES = List.of("apptainer", "singularity");
    static final List<String> FOR_NAMES = List.of("podman", "docker");
    private static final Pattern PATH = Pattern.compile("(?s)(\\.{0,2}|~)/.*|(?!\\w+://).*(\\.(sif|simg|sqsh|img)|/)");

    public static Image of(Policy policy) {
        return new Image(
                policy.get(JobSettings.IMAGE),
                policy.get(JobSettings.RUNTIME),
                policy.get(JobSettings.MOUNT),
                policy.get(JobSettings.RUNTIME_OPTION));
    }

    public static boolean isIn(Policy policy) {
        return !policy.get(JobSettings.IMAGE).isEmpty();
    }

    /** Whether Podman or Docker runs the job's tasks, so that they do not descend from their keepers. */
    public static boolean needsEngine(Policy policy) {
        return isIn(policy) && !of(policy).isFile();
    }

    /** Makes paths absolute, and refuses what no machine could run. */
    public static Policy resolve(Policy policy, Map<String, String> environment) {
        if (!isIn(policy)) {
            return policy;
        }
        Image typed = of(policy);
        boolean forNames = FOR_NAMES.contains(typed.runtime);
        if (!typed.runtime.isEmpty() && !forNames && !FOR_FILES.contains(typed.runtime)) {
            throw new UsageException(
                    "--runtime is apptainer, singularity, podman or docker, not " + Shell.quote(typed.runtime));
        }
        boolean isFile = PATH.matcher(typed.name).matches() || (!forNames && isImageHere(OsPaths.of(typed.name)));
        String name = isFile ? absolute(typed.name, environment) : typed.name.replaceFirst("^docker://", "");
        if (isFile && forNames) {
            throw new UsageException("--runtime " + typed.runtime + " takes the name of an image, and "
                    + Shell.quote(typed.name) + " is a path");
        }
        if (!isFile && (FOR_FILES.contains(typed.runtime) || name.contains("://"))) {
            throw new UsageException(pullAdvice(typed.name));
        }
        if (!isFile && !name.matches("\\p{Alnum}[\\w.:/@-]*")) {
            throw new UsageException(
                    "--image " + Shell.quote(typed.name) + " is neither a file nor the name of an image");
        }
        return policy.with(JobSettings.IMAGE, name)
                .with(
                        JobSettings.MOUNT,
                        typed.mounts.stream()
                                .map(mount -> Mount.parse(mount, environment).typed())
                                .toList());
    }

    public static boolean isPath(String typed, Path directory) {
        return PATH.matcher(typed).matches() || isImageHere(OsPaths.resolve(directory, typed));
    }

    boolean isFile() {
        return name.startsWith("/");
    }

    /** The programs that might run it, the preferred one first. */
    List<String> runtimes() {
        if (!runtime.isEmpty()) {
            return List.of(runtime);
        }
        return isFile() ? FOR_FILES : FOR_NAMES;
    }

    /** Given a name, Apptainer would ask the registry again for every task. */
    static String pullAdvice(String name) {
        return "Apptainer runs an image from a file or folder, and " + Shell.quote(name)
                + " is neither; make one with `apptainer pull image.sif "
                + Shell.quote(name.contains("://") ? name : "docker://" + name) + "`, and give --image image.sif";
    }

    static String absolute(String path, Map<String, String> environment) {
        String home = environment.get("HOME");
        return OsPaths.text(OsPaths.of(path.startsWith("~/") && home != null ? home + path.substring(1) : path)
                .normalize());
    }

    /** A project's folder often has the name of its image, so a folder counts only if it looks like a root. */
    private static boolean isImageHere(Path path) {
        return Files.isDirectory(path.resolve(".singularity.d"))
                || Disk.attributes(path.resolve("bin/sh")).isPresent();
    }
}

package dev.stoker.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;

/** Goes through the common verbs, so that the JVM can record what to put in its start-up cache. */
public final class AotTraining {
    private AotTraining() {}

    public static void main(String[] arguments) throws IOException {
        Preload.start();
        Files.writeString(Path.of("commands.txt"), "true\n/bin/true\necho 'failed'; false\n");
        Files.setPosixFilePermissions(
                Files.writeString(
                        Path.of("stoker.toml"), "# Defaults\nretries = 0\nfast = false\n[profile.a]\nids = [\"a\"]\n"),
                PosixFilePermissions.fromString("rw-------"));
        Stream.of(
                        "run --ids a,b --timeout 1m commands.txt",
                        "run --ids a,b --resume --print commands.txt",
                        "run -g 0 -p n=1..2 --shuffle -- echo {n}",
                        "run --profile a -c true",
                        "run --ids a,b,c,d --chunks 400 -- /bin/true {chunk}",
                        "run --shared shared --ids a,b --chunks 4 -- /bin/true {chunk}",
                        "submit --ids a --name training -- true",
                        "wait last",
                        "agent status --json",
                        "agent stop",
                        "status",
                        "status --json",
                        "status 1",
                        "status 1 --json",
                        "logs 1.2 --tail 1",
                        "why 1.2",
                        "results 2 --metric n=(.) --sort n",
                        "cancel 1",
                        "exec --ids a -- true",
                        "reserve --ids a",
                        "gpus",
                        "release",
                        "run --no-such-option")
                .forEach(line -> Main.execute(List.of(line.split(" ", -1))));
        Main.execute(List.of("status", "--queue", "postgresql:///training?host=/dev/null"));
        loadClasses(
                "postgresql.jar",
                "org/postgresql/((core|core/v3|core/v3/\\w+|jdbc|util|util/internal|hostchooser|plugin|shaded/.*)/)?[^/]+");
        loadClasses("stoker-core.jar", "dev/stoker/(source/|(service/\\w+|input)/(Lab|Machine|AgentScope|Octo)).*");
        System.exit(0);
    }

    /** There is no server or Python to train with, so what a lab's queue and OctoRun need is only loaded. */
    private static void loadClasses(String jar, String pattern) throws IOException {
        try (JarFile file = new JarFile(System.getProperty("stoker.lib") + "/" + jar)) {
            for (String name : file.stream()
                    .map(JarEntry::getName)
                    .filter(entry -> entry.matches(pattern + "\\.class"))
                    .toList()) {
                try {
                    Class.forName(
                            name.replaceFirst("\\.class$", "").replace('/', '.'),
                            false,
                            AotTraining.class.getClassLoader());
                } catch (ClassNotFoundException | LinkageError needsOptionalModule) {
                    // Then Stoker does not use it.
                }
            }
        }
    }
}

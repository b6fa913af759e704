package dev.stoker.os;

import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** This process as its caller started it, byte for byte. */
public final class Self {
    private static final int PID = (int) CFunction.libc("getpid").call();
    private static final Map<String, String> ENVIRONMENT = readEnvironment();

    private static final String SQLITE_FOLDER = "org.sqlite.lib.path";
    private static final ThreadLocal<@Nullable Caller> CALLER = new InheritableThreadLocal<>();

    private static volatile boolean embedded;

    /** The conditions of a program that this process serves, at the time of its request. */
    public record Caller(String directory, Map<String, String> environment, int umask) {}

    private Self() {}

    /** On this thread and those that it starts, the caller's conditions take the place of this process's own. */
    public static void actFor(Caller caller) {
        CALLER.set(caller);
    }

    static void actForNobody() {
        CALLER.remove();
    }

    public static boolean hasCaller() {
        return CALLER.get() != null;
    }

    /** Says that this JVM is a user's program, whose children and signals are not Stoker's business. */
    public static void embed() {
        embedded = true;
        // The packaged SQLite driver has its library beside it and not inside.
        ClassPath.sourceOf(Self.class)
                .map(jar -> Path.of(jar).resolveSibling("libsqlitejdbc.so"))
                .filter(library -> Files.exists(library) && System.getProperty(SQLITE_FOLDER) == null)
                .ifPresent(library -> System.setProperty(SQLITE_FOLDER, String.valueOf(library.getParent())));
    }

    public static boolean isEmbedded() {
        return embedded;
    }

    public static int pid() {
        return PID;
    }

    public static int uid() {
        return (int) CFunction.libc("geteuid").call();
    }

    public static Map<String, String> environment() {
        Caller caller = CALLER.get();
        return caller == null ? ENVIRONMENT : caller.environment;
    }

    /** The last arguments of the command line, which the JVM would have decoded by the locale. */
    public static List<String> arguments(int count) {
        List<String> all = Text.splitAtNul(read(Path.of("/proc/self/cmdline")));
        return List.copyOf(all.subList(all.size() - count, all.size()));
    }

    public static String directory() {
        Caller caller = CALLER.get();
        if (caller != null) {
            return caller.directory;
        }
        try {
            return OsPaths.text(Path.of("/proc/self/cwd").toRealPath());
        } catch (IOException e) {
            throw new UsageException("the working directory is gone or closed to you; change to another", e);
        }
    }

    /** For a process that uses only absolute paths from now on. */
    public static void leaveDirectory() {
        try (Arena arena = Arena.ofConfined()) {
            CFunction.libc("chdir").system(CFunction.string(arena, "/"));
        }
    }

    public static int umask() {
        Caller caller = CALLER.get();
        if (caller != null) {
            return caller.umask;
        }
        return Machine.field(Path.of("/proc/self/status"), "Umask:")
                .map(value -> Integer.parseInt(value, 8))
                .orElse(0x12);
    }

    /** The command that runs another main class in a JVM like this one. */
    public static List<String> java(String mainClass) {
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
        String lib = System.getProperty("stoker.lib");
        if (lib != null) {
            command.addAll(
                    List.of("@" + lib + "/jvm.options", "-XX:AOTCache=" + lib + "/stoker.aot", "-Dstoker.lib=" + lib));
            command.addAll(List.of("-cp", System.getProperty("java.class.path"), mainClass));
            return command;
        }
        command.addAll(List.of(
                "--enable-native-access=ALL-UNNAMED",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-Xms48m",
                "-Xmn16m"));
        for (String name : List.of(SQLITE_FOLDER, "org.sqlite.tmpdir", "java.io.tmpdir")) {
            String value = System.getProperty(name);
            if (value != null) {
                command.add("-D" + name + "=" + Path.of(value).toAbsolutePath());
            }
        }
        List<String> classes = new ArrayList<>(ClassPath.modules().values());
        classes.addAll(ClassPath.of(Self.class.getClassLoader()));
        command.addAll(List.of("-cp", String.join(":", classes), mainClass));
        return command;
    }

    /** The environment for such a JVM: settings meant for the user's own Java programs stay out. */
    public static Map<String, String> javaEnvironment() {
        Map<String, String> environment = new LinkedHashMap<>(ENVIRONMENT);
        environment.keySet().removeAll(Set.of("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS"));
        environment.put("LC_ALL", "C.UTF-8");
        return environment;
    }

    public static Map<String, String> parseEnvironment(byte[] block) {
        Map<String, String> environment = new LinkedHashMap<>();
        for (String entry : Text.splitAtNul(block)) {
            int equals = entry.indexOf('=');
            if (equals > 0) {
                environment.putIfAbsent(entry.substring(0, equals), entry.substring(equals + 1));
            }
        }
        return Collections.unmodifiableMap(environment);
    }

    public static byte[] environmentBlock(Map<String, String> environment) {
        StringBuilder block = new StringBuilder();
        environment.forEach(
                (name, value) -> block.append(name).append('=').append(value).append('\0'));
        return Text.encode(block.toString());
    }

    /** The launcher is a shell, which edits its environment, so it hands the original over through a pipe. */
    private static Map<String, String> readEnvironment() {
        Integer handed = Integer.getInteger("stoker.environment.fd");
        if (handed == null) {
            return parseEnvironment(read(Path.of("/proc/self/environ")));
        }
        try (Fd pipe = new Fd(handed)) {
            return parseEnvironment(pipe.readAll());
        }
    }

    private static byte[] read(Path path) {
        try {
            return Files.readAllBytes(path);
        } catch (IOException e) {
            throw new StokerException("cannot read " + path + "; Stoker runs on Linux and WSL2, with /proc mounted", e);
        }
    }
}

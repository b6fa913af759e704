package dev.stoker.os;

import java.lang.module.ResolvedModule;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where this JVM finds its classes, as absolute paths that another JVM can be given. */
public final class ClassPath {
    private ClassPath() {}

    /** The class path, then what a container such as {@code mvn exec:java} has added for this loader. */
    public static List<String> of(@Nullable ClassLoader loader) {
        Set<String> entries = new LinkedHashSet<>();
        String own = System.getProperty("java.class.path", "");
        if (!own.isEmpty() || System.getProperty("jdk.module.main") == null) {
            for (String entry : own.split(":", -1)) {
                entries.add(Path.of(entry).toAbsolutePath().toString());
            }
        }
        List<ClassLoader> chain =
                Stream.iterate(loader, Objects::nonNull, ClassLoader::getParent).toList();
        for (ClassLoader link : chain.reversed()) {
            if (link instanceof URLClassLoader container) {
                Stream.of(container.getURLs()).forEach(url -> file(url).ifPresent(entries::add));
            }
        }
        return List.copyOf(entries);
    }

    /** The modules that came from the module path, by name. */
    public static Map<String, String> modules() {
        Map<String, String> modules = new TreeMap<>();
        for (ResolvedModule module : ModuleLayer.boot().configuration().modules()) {
            module.reference()
                    .location()
                    .filter(place -> place.getScheme().equals("file"))
                    .ifPresent(
                            place -> modules.put(module.name(), Path.of(place).toString()));
        }
        return modules;
    }

    /** The jar or directory that a class came from, if it came from a file. */
    public static Optional<String> sourceOf(Class<?> type) {
        return Optional.ofNullable(type.getProtectionDomain().getCodeSource())
                .flatMap(source -> Optional.ofNullable(source.getLocation()))
                .flatMap(ClassPath::file);
    }

    private static Optional<String> file(URL url) {
        if (!url.getProtocol().equals("file")) {
            return Optional.empty();
        }
        try {
            return Optional.of(Path.of(url.toURI()).toString());
        } catch (URISyntaxException | IllegalArgumentException unescaped) {
            return Optional.of(Path.of(url.getPath()).toAbsolutePath().toString());
        }
    }
}

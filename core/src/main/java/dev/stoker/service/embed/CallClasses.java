package dev.stoker.service.embed;

import dev.stoker.call.CallMain;
import dev.stoker.model.StokerException;
import dev.stoker.model.UsageException;
import dev.stoker.os.ClassPath;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.classfile.constantpool.Utf8Entry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Lets another JVM find the classes of a call, also those that {@code java Demo.java} keeps in memory only. */
final class CallClasses {
    private static final Pattern IN_DESCRIPTOR = Pattern.compile("L([^;<()]+)[;<]");

    private static final Map<Class<?>, byte[]> OWN =
            CallMain.classes().stream().collect(Collectors.toMap(type -> type, CallClasses::bytes));

    private final Path copies;
    private final SequencedSet<String> entries = new LinkedHashSet<>();
    private final Set<Class<?>> visited = new HashSet<>();
    private final Set<ClassLoader> loaders = new LinkedHashSet<>();

    CallClasses(Path runner, Path copies, Collection<Class<?>> used) throws IOException {
        this.copies = copies;

        Deque<Class<?>> pending = new ArrayDeque<>(used);
        while (!pending.isEmpty()) {
            Class<?> type = pending.removeFirst();
            if (type.isArray()) {
                pending.add(type.getComponentType());
            } else if (visited.add(type) && type.getModule().getLayer() != ModuleLayer.boot()) {
                pending.addAll(include(type));
            }
        }
        // An entry that is not there would be tried as a jar, which takes a new JVM long.
        if (Files.isDirectory(copies)) {
            entries.addFirst(OsPaths.text(copies));
        }
        // First on the class path, these spare the JVM the opening of every jar before Stoker's.
        entries.addFirst(OsPaths.text(runner));
    }

    /** Copies the classes of Stoker's that every task loads. */
    static void copyRunner(Path folder) throws IOException {
        for (Map.Entry<Class<?>, byte[]> own : OWN.entrySet()) {
            copy(folder, own.getKey(), own.getValue());
        }
    }

    Set<String> classPath() {
        return entries;
    }

    /** Where the classes of a result may be. */
    List<ClassLoader> loaders() {
        return List.copyOf(loaders);
    }

    /** Returns the classes that only this one leads to. */
    private List<Class<?>> include(Class<?> type) throws IOException {
        ClassLoader loader = type.getClassLoader();
        if (loader == null) {
            return List.of();
        }
        if (loaders.add(loader)) {
            entries.addAll(ClassPath.of(loader));
        }
        Optional<String> source =
                ClassPath.sourceOf(type).filter(path -> path.endsWith(".jar") || Files.isDirectory(Path.of(path)));
        if (source.isPresent()) {
            entries.add(source.get());
            return List.of();
        }
        byte[] bytes = bytes(type);
        copy(copies, type, bytes);
        return named(bytes, loader);
    }

    private static void copy(Path folder, Class<?> type, byte[] bytes) throws IOException {
        Path file = OsPaths.resolve(folder, fileName(type));
        Disk.privateDirectory(Objects.requireNonNull(file.getParent()));
        Files.write(file, bytes);
    }

    private static byte[] bytes(Class<?> type) {
        try (InputStream in = type.getResourceAsStream("/" + fileName(type))) {
            if (in == null) {
                throw new UsageException("another JVM cannot load " + type.getName()
                        + ", which is in no file; put it on the class path");
            }
            return in.readAllBytes();
        } catch (IOException e) {
            throw new StokerException("cannot read the class " + type.getName() + ": " + Errno.words(e), e);
        }
    }

    private static String fileName(Class<?> type) {
        return type.getName().replace('.', '/') + ".class";
    }

    private static List<Class<?>> named(byte[] classFile, ClassLoader loader) {
        Set<String> names = new HashSet<>();
        for (PoolEntry entry : ClassFile.of().parse(classFile).constantPool()) {
            if (entry instanceof ClassEntry type) {
                names.add(type.asInternalName());
            } else if (entry instanceof Utf8Entry text) {
                IN_DESCRIPTOR.matcher(text.stringValue()).results().forEach(match -> names.add(match.group(1)));
            }
        }
        List<Class<?>> found = new ArrayList<>();
        for (String name : names) {
            try {
                found.add(Class.forName(name.replace('/', '.'), false, loader));
            } catch (ClassNotFoundException | LinkageError e) {
                // It is other text, or a class that this JVM lacks too.
            }
        }
        return found;
    }
}

package dev.stoker.warm;

import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.Marks;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** The Python package {@code stoker_warm}, which travels in the jar. */
final class Helper {
    /** Any Python can read this, and runs the task as it was typed if it cannot load the package. */
    static final String START = """
            import sys
            sys.path[0] = sys.argv[1]
            try: from stoker_warm.client import main
            except Exception: import os; os.execv(sys.executable, [sys.executable] + sys.argv[3:])
            main()""";

    static final List<String> MODULES = List.of(
            "__init__",
            "channel",
            "client",
            "ending",
            "folder",
            "gate",
            "hazards",
            "installed",
            "invocation",
            "learner",
            "parent",
            "preloads",
            "randomness",
            "relay",
            "script",
            "task",
            "title",
            "variables",
            "watcher");

    private static final String PACKAGE = "stoker_warm";

    private Helper() {}

    /** Returns the folder to import from. It is named after its content, so another version's tasks keep their own. */
    static Path unpack(Path parent) {
        Map<String, String> sources = new TreeMap<>();
        MODULES.forEach(module -> sources.put(module + ".py", source(module)));
        Path root = parent.resolve(Text.digest(Text.encode(sources.toString())));
        Path folder = Disk.privateDirectory(root.resolve(PACKAGE));
        sources.forEach((name, source) -> write(folder.resolve(name), source));
        return root;
    }

    private static void write(Path file, String source) {
        if (Disk.text(file).filter(source::equals).isPresent()) {
            return;
        }
        Path draft = file.resolveSibling(Long.toHexString(Marks.fresh()));
        try {
            Files.move(Files.writeString(draft, source), file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            Disk.discard(draft);
            throw Errno.failure("write", file, e);
        }
    }

    private static String source(String module) {
        try (InputStream in = Helper.class.getResourceAsStream(PACKAGE + "/" + module + ".py")) {
            return Text.decode(Objects.requireNonNull(in, module).readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

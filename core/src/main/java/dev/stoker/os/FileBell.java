package dev.stoker.os;

import java.lang.foreign.Arena;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Wakes loops in other processes through a file. It writes nothing, so it works on a full disk. */
public final class FileBell {
    private static final int CLOSED_AFTER_WRITING = 8;

    private FileBell() {}

    public static void ring(Path file) {
        Fd opened = Fd.tryOpen(file, Fd.WRITE | Fd.CREATE);
        if (opened != null) {
            opened.close();
        }
    }

    /** A descriptor that can be read after each ring, or null if the user has run out of inotify instances. */
    public static @Nullable Fd listen(Path file) {
        ring(file);
        int number = CFunction.libc("inotify_init1").system(Fd.NON_BLOCKING | Fd.CLOSE_ON_EXEC);
        if (number < 0) {
            return null;
        }
        Fd listener = new Fd(number);
        try (Arena arena = Arena.ofConfined()) {
            long path = CFunction.string(arena, OsPaths.text(file));
            if (CFunction.libc("inotify_add_watch").system(number, path, CLOSED_AFTER_WRITING) >= 0) {
                return listener;
            }
        }
        listener.close();
        return null;
    }
}

package dev.stoker.os.terminal;

import dev.stoker.os.CFunction;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** What a standard stream is connected to. */
public final class Terminal {
    private static final int WINDOW_SIZE = 0x5413;

    private Terminal() {}

    public record Size(int rows, int columns) {}

    public static boolean is(int fd) {
        return CFunction.libc("isatty").once(fd) == 1;
    }

    /** 24 by 80 where nothing is known. */
    public static Size size(int fd) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment window = arena.allocate(ValueLayout.JAVA_SHORT, 4);
            CFunction.libc("ioctl").system(fd, WINDOW_SIZE, window.address());
            int rows = window.get(ValueLayout.JAVA_SHORT, 0);
            int columns = window.get(ValueLayout.JAVA_SHORT, 2);
            return new Size(rows > 0 ? rows : 24, columns > 0 ? columns : 80);
        }
    }
}

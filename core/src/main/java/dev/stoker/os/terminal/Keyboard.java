package dev.stoker.os.terminal;

import dev.stoker.os.CFunction;
import dev.stoker.os.Errno;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** The terminal on stdin, while it hands over each key at once and echoes none. Ctrl-C and Ctrl-Z stay signals. */
public final class Keyboard {
    private static final int TERMIOS_BYTES = 64;
    private static final int LOCAL_MODES = 12;
    private static final int LINES_AND_ECHO = 0x2 | 0x8;
    private static final int QUIT_KEY = 18;
    private static final int READ_TIME = 22;
    private static final int READ_LEAST = 23;

    /** Also drops what was typed and not read, which would otherwise reach the shell. */
    private static final int AFTER_FLUSH = 2;

    private final MemorySegment before = Arena.ofAuto().allocate(TERMIOS_BYTES, Long.BYTES);

    public void take() {
        // In the background this stops the process until it is brought back, and the shell's own modes are gone.
        CFunction.libc("tcdrain").system(0);
        Errno.check(CFunction.libc("tcgetattr").system(0, before.address()), "read the terminal's modes");
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment modes = arena.allocate(TERMIOS_BYTES, Long.BYTES).copyFrom(before);
            modes.set(
                    ValueLayout.JAVA_INT, LOCAL_MODES, modes.get(ValueLayout.JAVA_INT, LOCAL_MODES) & ~LINES_AND_ECHO);
            // The JVM would answer Ctrl-\ with a dump of its threads.
            modes.set(ValueLayout.JAVA_BYTE, QUIT_KEY, (byte) 0);
            modes.set(ValueLayout.JAVA_BYTE, READ_TIME, (byte) 0);
            modes.set(ValueLayout.JAVA_BYTE, READ_LEAST, (byte) 1);
            Errno.check(
                    CFunction.libc("tcsetattr").system(0, AFTER_FLUSH, modes.address()), "set the terminal's modes");
        }
    }

    public void giveBack() {
        CFunction.libc("tcsetattr").system(0, AFTER_FLUSH, before.address());
    }
}

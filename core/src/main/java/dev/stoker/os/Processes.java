package dev.stoker.os;

import dev.stoker.model.Text;
import java.io.File;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Signals, waiting, and what {@code /proc} says of a process. */
public final class Processes {
    public static final int HUP = 1;
    public static final int INT = 2;
    public static final int KILL = 9;
    public static final int TERM = 15;
    public static final int CONT = 18;
    public static final int STOP = 19;
    public static final int SIGNALLED = 128;

    private static final CFunction KILL_CALL = CFunction.libc("kill");
    private static final CFunction WAITPID = CFunction.libc("waitpid");
    private static final CFunction GETSID = CFunction.libc("getsid");
    private static final int NO_HANG = 1;
    private static final int PIDFD_OPEN = 434;
    private static final int STAT_BYTES = 1024;
    private static final int PATH_BYTES = 4096;

    private Processes() {}

    /** {@code alive} is false for a zombie, which in a container can linger for ever. */
    public record Stat(int pid, String name, boolean alive, int parent, int group, int session, long startTicks) {}

    public static List<Integer> all() {
        String[] names = Objects.requireNonNullElse(new File("/proc").list(), new String[0]);
        return Stream.of(names)
                .filter(name -> Character.isDigit(name.charAt(0)))
                .map(Integer::valueOf)
                .toList();
    }

    public static Optional<Stat> stat(int pid) {
        String text = statText(pid);
        int nameEnd = text.lastIndexOf(')');
        if (nameEnd < 0) {
            return Optional.empty();
        }
        String[] fields = text.substring(nameEnd + 2).split(" ", -1);
        boolean threadsRemain = Integer.parseInt(fields[17]) > 1;
        return Optional.of(new Stat(
                pid,
                text.substring(text.indexOf('(') + 1, nameEnd),
                !"ZX".contains(fields[0]) || threadsRemain,
                Integer.parseInt(fields[1]),
                Integer.parseInt(fields[2]),
                Integer.parseInt(fields[3]),
                Long.parseLong(fields[19])));
    }

    /** As in {@link #stat}, without opening a file. Negative if the process is gone. */
    public static int session(int pid) {
        return GETSID.system(pid);
    }

    public static Optional<Integer> nice(int pid) {
        String text = statText(pid);
        int nameEnd = text.lastIndexOf(')');
        return nameEnd < 0
                ? Optional.empty()
                : Optional.of(Integer.valueOf(text.substring(nameEnd + 2).split(" ", -1)[16]));
    }

    /** Whether a signal such as STOP has stopped it. */
    public static boolean isStopped(int pid) {
        return Machine.field(Path.of("/proc/" + pid + "/status"), "State:")
                .filter(state -> state.startsWith("T"))
                .isPresent();
    }

    /** The path of what a process has open under this number, or empty. */
    public static String openFile(int pid, int number) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment target = arena.allocate(PATH_BYTES);
            long link = CFunction.string(arena, "/proc/" + pid + "/fd/" + number);
            int length = CFunction.libc("readlink").system(link, target.address(), PATH_BYTES);
            return length <= 0 ? "" : Text.decode(target.asSlice(0, length).toArray(ValueLayout.JAVA_BYTE));
        }
    }

    /** The variables that a process started with; none if they cannot be read. */
    public static Map<String, String> environment(int pid) {
        try (Fd file = Fd.tryOpen(Path.of("/proc/" + pid + "/environ"), Fd.READ)) {
            return file == null ? Map.of() : Self.parseEnvironment(file.readAll());
        }
    }

    public static boolean isAlive(int pid, long startTicks) {
        return stat(pid)
                .filter(stat -> stat.alive && stat.startTicks == startTicks)
                .isPresent();
    }

    /** Whether this process is among those that its terminal sends Ctrl-C to. */
    public static boolean isInForeground() {
        try (Fd terminal = Fd.tryOpen(Path.of("/dev/tty"), Fd.READ | Fd.NON_BLOCKING)) {
            return terminal != null
                    && CFunction.libc("tcgetpgrp").system(terminal.number())
                            == CFunction.libc("getpgrp").system();
        }
    }

    public static Optional<String> owner(int pid) {
        return Machine.field(Path.of("/proc/" + pid + "/status"), "Uid:")
                .map(ids -> Machine.userName(Integer.parseUnsignedInt(ids.split("\t", -1)[0])));
    }

    /** A negative pid names a process group. */
    public static boolean signal(int pid, int signal) {
        return Math.abs(pid) > 1 && KILL_CALL.system(pid, signal) == 0;
    }

    /** Waits for a child, and returns its code as a shell would, or -1 if it is no child. */
    public static int await(int pid) {
        return reap(pid, 0).orElse(-1);
    }

    /** The code of a child that has ended; nothing while it runs. */
    public static OptionalInt tryReap(int pid) {
        return reap(pid, NO_HANG);
    }

    /** A descriptor that can be read once the process has ended, or null before Linux 5.3. */
    public static @Nullable Fd watch(int pid) {
        int number = CFunction.libc("syscall").system(PIDFD_OPEN, pid, 0);
        return number < 0 ? null : new Fd(number);
    }

    /** Kills a child with its process group, and reaps it in the background: a hung driver can delay its end. */
    public static void abandon(int pid) {
        signal(-pid, KILL);
        Thread.ofPlatform().daemon().start(() -> await(pid));
    }

    private static String statText(int pid) {
        try (Fd file = Fd.tryOpen(Path.of("/proc/" + pid + "/stat"), Fd.READ)) {
            return file == null ? "" : Text.decode(file.read(STAT_BYTES));
        }
    }

    private static OptionalInt reap(int pid, int options) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment out = arena.allocate(ValueLayout.JAVA_INT);
            int result = WAITPID.system(pid, out.address(), options);
            if (result <= 0) {
                return result == 0 ? OptionalInt.empty() : OptionalInt.of(-1);
            }
            int status = out.get(ValueLayout.JAVA_INT, 0);
            return OptionalInt.of((status & 0x7F) == 0 ? (status >> 8) & 0xFF : SIGNALLED + (status & 0x7F));
        }
    }
}

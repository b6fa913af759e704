package dev.stoker.os;

import dev.stoker.model.StorageException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Starts a program with exactly the given bytes, default signal handling and no descriptors but those named. */
public final class Spawn {
    private static final int SET_SIGNAL_DEFAULTS = 0x04;
    private static final int SET_SIGNAL_MASK = 0x08;
    private static final int NEW_SESSION = 0x80;
    private static final int STRUCT_BYTES = 512;
    private static final int SIGNAL_SET_BYTES = 128;
    private static final int STANDARD_STREAMS = 3;

    /** Signals 32 and 33, which posix_spawn would otherwise leave ignored. */
    private static final long GLIBC_SIGNALS = 3L << 31;

    /** Since glibc 2.34. */
    private static final String CLOSE_FROM = "posix_spawn_file_actions_addclosefrom_np";

    private static final boolean CLOSES_RANGES =
            CFunction.find(Linker.nativeLinker().defaultLookup(), CLOSE_FROM).isPresent();

    private final List<String> arguments;
    private final Map<String, String> environment;
    private final SortedMap<Integer, Fd> passed = new TreeMap<>();
    private String program;
    private boolean attached;

    /** The first argument is the program's path. Standard streams that are not passed are {@code /dev/null}. */
    public Spawn(List<String> arguments, Map<String, String> environment) {
        this.arguments = arguments;
        this.environment = environment;
        this.program = arguments.getFirst();
    }

    /** Runs this file, whatever the first argument says. */
    public Spawn program(Path path) {
        program = OsPaths.text(path);
        return this;
    }

    public Spawn pass(int number, Fd fd) {
        passed.put(number, fd);
        return this;
    }

    /** Shares this process's terminal and descriptors. Otherwise the child gets a session of its own. */
    public Spawn attached() {
        attached = true;
        return this;
    }

    /** Returns the pid. */
    public int start() {
        try (Arena arena = Arena.ofConfined()) {
            long actions = arena.allocate(STRUCT_BYTES, Long.BYTES).address();
            long attributes = arena.allocate(STRUCT_BYTES, Long.BYTES).address();
            call("posix_spawn_file_actions_init", actions);
            try {
                arrangeDescriptors(arena, actions);
                arrangeSignals(arena, attributes);
                MemorySegment pid = arena.allocate(ValueLayout.JAVA_INT);
                List<String> variables = environment.entrySet().stream()
                        .map(variable -> variable.getKey() + "=" + variable.getValue())
                        .toList();
                call(
                        "posix_spawn",
                        pid.address(),
                        CFunction.string(arena, program),
                        actions,
                        attributes,
                        strings(arena, arguments),
                        strings(arena, variables));
                return pid.get(ValueLayout.JAVA_INT, 0);
            } finally {
                call("posix_spawn_file_actions_destroy", actions);
            }
        }
    }

    private void arrangeSignals(Arena arena, long attributes) {
        call("posix_spawnattr_init", attributes);
        call(
                "posix_spawnattr_setflags",
                attributes,
                SET_SIGNAL_DEFAULTS | SET_SIGNAL_MASK | (attached ? 0 : NEW_SESSION));
        call(
                "posix_spawnattr_setsigmask",
                attributes,
                arena.allocate(SIGNAL_SET_BYTES, Long.BYTES).address());
        MemorySegment every = arena.allocate(SIGNAL_SET_BYTES, Long.BYTES).fill((byte) -1);
        if (attached) {
            // What the caller ignores, as under nohup, stays ignored; handlers are reset by exec anyway.
            every.fill((byte) 0).set(ValueLayout.JAVA_LONG, 0, GLIBC_SIGNALS);
        }
        call("posix_spawnattr_setsigdefault", attributes, every.address());
    }

    private void arrangeDescriptors(Arena arena, long actions) {
        int pastPassed = Math.max(STANDARD_STREAMS, passed.isEmpty() ? 0 : passed.lastKey() + 1);
        boolean closesRest = !attached && CLOSES_RANGES;
        Set<Integer> open = new HashSet<>();
        if (closesRest) {
            // A listing would grow with the number of keepers, and miss what another thread opens meanwhile.
            IntStream.range(0, pastPassed).forEach(open::add);
            passed.values().forEach(fd -> open.add(fd.number()));
        } else {
            Disk.list(Path.of("/proc/self/fd"))
                    .forEach(path -> open.add(Integer.valueOf(String.valueOf(path.getFileName()))));
        }
        // By way of spare numbers, since one descriptor's target may be another's source.
        Map<Integer, Integer> spares = new HashMap<>();
        int spare = STANDARD_STREAMS;
        for (Map.Entry<Integer, Fd> entry : passed.entrySet()) {
            while (open.contains(spare) || passed.containsKey(spare)) {
                spare++;
            }
            spares.put(entry.getKey(), spare);
            call("posix_spawn_file_actions_adddup2", actions, entry.getValue().number(), spare++);
        }
        spares.forEach((target, copy) -> {
            call("posix_spawn_file_actions_adddup2", actions, copy, target);
            call("posix_spawn_file_actions_addclose", actions, copy);
        });
        for (int number = 0; !attached && number < STANDARD_STREAMS; number++) {
            if (!passed.containsKey(number)) {
                call(
                        "posix_spawn_file_actions_addopen",
                        actions,
                        number,
                        CFunction.string(arena, "/dev/null"),
                        Fd.READ_WRITE);
            }
        }
        for (int number : open) {
            if (number >= STANDARD_STREAMS && !passed.containsKey(number) && (!attached || holdsClasses(number))) {
                call("posix_spawn_file_actions_addclose", actions, number);
            }
        }
        if (closesRest) {
            call(CLOSE_FROM, actions, pastPassed);
        }
    }

    /** The JVM opens its jars without close-on-exec. */
    private static boolean holdsClasses(int descriptor) {
        try {
            Path file = Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor));
            return file.startsWith(System.getProperty("java.home"))
                    || file.startsWith(System.getProperty("stoker.lib", System.getProperty("java.home")));
        } catch (IOException closedSince) {
            return false;
        }
    }

    private static long strings(Arena arena, List<String> values) {
        MemorySegment pointers = arena.allocate(ValueLayout.JAVA_LONG, values.size() + 1L);
        for (int i = 0; i < values.size(); i++) {
            pointers.set(ValueLayout.JAVA_LONG, (long) i * Long.BYTES, CFunction.string(arena, values.get(i)));
        }
        return pointers.address();
    }

    private void call(String function, long... words) {
        int errno = (int) CFunction.libc(function).call(words);
        if (errno != 0) {
            throw new StorageException("cannot start " + program + ": " + Errno.words(errno));
        }
    }
}

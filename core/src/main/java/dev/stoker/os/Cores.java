package dev.stoker.os;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Which cores a process or thread may run on. */
public final class Cores {
    private static final int MASK_BYTES = 1024;
    private static final CFunction GET = CFunction.libc("sched_getaffinity");
    private static final CFunction SET = CFunction.libc("sched_setaffinity");

    private Cores() {}

    /** The cores that a container, an allocation or {@code taskset} leaves to this process. */
    public static List<Integer> allowed() {
        return of(Handover.commandPid());
    }

    /** None if the process is gone. */
    public static List<Integer> of(int pid) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment mask = arena.allocate(MASK_BYTES, Long.BYTES);
            int result = GET.system(pid, MASK_BYTES, mask.address());
            Errno.check(result == -Errno.ESRCH ? 0 : result, "list the usable cores");
            return inMask(mask);
        }
    }

    /** Pins a process, or with pid 0 the calling thread. What it starts from then on is pinned too. */
    public static boolean pin(int pid, List<Integer> cores) {
        BitSet mask = new BitSet();
        cores.forEach(mask::set);
        try (Arena arena = Arena.ofConfined()) {
            long address = CFunction.copy(arena, Arrays.copyOf(mask.toByteArray(), MASK_BYTES));
            return SET.system(pid, MASK_BYTES, address) == 0;
        }
    }

    public static List<Integer> inMask(MemorySegment mask) {
        return BitSet.valueOf(mask.toArray(ValueLayout.JAVA_BYTE)).stream()
                .boxed()
                .toList();
    }

    /** Reads the kernel's notation, such as {@code 0-3,8}. */
    public static List<Integer> inList(String list) {
        List<Integer> cores = new ArrayList<>();
        Matcher range = Pattern.compile("(\\d{1,4})(?:-(\\d{1,4}))?").matcher(list);
        while (range.find()) {
            int first = Integer.parseInt(range.group(1));
            IntStream.rangeClosed(first, range.group(2) == null ? first : Integer.parseInt(range.group(2)))
                    .forEach(cores::add);
        }
        return cores;
    }
}

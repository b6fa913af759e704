package dev.stoker.process;

import dev.stoker.model.StorageException;
import dev.stoker.os.CFunction;
import dev.stoker.os.Fd;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/** Picks free TCP ports, below the range that the kernel hands out by itself and PyTorch's 29400 and 29500. */
public final class Ports {
    private static final int FIRST = 15_000;
    private static final int COUNT = 14_000;
    private static final short INTERNET = 2;
    private static final int STREAM_CLOSED_ON_EXEC = 0x80001;
    private static final int ADDRESS_BYTES = 16;
    private static final CFunction SOCKET = CFunction.libc("socket");
    private static final CFunction BIND = CFunction.libc("bind");

    private int next = ThreadLocalRandom.current().nextInt(COUNT);

    /** A task may take minutes to bind its port, so the ports of running tasks count as {@code promised}. */
    public int pick(Set<Integer> promised) {
        for (int tries = 0; tries < COUNT; tries++) {
            next = (next + 1) % COUNT;
            if (!promised.contains(FIRST + next) && isFree(FIRST + next)) {
                return FIRST + next;
            }
        }
        throw new StorageException("no TCP port is free between " + FIRST + " and " + (FIRST + COUNT));
    }

    private static boolean isFree(int port) {
        int number = SOCKET.system(INTERNET, STREAM_CLOSED_ON_EXEC, 0);
        if (number < 0) {
            return true;
        }
        try (Fd socket = new Fd(number);
                Arena arena = Arena.ofConfined()) {
            MemorySegment address = arena.allocate(ADDRESS_BYTES, Integer.BYTES);
            address.set(ValueLayout.JAVA_SHORT, 0, INTERNET);
            address.set(ValueLayout.JAVA_SHORT, 2, Short.reverseBytes((short) port));
            return BIND.system(socket.number(), address.address(), ADDRESS_BYTES) == 0;
        }
    }
}

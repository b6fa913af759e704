package dev.stoker.os;

import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A C function that takes up to six integers or pointers. All calls share one method handle, because each further
 * shape costs milliseconds of start-up.
 */
public final class CFunction {
    private static final int MOST_ARGUMENTS = 6;
    private static final MethodHandle CALL = link();
    private static final Map<String, CFunction> LIBC = new ConcurrentHashMap<>();
    private static final ThreadLocal<MemorySegment> ERRNO =
            ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(Linker.Option.captureStateLayout()));

    private final MemorySegment address;

    private CFunction(MemorySegment address) {
        this.address = address;
    }

    public static Optional<CFunction> find(SymbolLookup library, String name) {
        return library.find(name).map(CFunction::new);
    }

    public static CFunction libc(String name) {
        CFunction function = LIBC.get(name);
        if (function == null) {
            function = find(Linker.nativeLinker().defaultLookup(), name)
                    .orElseThrow(() ->
                            new StokerException("the C library lacks " + name + "; Stoker needs glibc 2.28 or later"));
            LIBC.put(name, function);
        }
        return function;
    }

    /** The result of a function that returns a pointer or a long. */
    public long call(long... arguments) {
        long[] a = Arrays.copyOf(arguments, MOST_ARGUMENTS);
        try {
            return (long) CALL.invokeExact(address, ERRNO.get(), a[0], a[1], a[2], a[3], a[4], a[5]);
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    /** The result of a system call, or minus its errno. An interrupted call is repeated. */
    public int system(long... arguments) {
        int result;
        do {
            result = once(arguments);
        } while (result == -Errno.EINTR);
        return result;
    }

    /** As {@link #system}, for a call that must not be repeated. */
    public int once(long... arguments) {
        int result = (int) call(arguments);
        return result == -1 ? -ERRNO.get().get(ValueLayout.JAVA_INT, 0) : result;
    }

    /** The address of a copy of the text that ends in NUL. */
    public static long string(Arena arena, String text) {
        byte[] bytes = Text.encode(text);
        return copy(arena, Arrays.copyOf(bytes, bytes.length + 1));
    }

    public static long copy(Arena arena, byte[] bytes) {
        return arena.allocateFrom(ValueLayout.JAVA_BYTE, bytes).address();
    }

    @SuppressWarnings("restricted")
    public static String stringAt(long pointer) {
        return pointer == 0
                ? ""
                : MemorySegment.ofAddress(pointer).reinterpret(4096).getString(0);
    }

    @SuppressWarnings("restricted")
    private static MethodHandle link() {
        MemoryLayout[] words = new MemoryLayout[MOST_ARGUMENTS];
        Arrays.fill(words, ValueLayout.JAVA_LONG);
        return Linker.nativeLinker()
                .downcallHandle(
                        FunctionDescriptor.of(ValueLayout.JAVA_LONG, words), Linker.Option.captureCallState("errno"));
    }
}

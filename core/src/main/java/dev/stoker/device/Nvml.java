package dev.stoker.device;

import dev.stoker.os.CFunction;
import dev.stoker.os.Libraries;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Calls into NVIDIA's management library. Symbols carry their version suffix: a plain name is the oldest ABI. */
final class Nvml {
    static final int SUCCESS = 0;
    static final int INSUFFICIENT_SIZE = 7;
    static final int FUNCTION_MISSING = 13;

    private static final int TEXT_BYTES = 96;

    private final SymbolLookup library;

    private Nvml(SymbolLookup library) {
        this.library = library;
    }

    static Optional<Nvml> installed() {
        return Libraries.ofDriver("libnvidia-ml.so.1").map(Nvml::new);
    }

    static Optional<Nvml> load(String name) {
        return Libraries.load(name).map(Nvml::new);
    }

    /** Returns NVML's code. */
    int call(String function, long... arguments) {
        return CFunction.find(library, function)
                .map(found -> (int) found.call(arguments))
                .orElse(FUNCTION_MISSING);
    }

    /** Calls a function whose last argument receives an unsigned int. Null if it fails. */
    @Nullable
    Long number(String function, long... arguments) {
        try (Arena arena = Arena.ofConfined()) {
            // Room for the largest struct that is read by its first field.
            MemorySegment out = arena.allocate(16, Long.BYTES);
            long[] all = Arrays.copyOf(arguments, arguments.length + 1);
            all[arguments.length] = out.address();
            return call(function, all) == SUCCESS ? Integer.toUnsignedLong(out.get(ValueLayout.JAVA_INT, 0)) : null;
        }
    }

    /** Empty if the call fails. */
    String text(String function, long handle) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment out = arena.allocate(TEXT_BYTES + 1);
            return call(function, handle, out.address(), TEXT_BYTES) == SUCCESS ? out.getString(0) : "";
        }
    }

    String describe(int code) {
        return CFunction.find(library, "nvmlErrorString")
                        .map(function -> CFunction.stringAt(function.call(code)) + ", ")
                        .orElse("")
                + "NVML error " + code;
    }
}

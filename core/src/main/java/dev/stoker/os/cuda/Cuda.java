package dev.stoker.os.cuda;

import dev.stoker.model.StokerException;
import dev.stoker.os.CFunction;
import dev.stoker.os.Libraries;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.HexFormat;

/** Calls into CUDA's driver API. Symbols carry their version suffix: a plain name is the oldest ABI. */
public final class Cuda {

    /** Integers and pointers each take a word, in registers and on the stack, on x86-64 and on Arm. */
    private static final int MOST_ARGUMENTS = 11;

    private static final String LIBRARY = "libcuda.so.1";

    private final SymbolLookup library;
    private final MethodHandle call;

    /** Stands for the argument through which a call returns its value. */
    public static final long OUT = Long.MIN_VALUE;

    @SuppressWarnings("restricted")
    public Cuda() {
        library = Libraries.ofDriver(LIBRARY)
                .orElseThrow(() -> new StokerException("libcuda.so.1, which is part of NVIDIA's driver, was not found;"
                        + " in a container, NVIDIA_DRIVER_CAPABILITIES must include compute"));
        MemoryLayout[] words = new MemoryLayout[MOST_ARGUMENTS];
        Arrays.fill(words, ValueLayout.JAVA_LONG);
        call = Linker.nativeLinker()
                .downcallHandle(FunctionDescriptor.of(ValueLayout.JAVA_INT, words))
                .asSpreader(long[].class, MOST_ARGUMENTS);
        call("cuInit", 0);
    }

    public void call(String function, long... arguments) {
        int code = invoke(function, arguments);
        if (code != 0) {
            throw failure(function, code);
        }
    }

    /** What a call writes at {@link #OUT}: a handle or an address, or in the lower half an int or a float. */
    public long value(String function, long... arguments) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment out = arena.allocate(ValueLayout.JAVA_LONG);
            call(function, pointingAt(out, arguments));
            return out.get(ValueLayout.JAVA_LONG, 0);
        }
    }

    /** The code of a call whose value at {@link #OUT} does not matter. */
    public int status(String function, long... arguments) {
        try (Arena arena = Arena.ofConfined()) {
            return invoke(function, pointingAt(arena.allocate(ValueLayout.JAVA_LONG), arguments));
        }
    }

    public StokerException failure(String function, int code) {
        return new StokerException(function + " failed: " + describe(code));
    }

    /** Whether there is a driver, and it has this function. */
    public static boolean offers(String function) {
        return Libraries.ofDriver(LIBRARY)
                .flatMap(found -> found.find(function))
                .isPresent();
    }

    /** The device that NVML knows by this UUID. */
    public int device(String uuid) {
        long count = value("cuDeviceGetCount", OUT);
        for (int ordinal = 0; ordinal < count; ordinal++) {
            int device = (int) value("cuDeviceGet", OUT, ordinal);
            // A process that is given a MIG slice sees nothing else, and older drivers tell its card's UUID.
            if (uuid.startsWith("MIG-") ? count == 1 : uuid.replace("-", "").equalsIgnoreCase("GPU" + uuid(device))) {
                return device;
            }
        }
        throw new StokerException("CUDA does not list " + uuid);
    }

    private String uuid(int device) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment bytes = arena.allocate(16);
            call(
                    library.find("cuDeviceGetUuid_v2").isPresent() ? "cuDeviceGetUuid_v2" : "cuDeviceGetUuid",
                    bytes.address(),
                    device);
            return HexFormat.of().formatHex(bytes.toArray(ValueLayout.JAVA_BYTE));
        }
    }

    private String describe(int code) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment text = arena.allocate(ValueLayout.JAVA_LONG);
            boolean known = library.find("cuGetErrorString").isPresent()
                    && invoke("cuGetErrorString", code, text.address()) == 0;
            return (known ? CFunction.stringAt(text.get(ValueLayout.JAVA_LONG, 0)) + ", " : "") + "CUDA error " + code;
        }
    }

    private int invoke(String function, long... arguments) {
        MemorySegment address = library.find(function)
                .orElseThrow(() -> new StokerException("the driver lacks " + function + "; it is too old"));
        try {
            return (int) call.invokeExact(address, Arrays.copyOf(arguments, MOST_ARGUMENTS));
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    private static long[] pointingAt(MemorySegment out, long... arguments) {
        return Arrays.stream(arguments)
                .map(argument -> argument == OUT ? out.address() : argument)
                .toArray();
    }
}

package dev.stoker.bench;

import static dev.stoker.os.cuda.Cuda.OUT;

import dev.stoker.model.StokerException;
import dev.stoker.os.CFunction;
import dev.stoker.os.cuda.Cuda;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;

/** One device, opened. What it allocates lasts until the process ends, which is soon. */
final class Context {
    private static final int MULTIPROCESSORS = 16;
    private static final int CACHE_BYTES = 38;
    private static final int CAPABILITY_MAJOR = 75;
    private static final int CAPABILITY_MINOR = 76;
    private static final int ERROR_LOG = 5;
    private static final int ERROR_LOG_BYTES = 6;
    private static final int LOG_BYTES = 2048;
    private static final long DEFAULT_STREAM = 0;

    private final Cuda cuda;
    private final int device;
    private final long handle;
    private final long start;
    private final long end;

    Context(Cuda cuda, String uuid) {
        this.cuda = cuda;
        device = cuda.device(uuid);
        handle = cuda.value("cuDevicePrimaryCtxRetain", OUT, device);
        cuda.call("cuCtxSetCurrent", handle);
        start = cuda.value("cuEventCreate", OUT, 0);
        end = cuda.value("cuEventCreate", OUT, 0);
    }

    /** Such as 86 for compute capability 8.6. */
    int capability() {
        return 10 * attribute(CAPABILITY_MAJOR) + attribute(CAPABILITY_MINOR);
    }

    int multiprocessors() {
        return attribute(MULTIPROCESSORS);
    }

    int cacheBytes() {
        return attribute(CACHE_BYTES);
    }

    long freeBytes() {
        try (Arena arena = Arena.ofConfined()) {
            return value(
                    "cuMemGetInfo_v2",
                    OUT,
                    arena.allocate(ValueLayout.JAVA_LONG).address());
        }
    }

    long allocate(long bytes) {
        return value("cuMemAlloc_v2", OUT, bytes);
    }

    void free(long address) {
        call("cuMemFree_v2", address);
    }

    /** Host memory that the device can read without the processor. */
    @SuppressWarnings("restricted")
    MemorySegment allocatePinned(long bytes) {
        return MemorySegment.ofAddress(value("cuMemAllocHost_v2", OUT, bytes)).reinterpret(bytes);
    }

    /** Fills memory with ones, which no right result is, and waits for that. */
    void wipe(long address, long bytes) {
        call("cuMemsetD32_v2", address, -1, bytes / Integer.BYTES);
        call("cuCtxSynchronize");
    }

    void upload(long address, MemorySegment source) {
        call("cuMemcpyHtoD_v2", address, source.address(), source.byteSize());
    }

    void startUpload(long address, MemorySegment source) {
        call("cuMemcpyHtoDAsync_v2", address, source.address(), source.byteSize(), DEFAULT_STREAM);
    }

    void download(MemorySegment target, long address) {
        call("cuMemcpyDtoH_v2", target.address(), address, target.byteSize());
    }

    boolean canReach(Context peer) {
        return value("cuDeviceCanAccessPeer", OUT, device, peer.device) != 0;
    }

    void openTo(Context peer) {
        call("cuCtxEnablePeerAccess", peer.handle, 0);
    }

    void closeTo(Context peer) {
        call("cuCtxDisablePeerAccess", peer.handle);
    }

    void startCopy(long source, Context peer, long target, long bytes) {
        call("cuMemcpyPeerAsync", target, peer.handle, source, handle, bytes, DEFAULT_STREAM);
    }

    /** Has the driver compile a module, and returns one of its kernels. */
    long load(String ptx, String kernel) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment log = arena.allocate(LOG_BYTES + 1);
            MemorySegment options = arena.allocateFrom(ValueLayout.JAVA_INT, ERROR_LOG, ERROR_LOG_BYTES);
            MemorySegment values = arena.allocateFrom(ValueLayout.JAVA_LONG, log.address(), LOG_BYTES);
            try {
                long module = value(
                        "cuModuleLoadDataEx",
                        OUT,
                        CFunction.string(arena, ptx),
                        2,
                        options.address(),
                        values.address());
                return value("cuModuleGetFunction", OUT, module, CFunction.string(arena, kernel));
            } catch (StokerException e) {
                throw new StokerException(
                        e.getMessage()
                                + log.getString(0)
                                        .lines()
                                        .findFirst()
                                        .map(line -> ": " + line)
                                        .orElse(""),
                        e);
            }
        }
    }

    /** Every parameter of Stoker's kernels has 64 bits. */
    void launch(long kernel, long blocks, long... parameters) {
        try (Arena arena = Arena.ofConfined()) {
            long values = arena.allocateFrom(ValueLayout.JAVA_LONG, parameters).address();
            long[] pointers = new long[parameters.length];
            Arrays.setAll(pointers, i -> values + (long) i * Long.BYTES);
            long list = arena.allocateFrom(ValueLayout.JAVA_LONG, pointers).address();
            call("cuLaunchKernel", kernel, blocks, 1, 1, Kernels.THREADS, 1, 1, 0, DEFAULT_STREAM, list, 0);
        }
    }

    /** Milliseconds on the device's own clock for this many steps in a row. */
    double time(int count, Runnable step) {
        call("cuEventRecord", start, DEFAULT_STREAM);
        for (int i = 0; i < count; i++) {
            step.run();
        }
        call("cuEventRecord", end, DEFAULT_STREAM);
        call("cuEventSynchronize", end);
        return Float.intBitsToFloat((int) value("cuEventElapsedTime", OUT, start, end));
    }

    private int attribute(int number) {
        return (int) cuda.value("cuDeviceGetAttribute", OUT, number, device);
    }

    private void call(String function, long... arguments) {
        value(function, arguments);
    }

    private long value(String function, long... arguments) {
        cuda.call("cuCtxSetCurrent", handle);
        return cuda.value(function, arguments);
    }
}

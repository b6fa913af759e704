package dev.stoker.bench;

import dev.stoker.model.StokerException;
import dev.stoker.model.Units;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** Times work on devices, and gives a rate only if the work's result is right. */
final class Trials {
    static final int ROUNDS = 512;

    /** A whole number of waves, whether a multiprocessor holds 4, 6 or 8 blocks. */
    private static final int BLOCKS_PER_MULTIPROCESSOR = 24;

    private static final long LARGEST_PIECE = 64 * Units.MIB;
    private static final long LARGEST_PEER_COPY = 256 * Units.MIB;

    /** A prime, so that bytes which land in the wrong place differ. */
    private static final int PATTERN_BYTES = 65_521;

    private static final double BATCH_MILLIS = 100;
    private static final int LARGEST_BATCH = 500;

    private final long millis;
    private @Nullable Staging staging;

    /** Pinned host memory: bytes to send, and room for those that come back. */
    private record Staging(MemorySegment pattern, MemorySegment returned) {}

    /** Each trial warms up for a quarter of {@code millis}, and is timed for the rest. */
    Trials(long millis) {
        this.millis = millis;
    }

    long arithmetic(Context gpu, Arithmetic kind) {
        long kernel = gpu.load(kind.ptx(), kind.kernel());
        long blocks = (long) gpu.multiprocessors() * BLOCKS_PER_MULTIPROCESSOR;
        long threads = blocks * Kernels.THREADS;
        long bytes = threads * Arithmetic.SUMS * Float.BYTES;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment given = arena.allocateFrom(ValueLayout.JAVA_BYTE, kind.operands());
            MemorySegment right = arena.allocateFrom(ValueLayout.JAVA_FLOAT, kind.results(ROUNDS));
            long operands = gpu.allocate(given.byteSize());
            long results = gpu.allocate(bytes);
            gpu.upload(operands, given);
            long rate = rate(
                    gpu,
                    threads * kind.operationsPerThread(ROUNDS),
                    () -> gpu.wipe(results, bytes),
                    () -> gpu.launch(kernel, blocks, results, operands, ROUNDS));
            check(gpu, results, bytes, right);
            gpu.free(results);
            return rate;
        }
    }

    /** Counts the bytes that are read and those that are written. */
    long memory(Context gpu) {
        long kernel = gpu.load(Kernels.COPY, "copy");
        long bytes = room(gpu, Units.GIB);
        if (bytes < 2L * gpu.cacheBytes()) {
            throw new StokerException(
                    "only " + Units.size(gpu.freeBytes()) + " is free, so the cache would be measured");
        }
        long source = filled(gpu, bytes);
        long target = gpu.allocate(bytes);
        long blocks = bytes / Kernels.COPIED_BYTES / Kernels.THREADS;
        long rate =
                rate(gpu, 2 * bytes, () -> gpu.wipe(target, bytes), () -> gpu.launch(kernel, blocks, target, source));
        check(gpu, target, bytes, staging(gpu).pattern);
        gpu.free(source);
        gpu.free(target);
        return rate;
    }

    long hostToDevice(Context gpu) {
        long bytes = room(gpu, LARGEST_PIECE);
        MemorySegment source = piece(staging(gpu).pattern, bytes);
        long target = gpu.allocate(source.byteSize());
        long rate = rate(
                gpu,
                source.byteSize(),
                () -> gpu.wipe(target, source.byteSize()),
                () -> gpu.startUpload(target, source));
        check(gpu, target, source.byteSize(), source);
        return rate;
    }

    /** Without {@code direct}, the driver copies by way of host memory. */
    long peer(Context from, Context to, boolean direct) {
        long bytes = Math.min(room(from, LARGEST_PEER_COPY), room(to, LARGEST_PEER_COPY));
        // Undone after each pair, since a device can have only eight peers at a time.
        Deque<Runnable> undo = new ArrayDeque<>();
        try {
            long source = filled(from, bytes);
            undo.push(() -> from.free(source));
            long target = to.allocate(bytes);
            undo.push(() -> to.free(target));
            if (direct) {
                from.openTo(to);
                undo.push(() -> from.closeTo(to));
                to.openTo(from);
                undo.push(() -> to.closeTo(from));
            }
            long rate =
                    rate(from, bytes, () -> to.wipe(target, bytes), () -> from.startCopy(source, to, target, bytes));
            check(to, target, bytes, staging(to).pattern);
            return rate;
        } finally {
            for (Runnable step : undo) {
                try {
                    step.run();
                } catch (StokerException broken) {
                    // The failure that broke the context is the one to report, and the next pair finds it too.
                }
            }
        }
    }

    /** The result is wiped after the warm-up, so what is checked comes from the timed steps. */
    private long rate(Context gpu, long work, Runnable wipe, Runnable step) {
        double each = millisPerStep(gpu, 1, millis / 4.0, step);
        wipe.run();
        double timed = millis * 3 / 4.0;
        int batch = Math.clamp(Math.round(Math.min(BATCH_MILLIS, timed) / each), 1, LARGEST_BATCH);
        return Math.round(work * 1000.0 / millisPerStep(gpu, batch, timed, step));
    }

    private static double millisPerStep(Context gpu, int batch, double least, Runnable step) {
        double spent = 0;
        long steps = 0;
        do {
            double time = gpu.time(batch, step);
            if (!Double.isFinite(time) || time <= 0) {
                throw new StokerException("the device's timer gave " + time + " ms");
            }
            spent += time;
            steps += batch;
        } while (spent < least);
        return spent / steps;
    }

    /** The memory must hold {@code right}, over and over. */
    private void check(Context gpu, long address, long bytes, MemorySegment right) {
        MemorySegment buffer = staging(gpu).returned;
        for (long done = 0; done < bytes; done += buffer.byteSize()) {
            MemorySegment found = piece(buffer, bytes - done);
            gpu.download(found, address + done);
            for (long at = 0; at < found.byteSize(); at += right.byteSize()) {
                MemorySegment part = piece(found.asSlice(at), right.byteSize());
                long wrong = part.mismatch(piece(right, part.byteSize()));
                if (wrong >= 0) {
                    throw new StokerException("wrong result, first at byte " + (done + at + wrong) + " of " + bytes);
                }
            }
        }
    }

    private long filled(Context gpu, long bytes) {
        MemorySegment pattern = staging(gpu).pattern;
        long address = gpu.allocate(bytes);
        for (long done = 0; done < bytes; done += pattern.byteSize()) {
            gpu.upload(address + done, piece(pattern, bytes - done));
        }
        return address;
    }

    private Staging staging(Context gpu) {
        if (staging == null) {
            long bytes = room(gpu, LARGEST_PIECE);
            staging = new Staging(gpu.allocatePinned(bytes), gpu.allocatePinned(bytes));
            byte[] noise = new byte[PATTERN_BYTES];
            new SplittableRandom(PATTERN_BYTES).nextBytes(noise);
            for (long at = 0; at < bytes; at += noise.length) {
                MemorySegment.copy(
                        noise, 0, staging.pattern, ValueLayout.JAVA_BYTE, at, (int) Math.min(noise.length, bytes - at));
            }
        }
        return staging;
    }

    /** Whole mebibytes, and at most a quarter of what is free. */
    private static long room(Context gpu, long wanted) {
        return Math.clamp(gpu.freeBytes() / 4 / Units.MIB * Units.MIB, Units.MIB, wanted);
    }

    private static MemorySegment piece(MemorySegment whole, long most) {
        return whole.asSlice(0, Math.min(most, whole.byteSize()));
    }
}

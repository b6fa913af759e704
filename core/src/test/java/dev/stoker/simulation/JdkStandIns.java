package dev.stoker.simulation;

import dev.stoker.model.Units;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Time, chance and threads. */
public final class JdkStandIns {

    private JdkStandIns() {}

    @Replaces("java.lang.System")
    public static long currentTimeMillis() {
        Strand strand = World.current().strand();
        return strand == null ? World.EPOCH + World.current().now() : strand.process.host.wallClock();
    }

    @Replaces("java.lang.System")
    public static long nanoTime() {
        return World.current().nanoTime();
    }

    /** The time of the file server. */
    @Replaces("java.nio.file.Files")
    public static FileTime getLastModifiedTime(Path file, LinkOption... options) throws IOException {
        FileTime now = FileTime.fromMillis(World.EPOCH + World.current().now());
        return Collections.min(List.of(now, Files.getLastModifiedTime(file, options)));
    }

    @Replaces("java.util.concurrent.ThreadLocalRandom")
    public static long nextLong(ThreadLocalRandom ignored, long bound) {
        return World.current().random.nextLong(bound);
    }

    @Replaces("java.util.concurrent.ThreadLocalRandom")
    public static long nextLong(ThreadLocalRandom ignored, long least, long bound) {
        return World.current().random.nextLong(least, bound);
    }

    @Replaces("java.lang.Thread$Builder$OfPlatform")
    public static Thread unstarted(Thread.Builder.OfPlatform ignored, Runnable body) {
        Strand strand = World.current().newStrand(World.current().self(), body);
        Thread handle = new Thread();
        World.current().threads.put(handle, strand);

        return handle;
    }

    @Replaces("java.lang.Thread$Builder$OfPlatform")
    public static Thread start(Thread.Builder.OfPlatform builder, Runnable body) {
        Thread handle = unstarted(builder, body);
        start(handle);
        return handle;
    }

    @Replaces("java.lang.Thread")
    public static void start(Thread handle) {
        World.current().strands.add(World.current().threads.get(handle));
    }

    @Replaces("java.util.concurrent.locks.LockSupport")
    public static void parkNanos(long nanos) {
        Strand strand = World.current().strand();
        // Spinning for a lock would cost steps and show nothing.
        World.current().await(Math.max(20, TimeUnit.NANOSECONDS.toMillis(nanos)), () -> strand.permit);
        strand.permit = false;
    }

    @Replaces("java.util.concurrent.locks.LockSupport")
    public static void unpark(@Nullable Thread handle) {
        if (World.current().threads.containsKey(handle)) {
            World.current().threads.get(handle).permit = true;
        }
    }

    @Replaces("java.util.concurrent.CompletableFuture")
    public static Object join(CompletableFuture<Object> future) {
        if (!future.isDone()) {
            World.current().await(Units.DAY, future::isDone);
        }
        return future.getNow(null);
    }

    @Replaces("java.util.concurrent.CompletableFuture")
    public static CompletableFuture<Object> completeOnTimeout(
            CompletableFuture<Object> future, Object value, long time, TimeUnit unit) {
        World.current().after(unit.toMillis(time), () -> future.complete(value));
        return future;
    }
}

package dev.stoker.service.report;

import dev.stoker.history.Level;
import dev.stoker.history.Series;
import dev.stoker.history.Slice;
import dev.stoker.history.Use;
import dev.stoker.model.Attempt;
import dev.stoker.model.Ending;
import dev.stoker.model.Units;
import dev.stoker.model.Usage;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Divides one GPU's time between two moments among the attempts that ran on it and what its history saw. */
final class GpuAccount {
    /** Readings begin a little after a run does, and end a little before. */
    private static final long UNSEEN_EDGES = 15 * Units.SECOND;

    private final long since;
    private final long until;
    private final @Nullable Series history;
    private final List<Stay> stays = new ArrayList<>();

    /** An attempt on this GPU. */
    private record Stay(
            long from, long to, GpuTime job, boolean failed, GpuTime.Load utilisation, GpuTime.Load busySms) {}

    GpuAccount(long since, long until, @Nullable Series history) {
        this.since = since;
        this.until = until;
        this.history = history;
    }

    /** {@link #close} adds the attempt's time to {@code job}. */
    void add(Attempt attempt, boolean failed, GpuTime job) {
        Ending ending = attempt.ending();
        long from = Math.max(since, attempt.startedAt());
        long to = Math.min(until, ending == null ? until : ending.at());
        if (to <= from) {
            return;
        }
        Usage usage = ending == null ? Usage.UNKNOWN : ending.usage();
        boolean oneGpu = attempt.location().gpus().size() == 1;
        stays.add(new Stay(
                from,
                to,
                job,
                failed,
                load(from, to, Slice::utilisation, usage.utilisation(), oneGpu),
                load(from, to, Slice::busySms, usage.busySms(), oneGpu)));
    }

    /** Joins a percentage's history with an attempt's {@code own} mean of it. */
    private GpuTime.Load load(
            long from, long to, Function<Slice, Level> percentage, @Nullable Long own, boolean oneGpu) {
        double read = 0;
        double busy = 0;
        for (Slice slice : slices(from, to)) {
            Level level = percentage.apply(slice);
            long part = Math.min(level.read(Use.TASK), Math.min(to, slice.end()) - Math.max(from, slice.start()));
            read += part;
            busy += part == 0 ? 0 : (double) part * level.busy(Use.TASK) / level.read(Use.TASK);
        }

        // A slice mixes the attempts in it, and an attempt's own mean mixes its GPUs.
        boolean byOwn = own != null && (read == 0 || oneGpu);
        double share = own != null && byOwn ? own / 100.0 : read == 0 ? 0 : busy / read;
        // Another machine's agent measures all along, while its history grows only when somebody here looks.
        boolean trusted = own != null
                && (history == null || read == 0 || !history.gpu().host().isEmpty());
        boolean whole = trusted || ((own != null || read > 0) && to - from - read <= UNSEEN_EDGES);
        return new GpuTime.Load(whole ? 1 : read / (to - from), Math.clamp(share, 0, 1));
    }

    /** Returns the GPU's time. What its owner held without a known attempt also goes to {@code reserved} or {@code elsewhere}. */
    GpuTime close(GpuTime reserved, GpuTime elsewhere) {
        GpuTime gpu = new GpuTime();
        Map<Long, Long> heldBySlice = new HashMap<>();
        sweep(gpu, heldBySlice);
        for (Slice slice : slices(since, until)) {
            long length = Math.min(until, slice.end()) - Math.max(since, slice.start());
            long held = heldBySlice.getOrDefault(slice.start(), 0L);
            // What the first slice saw may lie before `since`.
            double scale = slice.start() < since ? (double) length / (Math.min(until, slice.end()) - slice.start()) : 1;
            // Attempts are exact and readings are samples, so attempts come first.
            double left = Math.max(0, Math.min((double) length, scale * slice.seen()) - held);
            double others = Math.min(left, scale * slice.seen(Use.OTHER));
            gpu.add(GpuTime.Kind.OTHERS, others);
            left -= others;
            left -= book(slice, Use.RESERVED, Math.min(left, scale * slice.seen(Use.RESERVED)), List.of(gpu, reserved));
            if (held == 0) {
                left -= book(slice, Use.TASK, Math.min(left, scale * slice.seen(Use.TASK)), List.of(gpu, elsewhere));
            } else {
                left -= book(
                        slice,
                        Use.TASK,
                        Math.clamp(scale * slice.seen(Use.TASK) - held - UNSEEN_EDGES, 0, left),
                        List.of(gpu, elsewhere));
            }
            gpu.add(GpuTime.Kind.FREE, left);
        }
        gpu.add(GpuTime.Kind.UNKNOWN, Math.max(0, until - since - gpu.total()));
        return gpu;
    }

    /** Attempts that run at the same time have equal parts of it. */
    private void sweep(GpuTime gpu, Map<Long, Long> heldBySlice) {
        stays.sort(Comparator.comparingLong(Stay::from));
        PriorityQueue<Stay> running = new PriorityQueue<>(Comparator.comparingLong(Stay::to));
        int next = 0;
        long at = since;
        while (next < stays.size() || !running.isEmpty()) {
            long start = next < stays.size() ? stays.get(next).from : Long.MAX_VALUE;
            long to = running.isEmpty() ? start : Math.min(start, running.element().to);
            for (Stay lifetime : running) {
                charge(lifetime, (double) (to - at) / running.size(), gpu);
            }
            for (Slice slice : running.isEmpty() ? List.<Slice>of() : slices(at, to)) {
                heldBySlice.merge(slice.start(), Math.min(to, slice.end()) - Math.max(at, slice.start()), Long::sum);
            }
            at = to;
            if (to == start) {
                running.add(stays.get(next++));
            } else {
                running.remove();
            }
        }
    }

    private static void charge(Stay lifetime, double time, GpuTime gpu) {
        for (GpuTime account : List.of(gpu, lifetime.job)) {
            if (lifetime.failed) {
                account.add(GpuTime.Kind.LOST, time);
            } else {
                account.addHeld(time, lifetime.utilisation);
            }
            account.addBusySms(time, lifetime.busySms);
        }
    }

    private static double book(Slice slice, Use use, double time, List<GpuTime> accounts) {
        if (time > 0) {
            for (GpuTime account : accounts) {
                account.addHeld(time, loadOf(slice.utilisation(), use, slice.seen(use)));
                account.addBusySms(time, loadOf(slice.busySms(), use, slice.seen(use)));
            }
        }
        return time;
    }

    private static GpuTime.Load loadOf(Level level, Use use, long seen) {
        long read = level.read(use);
        return new GpuTime.Load((double) read / seen, read == 0 ? 0 : (double) level.busy(use) / read);
    }

    private List<Slice> slices(long from, long to) {
        return history == null ? List.of() : history.during(from, to);
    }
}

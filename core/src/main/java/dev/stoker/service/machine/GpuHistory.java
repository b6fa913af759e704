package dev.stoker.service.machine;

import dev.stoker.device.DriverException;
import dev.stoker.history.Level;
import dev.stoker.history.Series;
import dev.stoker.history.Slice;
import dev.stoker.history.Use;
import dev.stoker.service.home.HistoryRecorder;
import dev.stoker.service.home.Workspace;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** GPU readings over time, for charts. */
public final class GpuHistory implements AutoCloseable {
    private static final int MOST_POINTS = 400;

    private final Workspace workspace;
    private final @Nullable HistoryRecorder ofLab;

    /** Records the workspace's readings as an agent does, and those that the lab's other machines publish. */
    public GpuHistory(Workspace workspace) {
        this.workspace = workspace;
        workspace.keepHistory();
        ofLab = workspace.isLab() ? recordLab(workspace.sibling()) : null;
        Thread.ofPlatform().daemon().start(() -> {
            try {
                workspace.sampler().inventory();
            } catch (DriverException e) {
                workspace.note(String.valueOf(e.getMessage()));
            }
        });
    }

    private static HistoryRecorder recordLab(Workspace own) {
        return HistoryRecorder.ofLab(
                own.home(),
                () -> OtherMachines.heard(own).stream()
                        .flatMap(sheet -> sheet.gpus().rows().stream()
                                .map(row -> new HistoryRecorder.Sighting(
                                        sheet.host(), row.device(), row.reading(), row.holds())))
                        .toList(),
                own::close);
    }

    @Override
    public void close() {
        if (ofLab != null) {
            ofLab.close();
        }
    }

    /** Each GPU has a point every {@code step} milliseconds from {@code start}. */
    public record Chart(long start, long step, List<Line> gpus) {}

    /** {@code capacity} is in bytes. */
    public record Line(
            String host, String id, String model, @Nullable Long capacity, List<Point> points) {}

    /**
     * Unknown is null.
     *
     * @param utilisation the mean, in percent
     * @param busySms the mean, in percent
     * @param memory the peak, in bytes
     * @param use what held the GPU for most of the time: free, task, reserved or other
     * @param faulty whether the GPU had a fault in this time
     */
    public record Point(
            @Nullable Long utilisation,
            @Nullable Long busySms,
            @Nullable Long memory,
            @Nullable String use,
            boolean faulty) {}

    /** Any thread may call this. */
    public Chart chart(long since, long now) {
        List<Series> all = HistoryRecorder.read(workspace, since, now);
        if (all.isEmpty()) {
            return new Chart(since, now - since, List.of());
        }
        List<Slice> slices = all.getFirst().slices();
        long step = (long) all.getFirst().step() * Math.ceilDiv(slices.size(), MOST_POINTS);
        // Points that keep their place from one look to the next do not flicker.
        long start = slices.getFirst().start() / step * step;
        return new Chart(
                start,
                step,
                all.stream()
                        .sorted(Comparator.<Series, String>comparing(
                                        series -> series.gpu().host())
                                .thenComparing(series -> series.gpu().id(), GpuHistory::compareIds))
                        .map(series -> line(series, start, step, now))
                        .toList());
    }

    /** Puts 2 before 10, and the slice 1:0 before 2. */
    public static int compareIds(String one, String other) {
        return padded(one).compareTo(padded(other));
    }

    private static String padded(String id) {
        return Stream.of(id.split(":", -1))
                .map(part -> " ".repeat(Math.max(0, 6 - part.length())) + part)
                .collect(Collectors.joining());
    }

    private static Line line(Series series, long start, long step, long now) {
        List<Point> points = new ArrayList<>();
        for (long from = start; from <= now; from += step) {
            points.add(point(series.during(from, from + step)));
        }
        Series.Gpu gpu = series.gpu();
        return new Line(HistoryRecorder.host(gpu), gpu.id(), gpu.model(), gpu.capacity(), points);
    }

    private static @Nullable Long mean(List<Level> levels) {
        long read = levels.stream().mapToLong(Level::read).sum();
        long busy = levels.stream().mapToLong(Level::busy).sum();
        return read == 0 ? null : Long.valueOf(Math.round(100.0 * busy / read));
    }

    private static Point point(List<Slice> slices) {

        Long memory = null;
        Map<Use, Long> seen = new EnumMap<>(Use.class);
        for (Slice slice : slices) {

            Long peak = slice.peakMemory();
            if (peak != null && (memory == null || peak > memory)) {
                memory = peak;
            }
            for (Use use : Use.values()) {
                seen.merge(use, slice.seen(use), Long::sum);
            }
        }
        return new Point(
                mean(slices.stream().map(Slice::utilisation).toList()),
                mean(slices.stream().map(Slice::busySms).toList()),
                memory,
                seen.entrySet().stream()
                        .filter(entry -> entry.getValue() > 0)
                        .max(Map.Entry.comparingByValue())
                        .map(entry -> entry.getKey().name().toLowerCase(Locale.ROOT))
                        .orElse(null),
                slices.stream().anyMatch(Slice::hadFault));
    }
}

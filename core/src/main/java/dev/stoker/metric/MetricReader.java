package dev.stoker.metric;

import dev.stoker.model.Curve;
import dev.stoker.model.Goal;
import dev.stoker.model.Goal.Halving;
import dev.stoker.model.JobSettings;
import dev.stoker.model.MetricPattern;
import dev.stoker.model.Policy;
import dev.stoker.model.TaskMetrics;
import dev.stoker.process.LogFile;
import dev.stoker.process.LogTail;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Turns an attempt's log and metrics file into curves. It starts at their beginnings, and the same bytes give the same
 * curves, so an agent that adopts the attempt counts no point twice. For one thread at a time.
 */
public final class MetricReader {
    private final @Nullable Halving halving;
    private final Problems problems = new Problems();
    private final List<LogScanner> scanners;
    private final JsonLines jsonLines;
    private final GrowingFile log;
    private final GrowingFile file;

    /** What an attempt has reported so far. Its rungs are all that it has reached, whether or not it should have passed them. */
    public record Report(TaskMetrics metrics, Map<String, Curve> curves) {
        public static final Report NONE = new Report(TaskMetrics.NONE, Map.of());

        /** For an attempt whose output was not read to the end, so that its last values are unknown. */
        public Report unfinished(String cause) {
            List<String> all = new ArrayList<>(metrics.problems());
            all.add("has no final metrics, because " + cause);
            return new Report(new TaskMetrics(Map.of(), metrics.rungs(), all), curves);
        }
    }

    public MetricReader(LogFile output, Policy policy) {
        this(output, MetricPattern.of(policy), Halving.of(policy).orElse(null));
    }

    private MetricReader(LogFile output, List<MetricPattern> metrics, @Nullable Halving halving) {
        this.halving = halving;
        scanners = metrics.stream()
                .map(metric -> new LogScanner(metric, newSeries(metric.name()), problems))
                .toList();
        jsonLines = new JsonLines(
                this::newSeries,
                name -> scanners.stream().anyMatch(scanner -> scanner.name().equals(name)),
                problems);
        log = new GrowingFile(output, this::scan);
        file = new GrowingFile(new LogFile(fileBeside(output.path()), output.sharedDirectory()), jsonLines::take);
    }

    /** What an agent would have stored of an attempt that has ended, had it looked for these metrics. */
    public static Report readWhole(LogFile log, List<MetricPattern> metrics) {
        return new MetricReader(log, metrics, null).read(true, () -> false);
    }

    /** The value of {@code STOKER_METRICS} for the attempt with this log. */
    public static String fileBeside(String log) {
        return log + ".metrics";
    }

    /** Whether the job looks for anything in its logs. */
    public static boolean readsLogs(Policy policy) {
        return !policy.get(JobSettings.METRIC).isEmpty() || Goal.of(policy).isPresent();
    }

    /** Reads what is new. {@code ended} says that nothing more will come. After it has given up, it must not be called again. */
    public Report read(boolean ended, BooleanSupplier giveUp) {
        try {
            boolean whole = file.read(ended, giveUp) && (scanners.isEmpty() || log.read(ended, giveUp));
            return whole ? report() : tooSlow(report());
        } catch (IOException e) {
            return report().unfinished("its output could not be read: " + e.getMessage());
        }
    }

    public static Report tooSlow(Report soFar) {
        return soFar.unfinished("searching its output took too long");
    }

    private Series newSeries(String name) {
        return new Series(halving != null && halving.goal().metric().equals(name) ? halving : null);
    }

    private void scan(String text, boolean endsLine) {
        String plain = text.indexOf('\033') < 0 ? text : LogTail.withoutEscapes(text);
        scanners.forEach(scanner -> scanner.take(plain, endsLine));
    }

    private Report report() {
        if (file.wasRewritten()) {
            problems.add(
                    "rewritten",
                    "overwrote the file of STOKER_METRICS, so points may be missing; open it for appending");
        }
        Map<String, Series> all = new LinkedHashMap<>();
        scanners.forEach(scanner -> all.put(scanner.name(), scanner.series()));
        // A task that both prints a metric and writes it would otherwise report each value twice.
        all.putAll(jsonLines.series());
        all.values().removeIf(series -> series.reports() == 0);
        Map<String, Curve> curves = new LinkedHashMap<>();
        Map<String, Double> last = new LinkedHashMap<>();
        all.forEach((name, series) -> {
            Curve curve = series.curve();
            curves.put(name, curve);
            if (scanners.stream().noneMatch(scanner -> scanner.isInDoubt() && scanner.series() == series)) {
                last.put(name, curve.last());
            }
        });
        Series judged = halving == null ? null : all.get(halving.goal().metric());
        TaskMetrics.Rungs rungs = halving == null || judged == null
                ? TaskMetrics.Rungs.NONE
                : new TaskMetrics.Rungs(halving.goal().metric(), judged.reports(), judged.rungs());
        return new Report(new TaskMetrics(last, rungs, problems.all()), curves);
    }
}

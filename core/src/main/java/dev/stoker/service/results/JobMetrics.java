package dev.stoker.service.results;

import dev.stoker.metric.MetricReader;
import dev.stoker.model.Attempt;
import dev.stoker.model.Curve;
import dev.stoker.model.MetricPattern;
import dev.stoker.model.Score;
import dev.stoker.model.Task;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.TaskState;
import dev.stoker.model.UsageException;
import dev.stoker.process.LogFile;
import dev.stoker.service.job.JobHandle;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The metrics of one job: those that it has stored, and those that {@code --metric} asks to find in its logs. */
final class JobMetrics {
    private final JobHandle handle;
    private final MetricWarnings warnings;
    private final Set<String> reported;
    private final Set<String> stored = new LinkedHashSet<>();
    private final Map<String, Metric> logged = new LinkedHashMap<>();
    private final List<MetricPattern> patterns = new ArrayList<>();
    private final Set<String> bare = new HashSet<>();
    private @Nullable List<Score> scores;

    /** Finding the names that tasks have reported reads every task's values, so {@code cache} may know them already. */
    JobMetrics(
            JobHandle handle,
            Query query,
            MetricWarnings warnings,
            Function<Supplier<Set<String>>, Set<String>> cache) {
        this.handle = handle;
        this.warnings = warnings;
        reported = cache.apply(this::findReported);
        Map<String, MetricPattern> declared = new LinkedHashMap<>();
        MetricPattern.of(handle.job().spec().policy()).forEach(metric -> declared.put(metric.name(), metric));
        stored.addAll(declared.keySet());
        stored.addAll(reported);
        Set<String> asked = new HashSet<>();
        for (String declaration : query.metrics()) {
            MetricPattern metric = MetricPattern.parse(declaration);
            if (!asked.add(metric.name())) {
                throw new UsageException(
                        "--metric " + metric.name() + " has the name of another column; choose another");
            }
            if (!metric.bare() || !reported.contains(metric.name())) {
                MetricPattern known = metric.bare() ? declared.getOrDefault(metric.name(), metric) : metric;
                patterns.add(known);
                logged.put(
                        known.name(), Metric.parse(known.bare() ? known.name() : known.name() + "=" + known.pattern()));
                if (metric.bare()) {
                    bare.add(metric.name());
                }
            }
        }
    }

    JobHandle handle() {
        return handle;
    }

    /** The stored ones first. */
    List<String> names() {
        return Stream.concat(stored.stream(), logged.keySet().stream())
                .distinct()
                .toList();
    }

    /** Those that only {@code --metric} has named. */
    List<String> added() {
        return logged.keySet().stream().filter(name -> !stored.contains(name)).toList();
    }

    boolean isInLogs(String name) {
        return logged.containsKey(name);
    }

    /** The declared ones that no task has reported. */
    List<String> missing() {
        return stored.stream()
                .filter(name -> !reported.contains(name) && !isInLogs(name))
                .toList();
    }

    List<Score> scores() {
        if (scores == null) {
            scores = handle.scores();
        }
        return scores;
    }

    /** The last values of those of {@code wanted} that the task has. */
    Map<String, String> last(Task task, Collection<String> wanted) {
        Map<String, String> found = new HashMap<>();
        Attempt latest = task.latest();
        if (latest == null || wanted.isEmpty()) {
            return found;
        }
        TaskMetrics metrics = storedOf(task.id().index());
        metrics.problems().forEach(problem -> warnings.see(task.id(), problem));
        LogFile log = wanted.stream().anyMatch(this::isInLogs) ? handle.log(latest) : null;
        for (String name : wanted) {
            Metric metric = logged.get(name);
            String value = metric != null && log != null
                    ? find(metric, task, log)
                    : text(metrics.last().get(name));
            if (value != null) {
                found.put(name, value);
            }
        }
        return found;
    }

    /** Those of {@code wanted} that the task has. */
    Map<String, Curve> curves(Task task, Collection<String> wanted) {
        Map<String, Curve> found = new LinkedHashMap<>();
        Attempt latest = task.latest();
        if (latest == null) {
            return found;
        }
        Map<String, Curve> curves =
                reported.isEmpty() ? Map.of() : handle.curves(task.id().index());
        Map<String, Curve> inLog = patterns.isEmpty() ? Map.of() : curvesInLog(latest);
        for (String name : wanted) {
            Curve curve = (isInLogs(name) ? inLog : curves).get(name);
            if (curve != null) {
                found.put(name, curve);
            }
        }
        return found;
    }

    private Map<String, Curve> curvesInLog(Attempt attempt) {
        MetricReader.Report report = MetricReader.readWhole(handle.log(attempt), patterns);
        report.metrics().problems().forEach(problem -> warnings.see(attempt.task(), problem));
        return report.curves();
    }

    private @Nullable String find(Metric metric, Task task, LogFile log) {
        Metric.Found found = metric.find(log);
        if (found == null) {
            return null;
        }
        warnings.see(metric, task.id(), found);
        // A bare name gives what the job would have stored.
        return bare.contains(metric.name()) ? text(MetricPattern.value(found.value())) : found.value();
    }

    private TaskMetrics storedOf(int index) {
        if (scores == null) {
            return stored.isEmpty() ? TaskMetrics.NONE : handle.metrics(index);
        }
        int at = Collections.binarySearch(
                scores, new Score(index, TaskState.QUEUED, TaskMetrics.NONE), Comparator.comparingInt(Score::index));
        return at < 0 ? TaskMetrics.NONE : scores.get(at).metrics();
    }

    private Set<String> findReported() {
        Set<String> names = new LinkedHashSet<>();
        for (Score score : scores()) {
            names.addAll(score.metrics().last().keySet());
        }
        return names;
    }

    private static @Nullable String text(@Nullable Double value) {
        return value == null ? null : Curve.format(value);
    }
}

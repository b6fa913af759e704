package dev.stoker.web;

import dev.stoker.json.Json;
import dev.stoker.model.Curve;
import dev.stoker.model.Goal;
import dev.stoker.model.MetricPattern;
import dev.stoker.model.Policy;
import dev.stoker.model.Score;
import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.JobHandle;
import dev.stoker.service.job.JobStatus;
import dev.stoker.view.StatusJson;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One metric of a job, for drawing. The size of the answer does not grow with the job. */
final class CurveRoutes {
    private static final int BEST = 5;
    private static final int MOST_TASKS = 1000;
    private static final int USUAL_CURVES = 200;
    private static final int MOST_POINTS = 100;
    private static final int MOST_NAMES = 100;
    private static final int LARGEST_JOB = 1_000_000;

    private final Workspaces workspaces;

    CurveRoutes(Workspaces workspaces) {
        this.workspaces = workspaces;
    }

    void addTo(Routes routes) {
        routes.add(
                "GET /api/jobs/*/curves?metric&limit",
                request -> Reply.of(workspaces.read(inspector -> answer(inspector, request))));
    }

    private static Json answer(Inspector inspector, Request request) {
        int limit = (int) request.number("limit", USUAL_CURVES, 0, MOST_TASKS);
        JobStatus status = JobRoutes.job(inspector, request).status();
        JobHandle job = status.handle();
        Policy policy = job.job().spec().policy();
        if (!MetricPattern.of(policy).isEmpty() && status.counts().done() > LARGEST_JOB) {
            throw new UsageException(
                    "curves are drawn for at most a million tasks; `stoker results --history` lists them all");
        }
        List<Score> scores = job.scores();
        List<String> names = names(policy, scores);
        String metric = metric(request.text("metric"), names);
        List<Score> reported = scores.stream()
                .filter(score -> metric != null && score.last(metric) != null)
                .toList();
        Optional<Goal> goal = Goal.of(policy);
        List<Score> best = goal.map(known -> known.best(scores, BEST)).orElse(List.of());
        List<Json> tasks = new ArrayList<>();
        if (metric != null) {
            for (Score score : CurveChoice.tasks(reported, best, limit / 2, MOST_TASKS)) {
                int rank = best.indexOf(score) + 1;
                Curve curve = tasks.size() < limit ? job.curves(score.index()).get(metric) : null;
                tasks.add(new Json()
                        .put("task", job.job().task(score.index()).toString())
                        .put("state", score.state().label())
                        .put("params", job.task(score.index()).point().params())
                        .put("value", number(score.last(metric)))
                        .put("rank", rank == 0 ? null : Integer.valueOf(rank))
                        .put("curve", curve == null ? null : pairs(curve, rank > 0 ? Curve.MOST_POINTS : MOST_POINTS)));
            }
        }
        return new Json()
                .put("job", StatusJson.id(job.job()))
                .put("params", job.job().spec().work().names())
                .put("metrics", names)
                .put("metric", metric)
                .put(
                        "objective",
                        goal.map(known -> new Json()
                                        .put("metric", known.metric())
                                        .put("goal", known.maximize() ? "maximize" : "minimize"))
                                .orElse(null))
                .put("total", reported.size())
                .put("tasks", tasks);
    }

    /** That of the goal, the declared ones, and then those that tasks have reported unasked. */
    private static List<String> names(Policy policy, List<Score> scores) {
        Set<String> names = new LinkedHashSet<>();
        Goal.of(policy).ifPresent(goal -> names.add(goal.metric()));
        MetricPattern.of(policy).forEach(metric -> names.add(metric.name()));
        scores.forEach(score -> names.addAll(score.metrics().last().keySet()));
        return names.stream().limit(MOST_NAMES).toList();
    }

    private static @Nullable String metric(@Nullable String wanted, List<String> names) {
        if (wanted != null && !names.contains(wanted)) {
            throw new UsageException("the job has no metric " + Shell.quote(wanted)
                    + (names.isEmpty() ? "" : "; choose from " + String.join(", ", names)));
        }
        return wanted != null || names.isEmpty() ? wanted : names.getFirst();
    }

    private static List<?> pairs(Curve curve, int most) {
        return CurveChoice.points(curve, most).stream()
                .map(point -> List.of(finiteOrText(point.step()), finiteOrText(point.value())))
                .toList();
    }

    private static @Nullable Object number(@Nullable Double value) {
        return value == null ? null : finiteOrText(value);
    }

    /** JSON has no number for nan, inf and -inf. */
    private static Object finiteOrText(double value) {
        return Double.isFinite(value) ? new Json.Numeral(Curve.format(value)) : Curve.format(value);
    }
}

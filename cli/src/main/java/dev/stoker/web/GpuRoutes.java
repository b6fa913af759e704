package dev.stoker.web;

import dev.stoker.json.Json;
import dev.stoker.model.Attempt;
import dev.stoker.model.Ending;
import dev.stoker.model.Job;
import dev.stoker.model.Units;
import dev.stoker.os.Machine;
import dev.stoker.os.Self;
import dev.stoker.service.hold.Reservations;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Overview;
import dev.stoker.service.machine.GpuHistory;
import dev.stoker.service.machine.GpuStatus;
import dev.stoker.service.report.Timeline;
import dev.stoker.view.GpusJson;
import dev.stoker.view.StatusJson;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** GPUs: how they stand, how they were used, and reservations. */
final class GpuRoutes {
    private static final int USUAL_ATTEMPTS = 5000;
    private static final int MOST_ATTEMPTS = 100_000;
    private static final long DIRECTORY_PATIENCE = 500;

    private final Workspaces workspaces;
    private final GpuHistory history;
    private final List<String> directories;
    private final RequestParser bodies;

    GpuRoutes(Workspaces workspaces, GpuHistory history, List<String> directories, RequestParser bodies) {
        this.workspaces = workspaces;
        this.history = history;
        this.directories = directories;
        this.bodies = bodies;
    }

    void addTo(Routes routes) {
        routes.add("GET /api/gpus", request -> Reply.of(workspaces.withGpus(GpuRoutes::gpus)));
        routes.add("GET /api/history?since", this::history);
        routes.add("GET /api/attempts?since&limit", this::attempts);
        routes.add("POST /api/reservations", this::reserve);
        routes.add(
                "DELETE /api/reservations?gpus",
                request -> Reply.of(workspaces.change(workspace ->
                        new Json().put("gpus", new Reservations(workspace).release(request.list("gpus"))))));
    }

    private static Json gpus(Workspace workspace) {
        return GpusJson.of(workspace)
                .put("host", Machine.host())
                .put("user", Machine.userName(Self.uid()))
                .put("trouble", GpuStatus.driverTrouble(workspace));
    }

    private Reply reserve(Request request) {
        return Reply.of(Reply.CREATED, workspaces.change(workspace -> {
            List<Reservations.Reserved> made = bodies.reserve(workspace, request.json());
            return new Json()
                    .put(
                            "gpus",
                            made.stream().flatMap(each -> each.ids().stream()).toList())
                    .put("until", time(made.getFirst().until()));
        }));
    }

    private Reply history(Request request) {
        long now = System.currentTimeMillis();
        GpuHistory.Chart chart = history.chart(request.since("1h", now), now);
        return Reply.of(new Json()
                .put("start", time(chart.start()))
                .put("step", chart.step() / Units.SECOND)
                .put("gpus", chart.gpus().stream().map(GpuRoutes::line).toList()));
    }

    private static Json line(GpuHistory.Line line) {
        List<GpuHistory.Point> points = line.points();
        return new Json()
                .put("host", line.host())
                .put("id", line.id())
                .put("model", line.model().isEmpty() ? null : line.model())
                .put("capacity", line.capacity())
                .put("utilisation", column(points, GpuHistory.Point::utilisation))
                .put("busy_sms", column(points, GpuHistory.Point::busySms))
                .put("memory_used", column(points, GpuHistory.Point::memory))
                .put("use", column(points, GpuHistory.Point::use))
                .put("faulty", column(points, GpuHistory.Point::faulty));
    }

    private static List<?> column(List<GpuHistory.Point> points, Function<GpuHistory.Point, @Nullable Object> value) {
        return points.stream().map(value).toList();
    }

    private Reply attempts(Request request) {
        long now = System.currentTimeMillis();
        long since = request.since("1h", now);
        int limit = (int) request.number("limit", USUAL_ATTEMPTS, 1, MOST_ATTEMPTS);
        List<Job> shared = workspaces.read(inspector -> new Overview(inspector, directories).sharedJobs());
        Timeline.Recent recent =
                workspaces.withTimeline(timeline -> timeline.recent(shared, since, limit, DIRECTORY_PATIENCE));
        return Reply.of(new Json()
                .put("now", time(now))
                .put("truncated", recent.truncated())
                .put("incomplete", recent.reading())
                .put(
                        "attempts",
                        recent.entries().stream().map(GpuRoutes::attempt).toList()));
    }

    private static Json attempt(Timeline.Entry entry) {
        Attempt attempt = entry.attempt();
        Ending ending = attempt.ending();
        return new Json()
                .put("job", StatusJson.id(entry.job()))
                .put("task", attempt.task().toString())
                .put("attempt", attempt.number())
                .put("state", entry.label())
                .put("host", attempt.location().host())
                .put("gpus", attempt.location().gpus())
                .put("started_at", time(attempt.startedAt()))
                .put("ended_at", ending == null ? null : time(ending.at()));
    }

    private static String time(long millis) {
        return Instant.ofEpochMilli(millis).toString();
    }
}

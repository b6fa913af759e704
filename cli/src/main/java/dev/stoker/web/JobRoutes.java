package dev.stoker.web;

import dev.stoker.cli.view.StatusJson;
import dev.stoker.json.Json;
import dev.stoker.model.Attempt;
import dev.stoker.model.Job;
import dev.stoker.model.Limits;
import dev.stoker.model.Task;
import dev.stoker.model.UsageException;
import dev.stoker.service.Control;
import dev.stoker.service.Inspector;
import dev.stoker.service.JobRequest;
import dev.stoker.service.LogPiece;
import dev.stoker.service.Overview;
import dev.stoker.service.Submission;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Jobs, tasks and logs, and what can be asked of them. */
final class JobRoutes {
    static final int USUAL_PAGE = 100;
    static final int LARGEST_PAGE = 10_000;

    private final Workspaces workspaces;
    private final List<String> directories;
    private final Bodies bodies;

    JobRoutes(Workspaces workspaces, List<String> directories, Bodies bodies) {
        this.workspaces = workspaces;
        this.directories = directories;
        this.bodies = bodies;
    }

    void addTo(Routes routes) {
        routes.add("GET /api/jobs?limit", reading(this::jobs));
        routes.add("POST /api/jobs", this::submit);
        routes.add(
                "GET /api/jobs/*",
                reading((inspector, request) ->
                        StatusJson.detail(inspector, inspector.status(job(inspector, request)))));
        routes.add("GET /api/jobs/*/tasks?state&from&limit", reading(JobRoutes::tasks));
        routes.add("GET /api/tasks/*", reading(JobRoutes::task));
        routes.add("GET /api/tasks/*/log?attempt&offset", reading(JobRoutes::log));
        Map<String, BiFunction<Inspector, Request, Inspector.Target>> targets = Map.of(
                "jobs",
                (inspector, request) -> new Inspector.Target(job(inspector, request), null),
                "tasks",
                JobRoutes::oneTask);
        targets.forEach((kind, target) -> {
            routes.add("POST /api/" + kind + "/*/cancel", changing(target, Control::cancel));
            routes.add(
                    "POST /api/" + kind + "/*/retry",
                    changing(target, (control, found) -> control.retry(found, UnaryOperator.identity(), false)));
        });
    }

    static Job job(Inspector inspector, Request request) {
        return Refusal.found(() -> inspector.job(request.reference()));
    }

    private static Inspector.Target oneTask(Inspector inspector, Request request) {
        Inspector.Target target = Refusal.found(() -> inspector.target(request.reference()));
        return new Inspector.Target(target.job(), inspector.task(target).id().index());
    }

    private Function<Request, Reply> reading(BiFunction<Inspector, Request, Json> route) {
        return request -> Reply.of(workspaces.read(inspector -> route.apply(inspector, request)));
    }

    private Function<Request, Reply> changing(
            BiFunction<Inspector, Request, Inspector.Target> target,
            BiFunction<Control, Inspector.Target, Integer> change) {
        return request -> {
            if (!request.json().keys().isEmpty()) {
                throw new UsageException("this route takes no fields");
            }
            return Reply.of(workspaces.change(workspace -> new Json()
                    .put(
                            "tasks",
                            change.apply(new Control(workspace), target.apply(new Inspector(workspace), request)))));
        };
    }

    private Json jobs(Inspector inspector, Request request) {
        int limit = (int) request.number("limit", USUAL_PAGE, 0, Integer.MAX_VALUE);
        return new Json()
                .put(
                        "jobs",
                        new Overview(inspector, directories)
                                .jobs(limit).stream()
                                        .map(status -> StatusJson.job(inspector, status))
                                        .toList());
    }

    private Reply submit(Request request) {
        JobRequest job = bodies.job(request.json());
        return Reply.of(Reply.CREATED, workspaces.change(workspace -> {
            Inspector inspector = new Inspector(workspace);
            return StatusJson.job(inspector, inspector.status(Submission.submit(workspace, job)));
        }));
    }

    private static Json tasks(Inspector inspector, Request request) {
        long limit = request.number("limit", USUAL_PAGE, 1, LARGEST_PAGE);
        Set<Long> silent = inspector.silent();
        List<Task> tasks = new ArrayList<>();
        inspector.visit(
                job(inspector, request),
                request.states(),
                (int) request.number("from", 0, 0, Limits.TASKS),
                task -> tasks.add(task) && tasks.size() <= limit);
        return new Json()
                .put(
                        "tasks",
                        tasks.stream()
                                .limit(limit)
                                .map(task -> StatusJson.task(task, silent))
                                .toList())
                .put(
                        "next",
                        tasks.size() > limit
                                ? Integer.valueOf(tasks.getLast().id().index())
                                : null);
    }

    private static Json task(Inspector inspector, Request request) {
        Inspector.Target target = oneTask(inspector, request);
        Task task = inspector.task(target);
        String why = inspector.why(target.job(), task);
        return StatusJson.single(inspector, task)
                .put("job", StatusJson.id(target.job()))
                .put("why", why.isEmpty() ? null : why);
    }

    private static Json log(Inspector inspector, Request request) {
        Task task = inspector.task(oneTask(inspector, request));
        long number = request.number("attempt", task.attempts(), 1, Integer.MAX_VALUE);
        long offset = request.number("offset", 0, -Limits.INPUT_BYTES, 1L << 53);
        Attempt attempt = inspector
                .attempt(task.id(), number)
                .orElseThrow(() -> new Refusal(
                        Refusal.NOT_FOUND,
                        "task " + task.id() + (number == 0 ? " has not run" : " has no attempt " + number)));
        LogPiece piece = LogPiece.read(inspector, attempt, offset)
                .orElseThrow(
                        () -> new Refusal(Refusal.NOT_FOUND, "the log of task " + task.id() + " has been removed"));
        return new Json()
                .put("attempt", number)
                .put("offset", piece.offset())
                .put("next", piece.next())
                .put("size", piece.size())
                .put("ended", attempt.ending() != null && piece.next() >= piece.size())
                .put("text", piece.text());
    }
}

package dev.stoker.web;

import dev.stoker.json.Json;
import dev.stoker.model.Attempt;
import dev.stoker.model.Ending;
import dev.stoker.model.Limits;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.service.job.FailureReason;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.JobFilter;
import dev.stoker.service.job.JobHandle;
import dev.stoker.service.job.JobStatus;
import dev.stoker.service.job.LogPiece;
import dev.stoker.service.job.Overview;
import dev.stoker.service.job.Target;
import dev.stoker.service.report.Timeline;
import dev.stoker.service.submit.JobRequest;
import dev.stoker.service.submit.Submission;
import dev.stoker.view.StatusJson;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Jobs, tasks and logs, and what can be asked of them. */
final class JobRoutes {
    static final int USUAL_PAGE = 100;
    static final int LARGEST_PAGE = 10_000;

    private final Workspaces workspaces;
    private final List<String> directories;
    private final RequestParser bodies;

    JobRoutes(Workspaces workspaces, List<String> directories, RequestParser bodies) {
        this.workspaces = workspaces;
        this.directories = directories;
        this.bodies = bodies;
    }

    void addTo(Routes routes) {
        routes.add("GET /api/jobs?limit&before&since&name", reading(this::jobs));
        routes.add("POST /api/jobs", this::submit);
        routes.add(
                "GET /api/jobs/*",
                reading((inspector, request) ->
                        StatusJson.detail(job(inspector, request).status())));
        routes.add("GET /api/jobs/*/tasks?state&from&limit", reading(JobRoutes::tasks));
        routes.add("GET /api/tasks/*?attempt", reading(JobRoutes::task));
        routes.add("GET /api/tasks/*/log?attempt&offset", reading(JobRoutes::log));
        new SteeringRoutes(workspaces, bodies).addTo(routes);
    }

    static JobHandle job(Inspector inspector, Request request) {
        return Refusal.found(() -> inspector.job(request.reference()));
    }

    private static Target oneTask(Inspector inspector, Request request) {
        Target target = Refusal.found(() -> inspector.target(request.reference()));
        return new Target(target.handle(), target.task().id().index());
    }

    private Function<Request, Reply> reading(BiFunction<Inspector, Request, Json> route) {
        return request -> Reply.of(workspaces.read(inspector -> route.apply(inspector, request)));
    }

    private Json jobs(Inspector inspector, Request request) {
        int limit = (int) request.number("limit", USUAL_PAGE, 0, Integer.MAX_VALUE);
        long before = request.number("before", 0, 1, 1L << 53);
        JobFilter filter =
                JobFilter.parse(request.text("since"), request.text("name"), ZonedDateTime.now(ZoneId.systemDefault()));
        List<JobStatus> jobs = new Overview(inspector, directories).jobs(filter, before, limit);
        return new Json().put("jobs", jobs.stream().map(StatusJson::job).toList());
    }

    private Reply submit(Request request) {
        JobRequest job = bodies.job(request.json());
        return Reply.of(
                Reply.CREATED,
                workspaces.change(workspace -> StatusJson.job(new Inspector(workspace)
                        .handle(Submission.submit(workspace, job))
                        .status())));
    }

    private static Json tasks(Inspector inspector, Request request) {
        long limit = request.number("limit", USUAL_PAGE, 1, LARGEST_PAGE);
        JobHandle job = job(inspector, request);
        Set<Long> silent = job.silent();
        List<Task> tasks = new ArrayList<>();
        job.visit(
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
        Target target = oneTask(inspector, request);
        Task task = target.task();
        String why = target.handle().why(task);
        return StatusJson.single(target.handle(), task)
                .put("job", StatusJson.id(target.job()))
                .put("why", why.isEmpty() ? null : why)
                .put(
                        "attempt",
                        task.latest() == null && request.text("attempt") == null
                                ? null
                                : describe(target.handle(), task, attempt(target.handle(), task, request)));
    }

    /** The task's fields as they were for this attempt. */
    private static Json describe(JobHandle job, Task task, Attempt attempt) {
        Ending ending = attempt.ending();
        TaskState verdict = ending == null
                ? TaskState.RUNNING
                : ending.outcome().verdict(job.job().spec().policy().retries());
        return StatusJson.task(new Task(task.id(), task.point(), task.retryState(), attempt), job.silent())
                .put("attempts", task.attempts())
                .put("number", attempt.number())
                .put("state", new Timeline.Entry(job.job(), attempt, verdict).label())
                .put("reason", verdict.isFailure() ? FailureReason.of(job, attempt) : null);
    }

    /** The one that the request names, or else the latest. */
    private static Attempt attempt(JobHandle job, Task task, Request request) {
        long number = request.number("attempt", task.attempts(), 1, Integer.MAX_VALUE);
        return job.attempt(task, number)
                .orElseThrow(() -> new Refusal(
                        Refusal.NOT_FOUND,
                        "task " + task.id() + (number == 0 ? " has not run" : " has no attempt " + number)));
    }

    private static Json log(Inspector inspector, Request request) {
        Target target = oneTask(inspector, request);
        Task task = target.task();
        long offset = request.number("offset", 0, -Limits.INPUT_BYTES, 1L << 53);
        Attempt attempt = attempt(target.handle(), task, request);
        LogPiece piece = LogPiece.read(target.handle(), attempt, offset)
                .orElseThrow(
                        () -> new Refusal(Refusal.NOT_FOUND, "the log of task " + task.id() + " has been removed"));
        return new Json()
                .put("attempt", attempt.number())
                .put("offset", piece.offset())
                .put("next", piece.next())
                .put("size", piece.size())
                .put("ended", attempt.ending() != null && piece.next() >= piece.size())
                .put("text", piece.text());
    }
}

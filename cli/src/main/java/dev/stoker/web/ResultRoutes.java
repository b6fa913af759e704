package dev.stoker.web;

import dev.stoker.cli.view.ResultsView;
import dev.stoker.cli.view.StatusJson;
import dev.stoker.json.Json;
import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.Limits;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.UsageException;
import dev.stoker.os.Machine;
import dev.stoker.service.Inspector;
import dev.stoker.service.Metric;
import dev.stoker.service.Results;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;

/** A job's results, a page at a time. Sorting reads every task, so a large job's order is kept for a while. */
final class ResultRoutes {
    private static final int MOST_SORTED = 1_000_000;
    private static final int ORDERS_KEPT = 8;

    /** A table that stays open spends at most this part of the time on sorting. */
    private static final int REST_PER_WORK = 10;

    private static final long CHEAP_SORT = 100;

    private final Workspaces workspaces;
    private final Map<Question, Order> orders = new LinkedHashMap<>();

    private record Question(
            String job, long createdAt, Set<TaskState> states, String sort, boolean reverse, List<String> metrics) {}

    /** {@code job} and {@code counts} are as they were when it was made. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Order(int[] indices, Job job, Counts counts, long freshUntil) {
        boolean serves(Inspector.JobStatus status, long now) {
            if (!status.job().isFinished()) {
                return now < freshUntil;
            }
            // A shared job does not tell when it ended, so it may have been retried unseen.
            return status.job().finishedAt() == job.finishedAt()
                    && status.counts().equals(counts)
                    && (!job.isShared() || now < freshUntil);
        }
    }

    ResultRoutes(Workspaces workspaces) {
        this.workspaces = workspaces;
    }

    void addTo(Routes routes) {
        routes.add(
                "GET /api/jobs/*/results?state&metric&sort&reverse&offset&limit",
                request -> Reply.of(workspaces.read(inspector -> page(inspector, request))));
    }

    private Json page(Inspector inspector, Request request) {
        Inspector.JobStatus status = inspector.status(JobRoutes.job(inspector, request));
        Job job = status.job();
        Set<TaskState> states = request.states();
        int offset = (int) request.number("offset", 0, 0, Limits.TASKS);
        int limit = (int) request.number("limit", JobRoutes.USUAL_PAGE, 1, JobRoutes.LARGEST_PAGE);
        boolean reverse = request.flag("reverse");
        String sort = request.text("sort") == null && reverse ? "task" : request.text("sort");
        List<Metric> metrics = request.all("metric").stream().map(Metric::parse).toList();
        Results results = new Results(inspector, job, metrics, sort, reverse);
        List<Task> tasks = new ArrayList<>();
        int total = states.stream().mapToInt(status.counts()::of).sum();
        if (sort == null) {
            boolean all = total == job.tasks();
            AtomicInteger skipped = new AtomicInteger(all ? offset : 0);
            inspector.visit(
                    job,
                    states,
                    all ? offset : 0,
                    task -> skipped.getAndIncrement() < offset || (tasks.add(task) && tasks.size() < limit));
        } else {
            if (total > MOST_SORTED) {
                throw new UsageException(
                        "at most a million tasks are sorted here; choose a state, or use `stoker results --sort`");
            }
            int[] indices = order(
                    new Question(job.reference(), job.createdAt(), states, sort, reverse, request.all("metric")),
                    status,
                    results);
            total = indices.length;
            Arrays.stream(indices).skip(offset).limit(limit).forEach(index -> tasks.add(inspector.task(job, index)));
        }
        List<String> names = metrics.stream().map(Metric::name).toList();
        return new Json()
                .put("job", StatusJson.id(job))
                .put("params", job.spec().work().names())
                .put("total", total)
                .put(
                        "results",
                        tasks.stream()
                                .map(task -> ResultsView.json(results.row(task), names))
                                .toList());
    }

    private int[] order(Question question, Inspector.JobStatus status, Results results) {
        Order order;
        synchronized (orders) {
            order = orders.get(question);
        }
        long began = Machine.monotonicMillis();
        if (order != null && order.serves(status, began)) {
            return order.indices;
        }
        int[] indices = results.order(question.states);
        long cost = Machine.monotonicMillis() - began;
        synchronized (orders) {
            orders.remove(question);
            if (cost > CHEAP_SORT && indices.length > JobRoutes.USUAL_PAGE) {
                orders.put(question, new Order(indices, status.job(), status.counts(), began + cost * REST_PER_WORK));
            }
            if (orders.size() > ORDERS_KEPT) {
                orders.remove(orders.keySet().iterator().next());
            }
        }
        return indices;
    }
}

package dev.stoker.service.results;

import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.UsageException;
import dev.stoker.os.Moment;
import dev.stoker.service.job.JobHandle;
import dev.stoker.service.job.JobStatus;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Results a page at a time, for any thread. Sorting reads every task, so a large job's order is kept for a while. */
public final class ResultPages {
    private static final int MOST_SORTED = 1_000_000;
    private static final int ORDERS_KEPT = 8;
    /** A sorted order is reused for this many times as long as sorting took. */
    private static final int REST_PER_WORK = 10;

    private static final long CHEAP_SORT = 100;
    private static final int FEW_TASKS = 100;

    private final Map<Key, Order> orders = new LinkedHashMap<>();

    /** Which rows, in which order. {@code metrics} are as {@code --metric} takes them. */
    public record Question(Set<TaskState> states, @Nullable String sort, boolean reverse, List<String> metrics) {}

    /** {@code total} counts the rows of all pages, and {@code metrics} are their names. */
    public record Page(int total, List<String> metrics, List<Results.Row> rows, List<String> warnings) {}

    private record Key(String job, long createdAt, Question question) {}

    /** {@code job} and {@code counts} are as they were when it was made. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Order(int[] indices, Job job, Counts counts, Moment freshUntil) {
        boolean serves(JobStatus status) {
            if (!status.job().isFinished()) {
                return !freshUntil.hasCome();
            }
            // A shared job does not tell when it ended, so it may have been retried unseen.
            return status.job().finishedAt() == job.finishedAt()
                    && status.counts().equals(counts)
                    && (job.finishedAt() > 0 || !freshUntil.hasCome());
        }
    }

    public Page read(JobStatus status, Question question, int offset, int limit) {
        JobHandle job = status.handle();
        List<Metric> metrics = question.metrics.stream().map(Metric::parse).toList();
        Results results = new Results(job, metrics, question.sort, question.reverse);
        List<Task> tasks = new ArrayList<>();
        int total = question.states.stream().mapToInt(status.counts()::of).sum();
        if (results.isSorted()) {
            if (total > MOST_SORTED) {
                throw new UsageException(
                        "at most a million tasks are sorted here; choose a state, or use `stoker results --sort`");
            }
            int[] indices = order(question, status, results);
            total = indices.length;
            Arrays.stream(indices).skip(offset).limit(limit).forEach(index -> tasks.add(job.task(index)));
        } else {
            int first = total == status.job().tasks() ? offset : 0;
            AtomicInteger skipped = new AtomicInteger(first);
            job.visit(
                    question.states,
                    first,
                    task -> skipped.getAndIncrement() < offset || (tasks.add(task) && tasks.size() < limit));
        }
        List<Results.Row> rows = tasks.stream().map(results::row).toList();
        return new Page(total, metrics.stream().map(Metric::name).toList(), rows, results.warnings());
    }

    private int[] order(Question question, JobStatus status, Results results) {
        Key key = new Key(status.job().reference(), status.job().createdAt(), question);
        Order order;
        synchronized (orders) {
            order = orders.get(key);
        }
        Moment began = Moment.now();
        if (order != null && order.serves(status)) {
            return order.indices;
        }
        int[] indices = results.order(question.states);
        long cost = began.age();
        synchronized (orders) {
            orders.remove(key);
            if (cost > CHEAP_SORT && indices.length > FEW_TASKS) {
                orders.put(key, new Order(indices, status.job(), status.counts(), began.plus(cost * REST_PER_WORK)));
            }
            if (orders.size() > ORDERS_KEPT) {
                orders.remove(orders.keySet().iterator().next());
            }
        }
        return indices;
    }
}

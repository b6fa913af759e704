package dev.stoker.service.results;

import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.Task;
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
import java.util.function.Supplier;

/** Results a page at a time, for any thread. What takes a look at every task of a large job is kept for a while. */
public final class ResultPages {
    private static final int MOST_SORTED = 1_000_000;

    private final Cache<Set<String>> reportedNames = new Cache<>();
    private final Cache<int[]> orders = new Cache<>();

    /** {@code total} counts the rows of all pages. */
    public record Page(int total, List<Results.Row> rows) {}

    public Results open(JobStatus status, Query query) {
        if (!query.groupBy().isEmpty()) {
            refuseTooMany(status, query);
        }
        return new Results(List.of(status.handle()), query, reader -> reportedNames.get(status, "", reader));
    }

    /** {@code results} are from {@link #open}. */
    public Page read(JobStatus status, Results results, int offset, int limit) {
        JobHandle job = status.handle();
        Query query = results.query();
        List<Task> tasks = new ArrayList<>();
        int total;
        if (results.order() != null || !query.where().isEmpty()) {
            refuseTooMany(status, query);
            int[] indices = orders.get(status, query, results::indices);
            total = indices.length;
            Arrays.stream(indices).skip(offset).limit(limit).forEach(index -> tasks.add(job.task(index)));
        } else {
            total = count(status, query);
            int first = total == status.job().tasks() ? offset : 0;
            AtomicInteger skipped = new AtomicInteger(first);
            job.visit(
                    query.states(),
                    first,
                    task -> skipped.getAndIncrement() < offset || (tasks.add(task) && tasks.size() < limit));
        }
        return new Page(total, tasks.stream().map(results::row).toList());
    }

    private static int count(JobStatus status, Query query) {
        return query.states().stream().mapToInt(status.counts()::of).sum();
    }

    private static void refuseTooMany(JobStatus status, Query query) {
        if (count(status, query) > MOST_SORTED) {
            throw new UsageException(
                    "at most a million tasks are sorted, filtered or grouped here; choose a state, or use `stoker results`");
        }
    }

    private static final class Cache<T> {
        private static final int KEPT = 8;

        /** While a job goes on, an answer is reused for this many times as long as it took. */
        private static final int REST_PER_WORK = 10;

        private static final int FEW_TASKS = 100;
        private static final long CHEAP = 100;

        private final Map<Key, Entry<T>> entries = new LinkedHashMap<>();

        private record Key(String job, long createdAt, Object question) {}

        /** {@code job} and {@code counts} are as they were when it was made. */
        private record Entry<T>(T answer, Job job, Counts counts, Moment freshUntil) {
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

        T get(JobStatus status, Object question, Supplier<T> reader) {
            Key key = new Key(status.job().reference(), status.job().createdAt(), question);
            synchronized (entries) {
                Entry<T> entry = entries.get(key);
                if (entry != null && entry.serves(status)) {
                    return entry.answer;
                }
            }
            Moment began = Moment.now();
            T answer = reader.get();
            long cost = began.age();
            synchronized (entries) {
                entries.remove(key);
                if (status.job().tasks() > FEW_TASKS
                        && (cost > CHEAP || status.job().isFinished())) {
                    entries.put(
                            key, new Entry<>(answer, status.job(), status.counts(), began.plus(cost * REST_PER_WORK)));
                }
                if (entries.size() > KEPT) {
                    entries.remove(entries.keySet().iterator().next());
                }
            }
            return answer;
        }
    }
}

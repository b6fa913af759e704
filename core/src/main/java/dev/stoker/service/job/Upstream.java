package dev.stoker.service.job;

import dev.stoker.model.Job;
import dev.stoker.model.Task;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskState;
import dev.stoker.source.queue.JobStore;
import dev.stoker.source.queue.Queue;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Puts into words what a job's tasks wait for in other jobs. */
final class Upstream {
    private final Queue queue;
    private final Job job;

    Upstream(Queue queue, Job job) {
        this.queue = queue;
        this.job = job;
    }

    /** Why none of the job's queued tasks can start, if other jobs are the reason. */
    Optional<String> whyWaiting() {
        List<JobStore.Dependency> unmet = queue.jobs().unmet(job.id());
        if (!unmet.isEmpty()) {
            return Optional.of("it comes after "
                    + unmet.stream().map(JobStore.Dependency::describe).collect(Collectors.joining(", "))
                    + ", which has not ended");
        }
        Long leader = job.spec().work().leader();
        return leader == null || queue.tasks().free(job) > 0
                ? Optional.empty()
                : Optional.of("each task waits for its own in job " + leader);
    }

    /** Why the task is in its state, if another job is the reason. */
    Optional<String> why(Task task) {
        Optional<JobStore.Dependency> failed = queue.transitions().failedDependency(job.id());
        if (task.state() == TaskState.SKIPPED && failed.isPresent()) {
            return Optional.of(failed.get().describe() + ", which it came after, did not succeed");
        }
        Long leader = job.spec().work().leader();
        if (leader == null
                || task.latest() != null
                || task.state() == TaskState.HELD
                || task.state() == TaskState.CANCELLED) {
            return Optional.empty();
        }
        int index = task.id().index();
        String follows = "it follows task " + new TaskId(leader, index) + ", which ";
        TaskState state = queue.jobs()
                .find(leader)
                .map(found -> queue.tasks().get(found, index).state())
                .orElse(null);
        if (state == null) {
            return Optional.of(follows + "has been removed");
        }
        return switch (state) {
            case SUCCEEDED -> Optional.empty();
            case QUEUED, HELD, RUNNING -> Optional.of(follows + "is " + state.words());
            case FAILED, TIMED_OUT -> Optional.of(follows + "has " + state.words());
            case CANCELLED, SKIPPED, LOST, PRUNED -> Optional.of(follows + "was " + state.words());
        };
    }

    /** The nearest job with held tasks that this one waits for, however indirectly. */
    Optional<Long> heldJob() {
        Set<Long> seen = new HashSet<>();
        Deque<Long> parents = new ArrayDeque<>(queue.jobs().upstream(job.id()));
        for (Long parent = parents.poll(); parent != null; parent = parents.poll()) {
            if (queue.jobs().counts(parent).of(TaskState.HELD) > 0) {
                return Optional.of(parent);
            }
            queue.jobs().upstream(parent).stream().filter(seen::add).forEach(parents::add);
        }
        return Optional.empty();
    }
}

package dev.stoker.service.report;

import dev.stoker.model.Attempt;
import dev.stoker.model.Ending;
import dev.stoker.model.Job;
import dev.stoker.model.Outcome;
import dev.stoker.model.TaskState;
import dev.stoker.os.Moment;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.directory.SharedJob;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The attempts of the queue and of some shared directories, by time. What it has read of a directory is kept. */
public final class Timeline {
    /** Attempts of one turn start in the same millisecond. */
    private static final Comparator<Attempt> IN_ORDER_OF_START = Comparator.comparingLong(Attempt::startedAt)
            .thenComparingLong(attempt -> attempt.task().job())
            .thenComparingInt(attempt -> attempt.task().index());

    private final Workspace workspace;

    private final Map<String, Directory> directories = new HashMap<>();

    /** Unlike a task's state, the {@code verdict} on an attempt does not depend on what came after. */
    public record Entry(Job job, Attempt attempt, TaskState verdict) {
        /** An attempt that was preempted, or handed back by a machine that left, is "interrupted". */
        public String label() {
            return verdict == TaskState.QUEUED ? "interrupted" : verdict.label();
        }
    }

    /** {@code truncated} says that older attempts were left out, and {@code reading} that a directory has more to read. */
    public record Recent(List<Entry> entries, boolean truncated, boolean reading) {}

    /** The attempts of a directory's tasks that are done, which never change. */
    private record Directory(SharedJob source, long createdAt, BitSet done, List<Attempt> attempts) {}

    public Timeline(Workspace workspace) {
        this.workspace = workspace;
    }

    /** The attempts that ran last, at or after {@code since}, by their start. Directories get {@code patience} milliseconds. */
    public Recent recent(List<Job> sharedJobs, long since, int most, long patience) {

        List<Entry> entries = new ArrayList<>();
        workspace.queue().tasks().recentAttempts(since, most + 1).forEach(fromQueue(entries::add));
        Moment deadline = Moment.in(patience);
        boolean reading = false;
        for (Job job : sharedJobs) {
            reading |= !visitShared(job, since, deadline, entries::add);
        }
        entries.sort(Comparator.comparingLong(entry -> entry.attempt.ending() == null
                ? Long.MAX_VALUE
                : entry.attempt.ending().at()));
        return new Recent(
                entries.stream()
                        .skip(Math.max(0, entries.size() - most))
                        .sorted(Comparator.comparing(Entry::attempt, IN_ORDER_OF_START))
                        .toList(),
                entries.size() > most,
                reading);
    }

    /** Every attempt that ran at or after {@code since}, in no order. */
    void visit(List<Job> sharedJobs, long since, Consumer<Entry> visitor) {
        Consumer<Attempt> adder = fromQueue(visitor);
        workspace.queue().tasks().visitAttempts(since, attempt -> {
            adder.accept(attempt);
            return true;
        });
        sharedJobs.forEach(job -> visitShared(job, since, Moment.NEVER, visitor));
    }

    private Consumer<Attempt> fromQueue(Consumer<Entry> visitor) {
        Map<Long, Optional<Job>> jobs = new HashMap<>();
        return attempt -> jobs.computeIfAbsent(attempt.task().job(), workspace.jobs()::find)
                .flatMap(job -> entry(job, attempt))
                .ifPresent(visitor);
    }

    /** Says whether it has read all tasks. */
    private boolean visitShared(Job job, long since, Moment deadline, Consumer<Entry> visitor) {

        Directory known = directories.compute(
                job.directory(),
                (name, old) -> old != null && old.createdAt == job.createdAt()
                        ? old
                        : new Directory(SharedJob.open(name), job.createdAt(), new BitSet(), new ArrayList<>()));
        SharedJob source = known.source;
        source.refresh();
        List<Attempt> open = new ArrayList<>();
        int index = known.done.previousClearBit(job.tasks() - 1);
        for (; index >= 0; index = known.done.previousClearBit(index - 1)) {
            TaskState state = source.knownState(index);
            if (source.hasRun(index) && deadline.hasCome()) {
                break;
            }
            if (source.hasRun(index)) {
                (state.isDone() ? known.attempts : open).addAll(source.attempts(index));
                known.done.set(index, state.isDone());
            }
        }
        Stream.concat(known.attempts.stream(), open.stream())
                .filter(attempt -> attempt.ending() == null || attempt.ending().at() >= since)
                .flatMap(attempt -> entry(job, attempt).stream())
                .forEach(visitor);
        return index < 0;
    }

    private static Optional<Entry> entry(Job job, Attempt attempt) {
        Ending ending = attempt.ending();
        if (ending == null) {
            return Optional.of(new Entry(job, attempt, TaskState.RUNNING));
        }
        return ending.outcome() instanceof Outcome.NotStarted
                ? Optional.empty()
                : Optional.of(new Entry(
                        job,
                        attempt,
                        ending.outcome().verdict(job.spec().policy().retries())));
    }
}

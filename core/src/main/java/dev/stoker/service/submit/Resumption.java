package dev.stoker.service.submit;

import dev.stoker.model.Command;
import dev.stoker.model.Inputs;
import dev.stoker.model.Job;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.model.Work;
import dev.stoker.os.ByteLocks;
import dev.stoker.os.Poll;
import dev.stoker.os.Self;
import dev.stoker.service.daemon.QueueOperations;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.queue.Queue;
import dev.stoker.source.queue.Transitions;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import java.util.function.Predicate;

/**
 * Matches a job's tasks with those of earlier jobs in the same directory, by command, parameters and occurrence. It
 * holds the locks of the jobs whose {@code run} has died, so that nobody else adopts their tasks meanwhile.
 */
final class Resumption implements AutoCloseable {
    private static final int LOCK_TRIES = 50;

    private final Queue queue;
    private final ByteLocks locks;
    private final Map<Long, TaskId> done = new HashMap<>();
    private final Map<Long, TaskId> busyElsewhere = new HashMap<>();
    private final Map<Long, Set<Long>> leftByOrphan = new HashMap<>();
    private final Set<Long> lenders = new HashSet<>();
    private final Set<Long> known = new HashSet<>();
    private final Keys keys = new Keys(known::contains);

    /** The writes for the latest tasks, kept because a transaction that fails is made again. */
    private final List<Consumer<Transitions>> steps = new ArrayList<>();

    private int tasksAtLastCall;
    private int matched;

    /** Names each task of one job so that the same task in another job gets the same name. */
    private static final class Keys {
        private final MessageDigest digest = Text.sha256();
        private final Map<Long, Integer> occurrences = new HashMap<>();
        private final LongPredicate counted;

        /** Counting the occurrences of only some tasks keeps a job of millions small. */
        Keys(LongPredicate counted) {
            this.counted = counted;
        }

        long next(Work.Point point) {
            StringBuilder identity = new StringBuilder(point.template().shellLine());
            new TreeMap<>(point.params())
                    .forEach((name, value) ->
                            identity.append('\0').append(name).append('\0').append(value));
            long key = ByteBuffer.wrap(digest.digest(Text.encode(identity.toString())))
                    .getLong();
            return counted.test(key) ? key + occurrences.merge(key, 1, Integer::sum) : key;
        }
    }

    /** {@code own} is the job that is being taken up again, or 0. */
    Resumption(Workspace workspace, Work work, long own) {
        queue = workspace.queue();
        locks = workspace.home().openLocks();
        for (Job job : queue.jobs().submittedIn(Self.directory())) {
            Command theirs = job.spec().work().template();
            Command ours = work.template();
            if (job.id() != own
                    && Set.copyOf(job.spec().work().names()).equals(Set.copyOf(work.names()))
                    && (theirs == null || ours == null || theirs.shellLine().equals(ours.shellLine()))) {
                survey(job);
            }
        }
    }

    /** Says of each of a job's points, given in order, whether resuming would leave it out. */
    static Predicate<Work.Point> preview(Workspace workspace, Work work) {
        QueueOperations.of(workspace).settle();
        try (Resumption resumption = new Resumption(workspace, work, 0)) {
            return point -> resumption.done.containsKey(resumption.keys.next(point));
        }
    }

    /** Takes the job's lock, and waits briefly in case another command holds it only to store results. */
    static boolean takeOver(Job job, ByteLocks locks) {
        for (int tries = 0; !locks.tryLock(job.id()); tries++) {
            if (tries == LOCK_TRIES) {
                return false;
            }
            Poll.pause(10);
        }
        return true;
    }

    static UsageException stillGoing(long job) {
        return new UsageException("job " + job + " is still working on these tasks; `stoker wait " + job
                + "` follows it, and `stoker cancel " + job + "` ends it");
    }

    /** Gives the job's new tasks the results of the same tasks in earlier jobs. Call it inside a transaction. */
    void inherit(Queue writer, Job job) {
        if (job.tasks() > tasksAtLastCall) {
            steps.clear();
        }
        tasksAtLastCall = job.tasks();
        Inputs inputs = writer.jobs().inputs(job.id());
        for (; matched < job.tasks() && mayMatch(); matched++) {
            match(job.task(matched), keys.next(job.spec().work().point(matched, inputs)));
        }
        steps.forEach(step -> step.accept(writer.transitions()));
    }

    /** The jobs that results were taken from. */
    Set<Long> lenders() {
        return lenders;
    }

    @Override
    public void close() {
        locks.close();
    }

    private void match(TaskId heir, long key) {
        TaskId earlier = done.remove(key);
        TaskId busy = busyElsewhere.get(key);
        if (earlier == null && busy != null) {
            throw stillGoing(busy.job());
        }
        if (earlier != null) {
            steps.add(transitions -> {
                if (transitions.inherit(heir, earlier)) {
                    lenders.add(earlier.job());
                }
            });
        }
        leftByOrphan.forEach((orphan, left) -> {
            if (left.remove(key) && left.isEmpty()) {
                steps.add(transitions -> {
                    transitions.passDependents(orphan, heir.job());
                    transitions.cancel(Transitions.Scope.of(orphan));
                    transitions.conclude(orphan, System.currentTimeMillis());
                });
            }
        });
    }

    private boolean mayMatch() {
        return !done.isEmpty() || !busyElsewhere.isEmpty() || !leftByOrphan.isEmpty();
    }

    private void survey(Job job) {
        boolean orphan = !job.isFinished() && job.foreground() && takeOver(job, locks);
        AtomicInteger doneAhead =
                new AtomicInteger(queue.jobs().counts(job.id()).done());
        if (job.isFinished() && doneAhead.get() == 0) {
            return;
        }
        Keys theirs = new Keys(key -> {
            known.add(key);
            return true;
        });
        queue.tasks().visit(job, EnumSet.allOf(TaskState.class), task -> {
            long key = theirs.next(task.point());
            if (task.state().isDone() || (orphan && task.state() == TaskState.RUNNING)) {
                done.putIfAbsent(key, task.id());
            } else if (!orphan && !task.state().isSettled()) {
                busyElsewhere.putIfAbsent(key, task.id());
            }
            if (orphan && !task.state().isSettled()) {
                leftByOrphan.computeIfAbsent(job.id(), id -> new HashSet<>()).add(key);
            }
            return !job.isFinished() || !task.state().isDone() || doneAhead.decrementAndGet() > 0;
        });
    }
}

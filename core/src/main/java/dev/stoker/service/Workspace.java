package dev.stoker.service;

import dev.stoker.agent.Agent;
import dev.stoker.agent.AgentListener;
import dev.stoker.agent.Allocator;
import dev.stoker.agent.Recovery;
import dev.stoker.board.Board;
import dev.stoker.device.Sampler;
import dev.stoker.model.Job;
import dev.stoker.model.Policy;
import dev.stoker.model.StorageException;
import dev.stoker.os.ByteLocks;
import dev.stoker.os.FileBell;
import dev.stoker.source.queue.JobStore;
import dev.stoker.source.queue.Queue;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What every service works with: the home, its queue, the board and the GPUs, each opened when first needed. */
public final class Workspace implements AutoCloseable {
    private final Home home;
    private final Map<String, String> environment;
    private final Consumer<String> notes;
    private final Sampler sampler = new Sampler();
    private @Nullable Queue queue;
    private @Nullable ByteLocks locks;
    private boolean warnedOfStorage;

    /** {@code notes} receives what the user should know along the way. */
    public Workspace(Home home, Map<String, String> environment, Consumer<String> notes) {
        this.home = home;
        this.environment = environment;
        this.notes = notes;
    }

    public Home home() {
        return home;
    }

    public Map<String, String> environment() {
        return environment;
    }

    /** The same home, for another thread. */
    public Workspace sibling() {
        return new Workspace(home, environment, notes);
    }

    void note(String message) {
        notes.accept(message);
    }

    Queue queue() {
        if (queue == null) {
            queue = new Queue(home.prepare().queue());
            Ballast.keep(home);
        }
        return queue;
    }

    JobStore jobs() {
        return queue().jobs();
    }

    ByteLocks locks() {
        if (locks == null) {
            locks = home.prepare().openLocks();
        }
        return locks;
    }

    Sampler sampler() {
        return sampler;
    }

    Board board() {
        Board board = Board.of(environment);
        board.check();
        return board;
    }

    Allocator allocator() {
        return new Allocator(board(), sampler, home.prepare().lastGrant());
    }

    Allocator allocator(Job job) {
        Allocator allocator = allocator();
        if (job.spec().policy().has(Policy.Trait.TAKES_DEVICES)) {
            allocator.ignoreColleagues();
        }
        return allocator;
    }

    Agent agent(Predicate<Job> serves, Allocator allocator, AgentListener listener) {
        return new Agent(
                queue().source(serves, locks()),
                allocator,
                home.journals(),
                home.queue().bell(),
                listener);
    }

    /** Whether some other process's agent has the job. */
    boolean isServed(long job) {
        return locks().isHeldElsewhere(job);
    }

    /** Brings the queue up to date with tasks that ended while they had no agent. A full disk only delays that. */
    void settle() {
        // The lock is taken only when there is a result to store, since whoever holds it looks like the job's agent.
        Set<Long> unserved = queue().tasks().running().stream()
                .filter(attempt -> !isServed(attempt.task().job()) && Recovery.hasEnded(attempt))
                .map(attempt -> attempt.task().job())
                .collect(Collectors.toSet());
        if (!unserved.isEmpty()) {
            try (ByteLocks borrowed = home.openLocks()) {
                Recovery.settle(queue().source(job -> unserved.contains(job.id()), borrowed), home.journals());
            } catch (StorageException e) {
                if (!warnedOfStorage) {
                    note("the results of ended tasks cannot be stored yet: " + e.getMessage());
                }
                warnedOfStorage = true;
            }
            FileBell.ring(home.queue().bell());
            Notifier.runDue(this);
        }
    }

    @Override
    public void close() {
        sampler.close();
        if (locks != null) {
            locks.close();
        }
        if (queue != null) {
            queue.close();
        }
    }
}

package dev.stoker.service;

import dev.stoker.agent.Agent;
import dev.stoker.agent.AgentListener;
import dev.stoker.agent.Allocator;
import dev.stoker.board.Board;
import dev.stoker.device.Sampler;
import dev.stoker.model.Job;
import dev.stoker.model.Policy;
import dev.stoker.model.UsageException;
import dev.stoker.os.ByteLocks;
import dev.stoker.source.Source;
import dev.stoker.source.postgres.Address;
import dev.stoker.source.queue.EmbeddedSource;
import dev.stoker.source.queue.JobStore;
import dev.stoker.source.queue.Lab;
import dev.stoker.source.queue.LabSource;
import dev.stoker.source.queue.Queue;
import dev.stoker.source.queue.Sqlite;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What every service works with: the home, its queue, the board and the GPUs, each opened when first needed. */
public final class Workspace implements AutoCloseable {
    private final Home home;
    private final Map<String, String> environment;
    private final Consumer<String> notes;
    private final Sampler sampler;
    private final boolean ownsSampler;
    private final @Nullable Address address;
    private final Set<String> noted = new HashSet<>();
    private @Nullable Lab lab;
    private @Nullable Queue local;
    private @Nullable LabSource labSource;
    private @Nullable ByteLocks locks;
    private @Nullable Historian historian;

    /** {@code notes} receives what the user should know along the way. The environment may name a lab's queue. */
    public Workspace(Home home, Map<String, String> environment, Consumer<String> notes) {
        this(home, environment, notes, null);
    }

    /** A sampler that is given stays open. */
    Workspace(Home home, Map<String, String> environment, Consumer<String> notes, @Nullable Sampler sampler) {
        this(
                home,
                environment,
                notes,
                sampler,
                environment.getOrDefault(Address.VARIABLE, "").isBlank()
                        ? null
                        : new Address(environment.getOrDefault(Address.VARIABLE, ""), environment));
    }

    private Workspace(
            Home home,
            Map<String, String> environment,
            Consumer<String> notes,
            @Nullable Sampler sampler,
            @Nullable Address address) {
        this.sampler = sampler == null ? new Sampler() : sampler;
        ownsSampler = sampler == null;
        this.home = address == null ? new Home(home.directory()) : home.forLab(address);
        this.environment = address == null ? environment : address.scrub(environment);
        this.notes = notes;
        this.address = address;
    }

    /** Whether the queue is a lab's, on PostgreSQL. */
    public boolean isLab() {
        return address != null;
    }

    /** The same home with its embedded queue. The caller closes it. */
    public Workspace embedded() {
        return new Workspace(home, environment, notes, null, null);
    }

    Address address() {
        if (address == null) {
            throw new UsageException(
                    "this needs a queue on PostgreSQL; give --queue postgresql://host/database, or set STOKER_QUEUE");
        }
        return address;
    }

    /** For another process of Stoker's, through a pipe. */
    Map<String, String> environmentWithCredentials() {
        return address == null ? environment : address.credentials();
    }

    public Home home() {
        return home;
    }

    /** Without the queue's credentials. */
    public Map<String, String> environment() {
        return environment;
    }

    /** The same home, for another thread. */
    public Workspace sibling() {
        return sibling(notes);
    }

    public Workspace sibling(Consumer<String> otherNotes) {
        return new Workspace(home, environment, otherNotes, null, address);
    }

    void note(String message) {
        notes.accept(message);
    }

    /** Like {@link #note}, but only the first time for each subject. */
    void noteOnce(String subject, String detail) {
        if (noted.add(subject)) {
            note(subject + ": " + detail);
        }
    }

    Queue queue() {
        return address == null ? localQueue() : lab().queue();
    }

    /** The SQLite file. With a lab's queue it holds only the agent's settings, which are needed during outages too. */
    Queue localQueue() {
        if (local == null) {
            Queue.Layout layout = home.prepare().queue();
            local = new Queue(layout, Sqlite.open(layout.file()));
            Ballast.keep(home);
        }
        return local;
    }

    Lab lab() {
        if (lab == null) {
            Address server = address();
            lab = new Lab(home.prepare().queue(), server);
        }
        return lab;
    }

    QueueKind kind() {
        return QueueKind.of(this);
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

    /** From now on, whatever readings this workspace takes go into the GPUs' history. */
    void keepHistory() {
        if (historian == null) {
            historian = Historian.ofMachine(home.prepare(), sampler, Board.of(environment));
        }
    }

    Allocator allocator() {
        keepHistory();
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
        return agent(source(serves), allocator, listener);
    }

    /** The embedded queue as seen by an agent for these jobs. */
    Source source(Predicate<Job> serves) {
        return new EmbeddedSource(queue(), serves, locks());
    }

    /** A new agent's view of the lab's queue, which lasts until {@link #dismiss}. */
    LabSource join(LabSource.Duty duty) {
        dismiss();
        LabSource source = lab().join(duty, home.openLocks());
        labSource = source;
        if (duty.isServing()) {
            lab().listen();
        }
        return source;
    }

    Agent agent(Source source, Allocator allocator, AgentListener listener) {
        return new Agent(source, allocator, home.journals(), home.queue().bell(), listener);
    }

    /** Runs an agent that starts nothing, until {@code done}. False if its results cannot be stored. */
    boolean attend(Source source, BooleanSupplier done) {
        try (Allocator allocator = allocator();
                Agent agent = agent(source, allocator, this::note)) {
            agent.setStarting(false);
            agent.runUntil(() -> {}, () -> agent.isStuck() || done.getAsBoolean());
            return !agent.isStuck();
        }
    }

    void dismiss() {
        if (labSource != null) {
            labSource.close();
            labSource = null;
        }
    }

    /** Whether some other process's agent has the job. */
    boolean isServed(long job) {
        return locks().isHeldElsewhere(job);
    }

    @Override
    public void close() {
        dismiss();
        if (historian != null) {
            historian.close();
        }
        if (ownsSampler) {
            sampler.close();
        }
        if (locks != null) {
            locks.close();
        }
        if (lab != null) {
            lab.queue().close();
        }
        if (local != null) {
            local.close();
        }
    }
}

package dev.stoker.service.home;

import dev.stoker.agent.Allocator;
import dev.stoker.board.Board;
import dev.stoker.device.Sampler;
import dev.stoker.model.Job;
import dev.stoker.model.Policy;
import dev.stoker.model.UsageException;
import dev.stoker.os.ByteLocks;
import dev.stoker.os.Handover;
import dev.stoker.source.Source;
import dev.stoker.source.lab.Lab;
import dev.stoker.source.lab.LabSource;
import dev.stoker.source.postgres.Address;
import dev.stoker.source.queue.JobStore;
import dev.stoker.source.queue.Queue;
import dev.stoker.source.sqlite.EmbeddedSource;
import dev.stoker.source.sqlite.Sqlite;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What every service works with: the home, its queue, the board and the GPUs, each opened when first needed. */
public final class Workspace implements AutoCloseable {
    private static volatile @Nullable Sampler common;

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
    private @Nullable HistoryRecorder historian;

    /** {@code notes} receives what the user should know along the way. The environment may name a lab's queue. */
    public Workspace(Home home, Map<String, String> environment, Consumer<String> notes) {
        this(home, environment, notes, null);
    }

    /** A sampler that is given stays open. */
    public Workspace(Home home, Map<String, String> environment, Consumer<String> notes, @Nullable Sampler sampler) {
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
        Sampler given = sampler == null ? common : sampler;
        this.sampler = given == null ? new Sampler() : given;
        ownsSampler = given == null;
        this.home = address == null ? new Home(home.directory()) : home.forLab(address);
        this.environment = address == null ? environment : address.scrub(environment);
        this.notes = notes;
        this.address = address;
    }

    /** For a process that runs many commands, each of which would otherwise start a process to read the driver. */
    public static void shareOneSampler() {
        common = new Sampler();
    }

    /** Whether the queue is a lab's, on PostgreSQL. */
    public boolean isLab() {
        return address != null;
    }

    /** The same home with its embedded queue. The caller closes it. */
    public Workspace embedded() {
        return new Workspace(home, environment, notes, null, null);
    }

    public Address address() {
        if (address == null) {
            throw new UsageException(
                    "this needs a queue on PostgreSQL; give --queue postgresql://host/database, or set STOKER_QUEUE");
        }
        return address;
    }

    /** For another process of Stoker's, through a pipe. */
    public Map<String, String> environmentWithCredentials() {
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

    /** For a command that was handed to this agent, on another thread. It must mean this home's embedded queue. */
    public Workspace forHandover(Map<String, String> variables, Consumer<String> otherNotes) {
        Workspace asked = new Workspace(Home.of(variables), variables, otherNotes, sampler);
        Handover.declineIf(() -> asked.isLab() || !asked.home.queueIdentity().equals(home.queueIdentity()));
        return asked;
    }

    public void note(String message) {
        notes.accept(message);
    }

    /** Like {@link #note}, but only the first time for each subject. */
    public void noteOnce(String subject, String detail) {
        if (noted.add(subject)) {
            note(subject + ": " + detail);
        }
    }

    public Queue queue() {
        return address == null ? localQueue() : lab().queue();
    }

    /** The SQLite file. With a lab's queue it holds only the agent's settings, which are needed during outages too. */
    public Queue localQueue() {
        if (local == null) {
            Queue.Layout layout = home.prepare().queue();
            local = new Queue(layout, Sqlite.open(layout.file(), notes));
            ReservedSpace.keep(home);
        }
        return local;
    }

    public Lab lab() {
        if (lab == null) {
            Address server = address();
            lab = new Lab(home.prepare().queue(), server);
            lab.queue().database().reportWaitsTo(notes);
        }
        return lab;
    }

    public JobStore jobs() {
        return queue().jobs();
    }

    public ByteLocks locks() {
        if (locks == null) {
            locks = home.prepare().openLocks();
        }
        return locks;
    }

    public Sampler sampler() {
        return sampler;
    }

    public Board board() {
        Board board = Board.of(environment);
        board.check();
        return board;
    }

    /** From now on, whatever readings this workspace takes go into the GPUs' history. */
    public void keepHistory() {
        if (historian == null) {
            historian = HistoryRecorder.ofMachine(home.prepare(), sampler, Board.of(environment));
        }
    }

    public Allocator allocator() {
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

    /** The embedded queue as seen by an agent for these jobs. */
    public Source source(Predicate<Job> serves) {
        return new EmbeddedSource(queue(), serves, locks());
    }

    /** A new agent's view of the lab's queue, which lasts until {@link #dismiss}. */
    public LabSource join(LabSource.Duty duty) {
        dismiss();
        LabSource source = lab().join(duty, home.openLocks());
        labSource = source;
        if (duty.isServing()) {
            lab().listen();
        }
        return source;
    }

    void dismiss() {
        if (labSource != null) {
            labSource.close();
            labSource = null;
        }
    }

    /** Whether some other process's agent has the job. */
    public boolean isServed(long job) {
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

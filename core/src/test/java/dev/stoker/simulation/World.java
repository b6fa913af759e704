package dev.stoker.simulation;

import dev.stoker.model.StorageException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The clock, the dice and the scheduler of one seed. A step is one event, or one thread's run up to its next wait. */
final class World {
    private static final ThreadLocal<World> CURRENT = new InheritableThreadLocal<>();

    /** Long ago, so that a file's real time cannot pass for a simulated one. */
    static final long EPOCH = 1_000_000_000_000L;

    /** Above any real pid. */
    private static final int FIRST_PID = 5_000_000;

    private static final long NANOS_PER_MILLI = 1_000_000;

    final Random random;
    final Path root;
    final Plant plant;
    final List<String> trace = new ArrayList<>();
    final Map<String, Integer> tally;
    final Guarantees guarantees = new Guarantees(this);
    final List<Host> hosts = new ArrayList<>();
    final List<Actor> actors = new ArrayList<>();
    final List<Strand> strands = new ArrayList<>();

    /** By the thread that the product believes it has made. */
    final Map<Thread, Strand> threads = new HashMap<>();

    /** One in so many of the places where a process can be hit is one where it is; 0 once faults have stopped. */
    int faultOdds;

    private final Thread scheduler = Thread.currentThread();
    private final PriorityQueue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::at).thenComparingInt(Event::number));
    private @Nullable Strand running;
    private long nanos = NANOS_PER_MILLI;
    private int numbers;

    private record Event(long at, int number, Runnable action) {}

    /** A modelled program, which takes one small step at a time. */
    interface Actor {
        SimProcess process();

        boolean isReady();

        void act();
    }

    World(long seed, Path root, Plant plant, Map<String, Integer> tally) {
        // Neighbouring seeds of a Random begin alike.
        random = new Random(new SplittableRandom(seed).nextLong());
        this.root = root;
        this.plant = plant;
        this.tally = tally;
        CURRENT.set(this);
    }

    /** Where the stand-ins find it. */
    static World current() {
        return CURRENT.get();
    }

    long now() {
        return nanos / NANOS_PER_MILLI;
    }

    long nanoTime() {
        return ++nanos;
    }

    int nextPid() {
        return FIRST_PID + ++numbers;
    }

    boolean oneIn(int odds) {
        return odds > 0 && random.nextInt(odds) == 0;
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** Adds to the history that a failure prints, and counts the kind of happening over all seeds. */
    void note(String kind, Object subject) {
        trace.add(now() + " ms: " + kind + ": " + subject);
        tally.merge(kind, 1, Integer::sum);
    }

    void after(long millis, Runnable action) {
        events.add(new Event(now() + millis, ++numbers, action));
    }

    /** Null while the scheduler, a modelled program or a check runs. */
    @Nullable
    Strand strand() {
        return running;
    }

    /** The process whose code is running. One that has been killed gets no further. */
    SimProcess self() {
        Objects.requireNonNull(running).requireLife();
        return running.process;
    }

    Strand newStrand(SimProcess process, Runnable body) {
        return new Strand(process, scheduler, body);
    }

    void await(long millis, BooleanSupplier orElse) {
        Objects.requireNonNull(running).await(now() + millis, orElse);
    }

    /** A place where the running process can be killed, frozen, or overtaken by others. */
    void exposed(String place) {
        if (running == null || running.process.spared) {
            return;
        }
        SimProcess self = self();
        if (oneIn(faultOdds)) {
            if (random.nextBoolean()) {
                self.crash(place);
            } else {
                self.freeze(place);
            }
        } else if (!oneIn(10)) {
            return;
        }
        // It may hold a monitor, so none of its other threads can go first.
        self.interrupted = running;
        await(random.nextInt(3), () -> false);
        self.interrupted = null;
    }

    /** A place where storage can fail, or its reply be lost. */
    void mayFail(String fault, String place) {
        if (running != null && oneIn(faultOdds)) {
            self().disturbed = true;
            note(fault, self() + " at " + place);
            throw new StorageException(fault);
        }
    }

    /** Says whether the condition came about within that time. */
    boolean runUntil(BooleanSupplier condition, long millis) {
        long deadline = now() + millis;
        while (!condition.getAsBoolean()) {
            if (now() >= deadline) {
                return false;
            }
            step(deadline);
            unwindTheDead();
            guarantees.check();
        }
        return true;
    }

    void close() {
        hosts.forEach(Host::powerOff);
        unwindTheDead();
    }

    private void step(long deadline) {

        List<Runnable> choices = new ArrayList<>();
        long next = events.isEmpty() ? deadline : Math.min(deadline, events.peek().at);
        if (!events.isEmpty() && events.peek().at <= now()) {
            choices.add(() -> events.remove().action.run());
        }
        actors.removeIf(actor -> !actor.process().isAlive());
        actors.stream().filter(Actor::isReady).forEach(actor -> choices.add(actor::act));
        for (Strand strand : strands) {
            if (strand.process.lets(strand)) {
                next = Math.min(next, strand.wakeAt());
                if (strand.isReady(now())) {
                    choices.add(() -> resume(strand));
                }
            }
        }
        if (choices.isEmpty()) {
            nanos = next * NANOS_PER_MILLI;
        } else {
            nanos += NANOS_PER_MILLI / 10;
            pick(choices).run();
        }
    }

    private void unwindTheDead() {
        for (Strand strand : List.copyOf(strands)) {
            if (!strand.process.isAlive()) {
                resume(strand);
                strand.process.release();
            }
        }
    }

    private void resume(Strand strand) {
        running = strand;
        boolean ended = true;
        try {
            ended = strand.resume();
        } finally {
            running = null;
            if (ended) {
                strands.remove(strand);
            }
            if (!strand.process.isAlive()) {
                strand.process.release();
            }
        }
    }
}

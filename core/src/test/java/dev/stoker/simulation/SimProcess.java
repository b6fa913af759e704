package dev.stoker.simulation;

import dev.stoker.model.StorageException;
import dev.stoker.os.CFunction;
import dev.stoker.os.Errno;
import dev.stoker.os.Fd;
import dev.stoker.os.Processes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An entry in a simulated machine's process table. Its descriptors are real, and close when it dies. */
final class SimProcess {
    private static final int DUPLICATE = 1030;

    final World world;
    final Host host;
    final String name;
    final int pid;
    final List<Fd> descriptors = new ArrayList<>();

    /** What it passes to the child that it is about to start. */
    final Map<Integer, Fd> passing = new HashMap<>();

    /** Makes that child. */
    @Nullable
    Supplier<SimProcess> child;

    long mark;

    /** The mark in the name of the hold that it has inherited. */
    long holdMark;

    boolean stopped;

    int session;
    int group;
    IntConsumer onSignal = signal -> die();
    Runnable onDeath = () -> {};
    Runnable onStopOrContinue = () -> {};

    /** Whether it cannot go on because of a lock that the simulation keeps. */
    BooleanSupplier isLockedOut = () -> false;

    @Nullable
    Strand interrupted;

    /** Whether any fault has hit it. */
    boolean disturbed;

    /** Whether none may. */
    boolean spared;

    private final List<Runnable> cleanUps = new ArrayList<>();
    private boolean alive = true;
    private long frozenUntil;

    SimProcess(Host host, String name) {
        world = host.world;
        this.host = host;
        this.name = name;
        pid = world.nextPid();
        session = pid;
        group = pid;
        host.processes.put(pid, this);
    }

    /** Runs code of the product. A failure of storage ends it, as it would end the command. */
    SimProcess running(Runnable main) {
        world.strands.add(world.newStrand(this, () -> {
            try {
                main.run();
            } catch (StorageException e) {
                world.note("command gave up", this);
            }
            die();
        }));
        return this;
    }

    /** For what the kernel would undo at its death, and the simulation must. */
    void atExit(Runnable cleanUp) {
        cleanUps.add(cleanUp);
    }

    Fd own(Fd fd) {
        descriptors.removeIf(old -> old.number() < 0);
        descriptors.add(fd);
        return fd;
    }

    Fd inherit(Fd fd) {
        return own(new Fd(Errno.check(CFunction.libc("fcntl").system(fd.number(), DUPLICATE, 3), "dup")));
    }

    boolean isAlive() {
        return alive;
    }

    boolean isFrozen() {
        return world.now() < frozenUntil;
    }

    boolean lets(Strand strand) {
        return !isFrozen() && (interrupted == null || interrupted == strand) && !isLockedOut.getAsBoolean();
    }

    void signal(int signal) {
        if (signal == Processes.STOP || signal == Processes.CONT) {
            stopped = signal == Processes.STOP;
            if (alive) {
                onStopOrContinue.run();
            }
        } else if (alive) {
            onSignal.accept(signal);
        }
    }

    void crash(String place) {
        world.note(name + " killed", this + " at " + place);
        disturbed = true;
        die();
    }

    void freeze(String place) {
        long length = world.random.nextLong(50, 6000);
        world.note(name + " frozen", this + " at " + place + " for " + length + " ms");
        disturbed = true;
        frozenUntil = world.now() + length;
        // Brings the clock there.
        world.after(length, () -> {});
        long until = frozenUntil;
        world.after(Colleagues.LONGEST_STALL, () -> {
            if (alive && name.equals("agent") && isFrozen() && frozenUntil == until) {
                Colleagues.lookPast(this, place);
            }
        });
    }

    void die() {
        if (alive) {
            alive = false;
            host.processes.remove(pid);
            descriptors.forEach(Fd::close);
            onDeath.run();
        }
    }

    void release() {
        if (world.strands.stream().noneMatch(strand -> strand.process == this)) {
            cleanUps.forEach(Runnable::run);
            cleanUps.clear();
        }
    }

    @Override
    public String toString() {
        return name + " " + pid + " on " + host.name;
    }
}

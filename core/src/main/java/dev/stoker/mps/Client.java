package dev.stoker.mps;

import dev.stoker.model.Attempt;
import dev.stoker.model.Inventory;
import dev.stoker.model.Reading;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.os.Machine;
import dev.stoker.os.Moment;
import dev.stoker.os.Processes;
import dev.stoker.process.TaskProcesses;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One attempt's use of its GPU's daemon, from the wait for the daemon to the attempt's end. A step that takes time is
 * asked for again until it is done, and each has a deadline.
 */
public final class Client {
    /** Longer than the supervisor waits, so that its reason is the one told. */
    private static final long START_PATIENCE = 30 * Units.SECOND;

    private static final long END_PATIENCE = 10 * Units.SECOND;
    private static final long OLDEST_REPORT = 10 * Units.SECOND;

    /** A file's time can lag behind the clock by a tick of the kernel. */
    private static final long FILE_TIME_LAG = 20;

    private static final int MOST_LAUNCHES = 3;

    /** The readings and the list of clients are taken at different times, so one difference means nothing. */
    private static final int ROUNDS_UNLISTED = 3;

    private final Gpu gpu;
    private final Daemon daemon;
    private final Attempt attempt;
    private final long cap;
    private Stage stage;
    private @Nullable Termination termination;
    private int launches;
    private int roundsUnlisted;
    private long lastRound;
    private long admittedAt;

    /** How to start the daemon. {@code exclusive} is whether the GPU admits only one process. */
    record Launch(Path control, Map<String, String> environment, boolean exclusive) {}

    private sealed interface Stage {}

    private record Waiting(Launch launch, Moment until) implements Stage {}

    /** An adopted attempt has no {@code launch}. */
    private record Admitted(@Nullable Launch launch) implements Stage {}

    private record Leaving(Moment until) implements Stage {}

    private record Without() implements Stage {}

    private record Termination(int signal, Future<Integer> result, Moment until) {}

    private Client(Gpu gpu, Attempt attempt, long cap, Stage stage) {
        this.gpu = gpu;
        this.daemon = gpu.daemon();
        this.attempt = attempt;
        this.cap = cap;
        this.stage = stage;
        admittedAt = attempt.startedAt();
    }

    static Client waiting(Gpu gpu, Attempt attempt, long cap, Launch launch) {
        return new Client(gpu, attempt, cap, new Waiting(launch, Moment.in(START_PATIENCE)));
    }

    static Client adopted(Gpu gpu, Attempt attempt, long cap) {
        return new Client(gpu, attempt, cap, new Admitted(null));
    }

    /** The variables to start the task with, which are none if MPS has failed; nothing while the task must wait. */
    public Optional<Map<String, String>> admission(Moment now) {
        if (stage instanceof Waiting waiting) {
            try {
                approach(waiting, now);
            } catch (StorageException e) {
                gpu.fail(String.valueOf(e.getMessage()));
            }
            if (stage instanceof Waiting && gpu.isResting()) {
                daemon.removeTicket(attempt);
                stage = new Without();
            }
        }
        if (!(stage instanceof Admitted)) {
            return stage instanceof Waiting ? Optional.empty() : Optional.of(Map.of());
        }
        Map<String, String> variables = daemon.variables();
        if (cap > 0) {
            variables.put(Mps.MEMORY_LIMIT, "0=" + Math.ceilDiv(cap, Units.MIB) + "M");
        }
        return Optional.of(variables);
    }

    /**
     * Whether the family can be signalled without harm to the GPU's other tasks. Until then, the GPU work of the
     * processes that the signal would end is being ended. One that handles TERM keeps its GPU, to save its state.
     */
    public boolean isReadyFor(int signal, TaskProcesses family, Moment now) {
        if (!(stage instanceof Admitted)) {
            return true;
        }
        if (termination == null || termination.signal != signal) {
            List<Integer> doomed = family.members().stream()
                    .map(Processes.Stat::pid)
                    .filter(pid -> signal == Processes.KILL || !survives(pid, signal))
                    .toList();
            if (doomed.isEmpty()) {
                return true;
            }
            try {
                termination = new Termination(signal, daemon.endClients(doomed), now.plus(END_PATIENCE));
            } catch (StorageException e) {
                tellOfRoughEnd();
                return true;
            }
        }
        boolean done = termination.result.isDone();
        if (done ? termination.result.resultNow() > 0 : now.hasReached(termination.until)) {
            tellOfRoughEnd();
            return true;
        }
        return done;
    }

    /**
     * Call it once the task's processes are gone, until it is true. A GPU that admits only one process is not free
     * before an idle daemon has left it.
     */
    public boolean leave(Moment now) {
        if (stage instanceof Waiting || stage instanceof Admitted) {
            if (stage instanceof Admitted && daemon.report() instanceof Report.Failed failed) {
                gpu.fail(failed.reason());
            }
            daemon.removeTicket(attempt);
            stage = stage instanceof Admitted ? new Leaving(now.plus(END_PATIENCE)) : new Without();
        }
        try {
            return !(stage instanceof Leaving(Moment until))
                    || now.hasReached(until)
                    || !daemon.isInHurry()
                    || daemon.isInUse()
                    || !daemon.isSupervised();
        } catch (StorageException e) {
            return true;
        }
    }

    /** Notices a daemon that has failed, and a task that computes without it. Call it about once a second. */
    public void watch(Inventory inventory) {
        if (!(stage instanceof Admitted admitted)) {
            return;
        }
        Report report = daemon.report();
        if (report instanceof Report.Failed failed) {
            gpu.fail(failed.reason());
        } else if (report instanceof Report.Ready && admitted.launch != null && !daemon.isSupervised()) {
            replaceSupervisor(admitted.launch);
        } else if (report instanceof Report.Ready ready
                && ready.round() != lastRound
                && !isBypassing()
                && termination == null) {
            lastRound = ready.round();
            boolean unlisted = inventory.reading(gpu.device().key()).processes().stream()
                    .filter(process ->
                            process.mark() == attempt.location().keeper().mark())
                    .anyMatch(process -> !ready.clients().contains(process.pid()));
            roundsUnlisted = unlisted ? roundsUnlisted + 1 : 0;
            if (isBypassing()) {
                gpu.tellOnce(
                        "bypass " + attempt.task().job(),
                        "task " + attempt.task() + " computes on GPU "
                                + gpu.device().id() + " without MPS"
                                + (cap > 0 ? ", so --vram does not cap it" : "")
                                + ". Does it drop " + Mps.PIPES + ", or run in a container?");
            }
        }
    }

    /** Whether a failure may be the work of another task on the GPU, or of MPS itself. */
    public boolean mayBeVictim() {
        return stage instanceof Without
                ? Symptoms.showsRefusal(attempt.log())
                : daemon.wasHarmedSince(admittedAt) || Symptoms.showsFault(attempt.log());
    }

    /** Whether a task that ran out of memory was held back by its cap, going by the room on the GPU after its end. */
    public boolean hasHitCap(Inventory inventory) {
        Reading.Memory memory = inventory.reading(gpu.device().key()).memory();
        return cap > 0 && !(stage instanceof Without) && !isBypassing() && (memory == null || memory.free() >= cap);
    }

    private void approach(Waiting waiting, Moment now) {
        if (gpu.isResting()) {
            return;
        }
        daemon.addTicket(attempt);
        Report report = daemon.report();
        long wall = System.currentTimeMillis();
        if (report instanceof Report.Failed failed && failed.at() >= attempt.startedAt() - FILE_TIME_LAG) {
            gpu.fail(failed.reason());
        } else if (now.hasReached(waiting.until) || launches > MOST_LAUNCHES) {
            gpu.fail("its daemon does not get ready");
        } else if (daemon.launch(waiting.launch.control, waiting.launch.environment)) {
            launches++;
        } else if (report instanceof Report.Ready ready
                && wall - ready.at() < OLDEST_REPORT
                && !daemon.isEndingClients()) {
            daemon.setHurry(waiting.launch.exclusive);
            gpu.recover();
            admittedAt = wall;
            stage = new Admitted(waiting.launch);
        }
    }

    /** A daemon whose supervisor was killed would never leave. */
    private void replaceSupervisor(Launch launch) {
        try {
            daemon.launch(launch.control, launch.environment);
        } catch (StorageException e) {
            gpu.fail(String.valueOf(e.getMessage()));
        }
    }

    private boolean isBypassing() {
        return roundsUnlisted >= ROUNDS_UNLISTED;
    }

    private void tellOfRoughEnd() {
        if (!gpu.isResting()) {
            gpu.tellOnce(
                    "end " + attempt.task().job(),
                    "MPS did not confirm that task " + attempt.task() + " has left GPU "
                            + gpu.device().id() + ". Tasks that fail beside it run again.");
        }
    }

    private static boolean survives(int pid, int signal) {
        Path status = Path.of("/proc/" + pid + "/status");
        return Stream.of("SigCgt:", "SigIgn:")
                .flatMap(field -> Machine.field(status, field).stream())
                .anyMatch(mask -> new BigInteger(mask, 16).testBit(signal - 1));
    }
}

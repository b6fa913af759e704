package dev.stoker.pause;

import dev.stoker.model.StokerException;
import dev.stoker.os.ChildJvm;
import dev.stoker.os.Moment;
import dev.stoker.os.Poll;
import dev.stoker.os.Processes;
import dev.stoker.os.cuda.Cuda;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.stream.Stream;

/**
 * The child JVM that calls the driver. It finishes its step even if the agent dies, and ends itself when its time is up.
 * Each call is made for all processes before the next one is.
 */
public final class Checkpointer {
    private static final String CALL = "cuCheckpointProcess";
    private static final int ARGUMENT_BYTES = 64;
    /** For how long the driver may wait for running kernels. */
    private static final int LOCK_MILLIS = 10_000;

    private static final int NO_CUDA = 3;
    private static final int RUNNING = 0;
    private static final int LOCKED = 1;
    private static final int CHECKPOINTED = 2;
    private final Cuda cuda;
    private final List<Integer> pids;

    private Checkpointer(Cuda cuda, List<Integer> pids) {
        this.cuda = cuda;
        this.pids = pids;
    }

    /** The arguments are a step, its milliseconds, and pids. */
    public static void main(String[] arguments) throws IOException {
        Step step = Step.valueOf(arguments[0]);
        Moment deadline = Moment.in(Long.parseLong(arguments[1]));
        Thread.ofPlatform().daemon().start(() -> {
            while (!deadline.hasCome()) {
                Poll.pause(deadline.remaining());
            }
            Runtime.getRuntime().halt(1);
        });
        ChildJvm.reply(
                run(step, Stream.of(arguments).skip(2).map(Integer::valueOf).toList())
                        .json());
        if (step == Step.STAND_BY) {
            System.in.read();
        }
        Runtime.getRuntime().halt(0);
    }

    private static Answer run(Step step, List<Integer> pids) {
        boolean begins = step == Step.LOCK || step == Step.TRIAL;
        if (!Cuda.offers(CALL + "Lock")) {
            return begins
                    ? Answer.of(
                            Answer.Kind.REFUSED, "the driver lacks the checkpoint calls, which came with version 570")
                    : Answer.done(List.of());
        }
        Checkpointer driver;
        try {
            driver = new Checkpointer(new Cuda(), pids);
        } catch (StokerException e) {
            return Answer.of(begins ? Answer.Kind.REFUSED : Answer.Kind.UNSURE, String.valueOf(e.getMessage()));
        }
        try {
            return switch (step) {
                case LOCK -> driver.lock();
                case CHECKPOINT -> driver.checkpoint();
                case RESTORE -> driver.restore(true);
                case UNLOCK -> driver.restore(false);
                case TRIAL -> driver.trial();
                case STAND_BY -> driver.openDevice();
            };
        } catch (StokerException e) {
            return Answer.of(Answer.Kind.UNSURE, String.valueOf(e.getMessage()));
        }
    }

    private Answer lock() {
        List<Integer> users;
        try {
            users = users();
        } catch (StokerException e) {
            return Answer.of(Answer.Kind.REFUSED, String.valueOf(e.getMessage()));
        }
        if (in(RUNNING, users).size() < users.size()) {
            return Answer.of(Answer.Kind.REFUSED, "another program has locked or checkpointed it");
        }
        users.forEach(pid -> call("Lock", pid, LOCK_MILLIS));
        return Answer.done(users);
    }

    private Answer checkpoint() {
        List<Integer> users = users();
        in(LOCKED, users).forEach(pid -> call("Checkpoint", pid, 0));
        if (in(CHECKPOINTED, users).size() < users.size()) {
            return Answer.of(Answer.Kind.UNSURE, "the driver has not taken all of its processes");
        }
        // At once, because some CUDA calls crash a process that is off its GPU.
        signal(users, Processes.STOP);
        return Answer.done(users);
    }

    private Answer restore(boolean hasRoom) {
        List<Integer> users = users();
        List<Integer> away = in(CHECKPOINTED, users);
        if (!hasRoom && !away.isEmpty()) {
            signal(users, Processes.STOP);
            return Answer.of(Answer.Kind.REFUSED, "");
        }
        try {
            away.forEach(pid -> call("Restore", pid, 0));
        } catch (StokerException e) {
            return Answer.of(Answer.Kind.BROKEN, String.valueOf(e.getMessage()));
        }
        in(LOCKED, users).forEach(pid -> call("Unlock", pid, 0));
        return in(RUNNING, users).size() == users.size()
                ? Answer.done(users)
                : Answer.of(Answer.Kind.BROKEN, "the driver reports it as failed");
    }

    private Answer trial() {
        Answer locked = lock();
        if (locked.pids().isEmpty()) {
            return Answer.of(
                    Answer.Kind.REFUSED, locked.cause().isEmpty() ? "the driver does not find it" : locked.cause());
        }
        Answer left = checkpoint();
        Answer back = left.kind() == Answer.Kind.DONE ? restore(true) : left;
        if (back.kind() == Answer.Kind.DONE) {
            // Killing a restored process is reported to hang some drivers, so it ends off the GPU.
            lock();
            checkpoint();
        }
        return back;
    }

    private Answer openDevice() {
        cuda.value("cuDevicePrimaryCtxRetain", Cuda.OUT, cuda.value("cuDeviceGet", Cuda.OUT, 0));
        return Answer.done(List.of());
    }

    /** Those of the processes that use CUDA. A thread of theirs answers each call, so a stopped one is continued. */
    private List<Integer> users() {
        signal(pids, Processes.CONT);
        return pids.stream()
                .filter(pid -> {
                    int code = cuda.status(CALL + "GetRestoreThreadId", pid, Cuda.OUT);
                    if (code != 0
                            && code != NO_CUDA
                            && Processes.stat(pid).filter(Processes.Stat::alive).isPresent()) {
                        throw cuda.failure(CALL + "GetRestoreThreadId", code);
                    }
                    return code == 0;
                })
                .toList();
    }

    private List<Integer> in(int state, List<Integer> users) {
        return users.stream()
                .filter(pid -> cuda.value(CALL + "GetState", pid, Cuda.OUT) == state)
                .toList();
    }

    /** Unused bytes of the arguments must be zero. */
    private void call(String name, int pid, int firstField) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment fields = arena.allocate(ARGUMENT_BYTES, Long.BYTES);
            fields.set(ValueLayout.JAVA_INT, 0, firstField);
            cuda.call(CALL + name, pid, fields.address());
        }
    }

    private static void signal(List<Integer> processes, int signal) {
        processes.forEach(pid -> Processes.signal(pid, signal));
    }
}

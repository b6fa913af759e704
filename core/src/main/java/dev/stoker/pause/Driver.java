package dev.stoker.pause;

import dev.stoker.json.Json;
import dev.stoker.model.StokerException;
import dev.stoker.model.Units;
import dev.stoker.os.ChildJvm;
import dev.stoker.os.Fd;
import dev.stoker.os.Marks;
import dev.stoker.os.Moment;
import dev.stoker.os.Poll;
import dev.stoker.os.Processes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Has {@link Checkpointer}s take steps. It blocks, so it is called off the agent's loop. */
public final class Driver {
    private static final long LEAST_PATIENCE = Units.MINUTE;
    /** An H200 took 0.8 s. */
    private static final long PATIENCE_PER_GIB = 5 * Units.SECOND;

    private static final long TIME_TO_LEAVE = 5 * Units.SECOND;
    /** The GPUs on which a trial has succeeded. */
    private final Set<String> proven = ConcurrentHashMap.newKeySet();

    /** What to do to which processes, which have {@code bytes} on the GPUs with these UUIDs. */
    public record Order(Step step, List<Integer> pids, List<String> devices, long bytes) {}

    /** The child keeps {@code lock} for as long as it lives, which tells a later agent to wait for it. */
    public Answer carryOut(Order order, Fd lock) {
        Optional<String> obstacle = order.step == Step.LOCK
                ? Hazards.of(order.pids, order.devices.size()).or(() -> tryOut(order.devices.getFirst(), lock))
                : Optional.empty();
        return obstacle.map(cause -> Answer.of(Answer.Kind.REFUSED, cause)).orElseGet(() -> ask(order, lock));
    }

    /** Says why a throwaway process could not leave and return. On a GPU without room for one, nothing is learnt. */
    private Optional<String> tryOut(String device, Fd lock) {
        if (proven.contains(device)) {
            return Optional.empty();
        }
        List<String> devices = List.of(device);
        int pid = 0;
        try (ChildJvm subject = start(new Order(Step.STAND_BY, List.of(), devices, 0), lock)) {
            pid = subject.pid();
            if (Answer.from(Json.parse(subject.nextReply(LEAST_PATIENCE))).kind() != Answer.Kind.DONE) {
                return Optional.empty();
            }
            Answer trial = ask(new Order(Step.TRIAL, List.of(pid), devices, 0), lock);
            if (trial.kind() != Answer.Kind.DONE) {
                return Optional.of("a trial on a process of Stoker's own failed: " + trial.cause());
            }
            proven.add(device);
            return Optional.empty();
        } catch (StokerException e) {
            return Optional.of("a trial on a process of Stoker's own failed: " + e.getMessage());
        } finally {
            awaitEnd(pid);
        }
    }

    private static Answer ask(Order order, Fd lock) {
        try (ChildJvm child = start(order, lock)) {
            return Answer.from(Json.parse(child.nextReply(patience(order))));
        } catch (StokerException e) {
            return Answer.of(Answer.Kind.UNSURE, "the driver failed: " + e.getMessage());
        }
    }

    private static ChildJvm start(Order order, Fd lock) {
        List<String> command = new ArrayList<>(
                List.of(Checkpointer.class.getName(), order.step.name(), Long.toString(patience(order))));
        order.pids.forEach(pid -> command.add(pid.toString()));
        return new ChildJvm(
                command, Map.of("CUDA_VISIBLE_DEVICES", String.join(",", order.devices)), Marks.NONE, List.of(lock));
    }

    private static long patience(Order order) {
        return LEAST_PATIENCE + PATIENCE_PER_GIB * Math.ceilDiv(order.bytes, Units.GIB);
    }

    /** Its memory must not be taken for the task's. */
    private static void awaitEnd(int pid) {
        Moment deadline = Moment.in(TIME_TO_LEAVE);
        while (Processes.stat(pid).filter(Processes.Stat::alive).isPresent() && !deadline.hasCome()) {
            Poll.pause(5);
        }
    }
}

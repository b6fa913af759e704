package dev.stoker.simulation;

import dev.stoker.os.Fd;
import dev.stoker.os.Processes;
import dev.stoker.pause.Answer;
import dev.stoker.pause.Driver;
import dev.stoker.pause.Step;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The child that makes the driver's checkpoint calls. It goes on when its agent dies, and can fail between any two calls. */
public final class CheckpointModel {
    private final World world;
    private final SimProcess agent;
    private final SimProcess process;
    private final Driver.Order order;
    private @Nullable Answer answer;

    /** What the driver knows of a task. */
    enum State {
        RUNNING,
        LOCKED,
        CHECKPOINTED,
        FAILED
    }

    private CheckpointModel(SimProcess agent, Driver.Order order, Fd lock) {
        this.order = order;
        this.agent = agent;
        world = agent.world;
        process = new SimProcess(agent.host, "checkpointer");
        process.inherit(lock);
    }

    @Replaces("dev.stoker.pause.Driver")
    public static Answer carryOut(Driver driver, Driver.Order order, Fd lock) {
        World world = World.current();
        CheckpointModel child = new CheckpointModel(world.self(), order, lock);
        child.later(child::begin);
        while (child.process.isAlive()) {
            world.await(Long.MAX_VALUE / 4_000_000, () -> !child.process.isAlive());
        }
        return child.answer == null ? Answer.of(Answer.Kind.UNSURE, "it crashed") : child.answer;
    }

    private void begin() {
        List<SimProcess> targets = order.pids().stream()
                .map(process.host.processes::get)
                .filter(target -> target != null)
                .toList();
        targets.forEach(target -> target.signal(Processes.CONT));
        TaskRun run = process.host.gpus.stream()
                .flatMap(gpu -> gpu.runs.stream())
                .filter(each -> targets.contains(each.main))
                .findFirst()
                .orElse(null);
        if (run == null) {
            end(Answer.done(List.of()));
        } else if (order.step() == Step.LOCK) {
            lock(run);
        } else if (order.step() == Step.CHECKPOINT) {
            checkpoint(run);
        } else {
            restore(run);
        }
    }

    private void lock(TaskRun run) {
        if (run.cuda != State.RUNNING) {
            throw new AssertionError("guarantee 3 is broken: " + run + " was left " + run.cuda);
        }
        if (world.oneIn(8)) {
            world.note("pause refused", run);
            end(Answer.of(Answer.Kind.REFUSED, "it uses NCCL"));
            return;
        }
        run.cuda = State.LOCKED;
        later(() -> done(run));
    }

    private void checkpoint(TaskRun run) {
        if (run.cuda == State.RUNNING) {
            end(Answer.of(Answer.Kind.UNSURE, "it is not locked"));
            return;
        }
        world.note("task checkpointed", run);
        run.cuda = State.CHECKPOINTED;
        later(() -> {
            run.main.signal(Processes.STOP);
            done(run);
        });
    }

    private void restore(TaskRun run) {
        if (run.cuda == State.CHECKPOINTED && order.step() == Step.UNLOCK) {
            run.main.signal(Processes.STOP);
            end(Answer.of(Answer.Kind.REFUSED, ""));
        } else if (run.cuda == State.FAILED || (run.cuda == State.CHECKPOINTED && world.oneIn(10))) {
            world.note("restore failed", run);
            run.cuda = State.FAILED;
            later(() -> end(Answer.of(Answer.Kind.BROKEN, "out of memory")));
        } else {
            if (run.cuda == State.CHECKPOINTED) {
                world.note("task restored", run);
                run.cuda = State.LOCKED;
                world.guarantees.checkRoom(run);
            }
            later(() -> {
                run.cuda = State.RUNNING;
                done(run);
            });
        }
    }

    private void later(Runnable call) {
        boolean hangs = world.oneIn(15);
        world.after(world.random.nextLong(hangs ? 4000 : 40), () -> {
            if (process.isAlive() && hangs && world.random.nextBoolean()) {
                process.crash("a call that hung");
            }
            if (process.isAlive()) {
                call.run();
            }
            // Most pauses come after the other faults have stopped.
            if (agent.isAlive() && world.oneIn(8)) {
                world.note("agent died in a pause", order.step());
                world.after(world.random.nextLong(20), () -> agent.crash("a pause"));
            }
        });
    }

    private void done(TaskRun run) {
        end(Answer.done(List.of(run.main.pid)));
    }

    private void end(Answer last) {
        answer = last;
        process.die();
    }
}

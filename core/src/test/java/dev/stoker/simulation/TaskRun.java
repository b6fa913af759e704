package dev.stoker.simulation;

import dev.stoker.model.Attempt;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Units;
import dev.stoker.os.Fd;
import dev.stoker.os.Marks;
import dev.stoker.os.Processes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;

/** The processes of one attempt, and the truth about how it ended. */
final class TaskRun {
    final SimJob job;
    final Attempt attempt;
    final KeeperModel keeper;
    final SimProcess main;
    final List<Host.Gpu> gpus;

    /** What it has printed so far. */
    final List<Double> losses = new ArrayList<>();

    /** The exit status of its first process. */
    int code = Processes.SIGNALLED + Processes.KILL;

    long exitedAt;
    boolean signalled;
    boolean gpuDied;
    boolean failedOnGpu;
    CheckpointModel.State cuda = CheckpointModel.State.RUNNING;
    /** For how long its first process has been stopped, up to when it was last continued. */
    long stoppedFor;

    private long stoppedAt;

    private final World world;
    private final List<SimProcess> processes = new ArrayList<>();

    TaskRun(SimJob job, Attempt attempt, KeeperModel keeper, List<Host.Gpu> gpus, List<Fd> hold) {
        this.job = job;
        this.attempt = attempt;
        this.keeper = keeper;
        this.gpus = gpus;
        world = keeper.process().world;

        main = fork(hold);
        int ownCode = world.oneIn(5) ? world.random.nextInt(1, 100) : 0;
        world.after(
                world.random.nextLong(5, job.spec.policy().has(JobSettings.PAUSABLE) ? 4000 : 900),
                () -> exitWhenAble(ownCode));
        if (job.spec.policy().has(JobSettings.PRUNE)) {
            reportLater();
        }
        if (world.oneIn(6)) {
            SimProcess stray = fork(hold);
            stray.session = world.random.nextBoolean() ? stray.pid : stray.session;
            if (world.oneIn(2)) {
                world.note("mark dropped", stray);
                stray.mark = Marks.NONE;
            }
            // Some never end by themselves.
            world.after(world.random.nextBoolean() ? Units.DAY : world.random.nextLong(1500), stray::die);
        }
        gpus.forEach(gpu -> gpu.runs.add(this));
        if (gpus.stream().anyMatch(gpu -> gpu.health != Host.Health.SOUND)) {
            failOnBadGpu();
        }
    }

    boolean isAlive() {
        return processes.stream().anyMatch(SimProcess::isAlive);
    }

    /** Whether it has memory on its GPUs, or a process that could take some. */
    boolean needsGpus() {
        return processes.stream().anyMatch(process -> process.isAlive() && !process.stopped) || hasGpuMemory();
    }

    boolean hasGpuMemory() {
        return isAlive()
                && (cuda == CheckpointModel.State.RUNNING || cuda == CheckpointModel.State.LOCKED)
                && (main.isAlive() || processes.stream().anyMatch(process -> process.isAlive() && !process.stopped));
    }

    void failOnBadGpu() {
        world.after(2, () -> {
            if (isWorking()) {
                failedOnGpu = true;
                gpuDied = gpus.stream().anyMatch(gpu -> gpu.health == Host.Health.DEAD);
                print("CUDA error: uncorrectable ECC error encountered");
                exit(1);
            }
        });
    }

    private void reportLater() {
        world.after(world.random.nextLong(20, 300), () -> {
            if (isWorking()) {
                losses.add(world.oneIn(20) ? Double.NaN : world.random.nextInt(100));
                print("loss: " + losses.getLast());
            }
            if (main.isAlive()) {
                reportLater();
            }
        });
    }

    private void print(String line) {
        try {
            Files.writeString(
                    Path.of(attempt.log()), line + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private boolean isWorking() {
        return main.isAlive() && !main.stopped && cuda == CheckpointModel.State.RUNNING;
    }

    private void exitWhenAble(int status) {
        if (isWorking()) {
            exit(status);
        } else if (main.isAlive()) {
            world.after(200, () -> exitWhenAble(status));
        }
    }

    private void stoppedOrContinued(SimProcess process) {
        if (process == main) {
            stoppedFor += stoppedAt == 0 ? 0 : world.now() - stoppedAt;
            stoppedAt = process.stopped ? world.now() : 0;
        }
        if (!process.stopped) {
            world.guarantees.checkRoom(this);
        }
    }

    private void exit(int status) {
        if (main.isAlive()) {
            code = status;
            exitedAt = world.now();
            world.note("task exited", this + " with " + status);
            main.die();
        }
    }

    private SimProcess fork(List<Fd> hold) {
        SimProcess process = new SimProcess(keeper.process().host, "task");
        process.mark = keeper.process().mark;
        process.holdMark = keeper.process().holdMark;
        process.session = keeper.process().pid;
        hold.forEach(process::inherit);
        boolean ignoresTerm = world.oneIn(3);
        process.onSignal = signal -> {
            if (signal == Processes.KILL || !ignoresTerm) {
                if (process == main) {
                    signalled = true;
                    exit(Processes.SIGNALLED + signal);
                }
                process.die();
            }
        };
        process.onStopOrContinue = () -> stoppedOrContinued(process);
        processes.add(process);
        return process;
    }

    @Override
    public String toString() {
        return job + "." + attempt.task().index() + " attempt " + attempt.number();
    }
}

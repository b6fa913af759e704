package dev.stoker.service.home;

import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.Shell;
import dev.stoker.model.StorageException;
import dev.stoker.model.TaskState;
import dev.stoker.model.Units;
import dev.stoker.os.ByteLocks;
import dev.stoker.os.Captured;
import dev.stoker.os.Handover;
import dev.stoker.os.Moment;
import dev.stoker.os.Poll;
import dev.stoker.process.Bash;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;

/**
 * Runs a job's {@code --notify} command each time the job ends. The command stays due until it has run, and whoever runs
 * it holds a lock meanwhile. So if that process dies, another runs the command again.
 */
public final class Notifier {
    private static final long DEADLINE = Units.MINUTE;
    private static final long GRACE = 5 * Units.SECOND;
    private static final int MOST_AT_ONCE = 16;

    /** Bounds a command that takes its agent or its machine down. */
    private static final int MOST_STARTS = 5;

    private final Workspace workspace;
    private final List<Sending> underWay = new ArrayList<>();

    /** A command that this process has the right to run. {@code command} gives false if it could not be started. */
    private record Sending(Job job, FutureTask<Boolean> command, Runnable unlock) {}

    /** For an agent, whose loop must not wait for a command. */
    public Notifier(Workspace workspace) {
        this.workspace = workspace;
    }

    public void startDue() {
        storeEnded();
        try {
            for (Job job : workspace.jobs().toNotify()) {
                if (underWay.size() < MOST_AT_ONCE) {
                    take(job).ifPresent(sending -> {
                        underWay.add(sending);
                        Thread.ofPlatform().daemon().start(sending.command);
                    });
                }
            }
        } catch (StorageException e) {
            noteDelay(e);
        }
    }

    /** Stores which commands have ended, and starts those that waited for them. It costs nothing while none runs. */
    public void collect() {
        if (storeEnded()) {
            startDue();
        }
    }

    /** Waits for the commands that were started. Once {@code hurried}, it waits briefly. */
    public void finish(BooleanSupplier hurried) {
        Moment began = Moment.now();
        while (!underWay.isEmpty() && (!hurried.getAsBoolean() || began.age() < GRACE)) {
            Poll.pause(10);
            collect();
        }
    }

    /** Runs the due commands that no other process is running, one after another. */
    public static void runDue(Workspace workspace) {
        Handover.declineIf(() -> !workspace.jobs().toNotify().isEmpty());
        if (Handover.isActive()) {
            return;
        }

        Notifier notifier = new Notifier(workspace);
        try {
            for (Job job : workspace.jobs().toNotify()) {
                notifier.take(job).ifPresent(sending -> {
                    sending.command.run();
                    notifier.store(sending);
                });
            }
        } catch (StorageException e) {
            notifier.noteDelay(e);
        }
    }

    /** For a job that is in no queue. False if the command could not be started. */
    public static boolean runNow(Workspace workspace, Job job, Counts counts) {
        return run(workspace, job, environment(job, counts, workspace.environment()));
    }

    private Optional<Sending> take(Job job) {
        Runnable unlock = lock(job.id()).orElse(null);
        if (unlock == null) {
            return Optional.empty();
        }
        Sending sending = null;
        try {
            Map<String, String> environment = environment(
                    job, workspace.jobs().counts(job.id()), workspace.jobs().environment(job.id()));
            long starts = workspace.jobs().startNotification(job);
            if (starts > MOST_STARTS) {
                workspace.jobs().endNotification(job);
                workspace.note("the --notify command of job " + job.id() + " is given up, as it did not finish in "
                        + MOST_STARTS + " tries");
            } else if (starts > 0) {
                sending = new Sending(job, new FutureTask<>(() -> run(workspace, job, environment)), unlock);
            }
            return Optional.ofNullable(sending);
        } finally {
            if (sending == null) {
                unlock.run();
            }
        }
    }

    /** Gives the way to release the lock. */
    private Optional<Runnable> lock(long job) {
        if (workspace.isLab()) {
            return workspace.lab().tryLockNotification(job)
                    ? Optional.of(() -> workspace.lab().unlockNotification(job))
                    : Optional.empty();
        }
        ByteLocks locks = workspace.home().openLocks();
        if (locks.tryLock(Home.FIRST_NOTIFY_LOCK + job)) {
            return Optional.of(locks::close);
        }
        locks.close();
        return Optional.empty();
    }

    /** Says whether any command is now done with. */
    private boolean storeEnded() {
        boolean any = false;
        for (Sending sending : List.copyOf(underWay)) {
            if (sending.command.isDone()) {
                underWay.remove(sending);
                any |= store(sending);
            }
        }
        return any;
    }

    private boolean store(Sending sending) {
        boolean ran = sending.command.state() == Future.State.SUCCESS && sending.command.resultNow();
        try {
            try {
                if (ran) {
                    workspace.jobs().endNotification(sending.job);
                }
            } finally {
                sending.unlock.run();
            }
            return ran;
        } catch (StorageException e) {
            workspace.note("the --notify command of job " + sending.job.id() + " may run again: " + e.getMessage());
            return false;
        }
    }

    private void noteDelay(StorageException cause) {
        workspace.note("a --notify command has to wait: " + cause.getMessage());
    }

    private static Map<String, String> environment(Job job, Counts counts, Map<String, String> submitted) {
        Map<String, String> environment = new LinkedHashMap<>(submitted);
        environment.put("STOKER_JOB", job.reference());
        environment.put("STOKER_NAME", job.spec().name());
        environment.put("STOKER_OUTCOME", counts.overall().label());
        environment.put("STOKER_SUMMARY", counts.describe());
        environment.put("STOKER_TASKS", Integer.toString(counts.total()));
        environment.put("STOKER_SUCCEEDED", Integer.toString(counts.of(TaskState.SUCCEEDED)));
        environment.put("STOKER_PRUNED", Integer.toString(counts.of(TaskState.PRUNED)));
        environment.put("STOKER_FAILED", Integer.toString(counts.failures()));
        return environment;
    }

    private static boolean run(Workspace workspace, Job job, Map<String, String> environment) {
        String line = "cd -- " + Shell.quote(job.spec().origin().directory()) + " || cd /\n"
                + job.spec().policy().notifyCommand();
        try {
            Captured result = Captured.run(List.of(Bash.path(), "--norc", "-c", line), environment, DEADLINE);
            if (!result.succeeded()) {
                workspace.note("the --notify command of job " + job.reference() + " failed: " + result.complaint());
            }
            return true;
        } catch (StorageException e) {
            workspace.note(
                    "the --notify command of job " + job.reference() + " could not be started: " + e.getMessage());
            return false;
        }
    }
}

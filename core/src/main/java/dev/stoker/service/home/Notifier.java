package dev.stoker.service.home;

import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.Shell;
import dev.stoker.model.StorageException;
import dev.stoker.model.TaskState;
import dev.stoker.model.Units;
import dev.stoker.os.Captured;
import dev.stoker.os.Moment;
import dev.stoker.os.Poll;
import dev.stoker.process.Bash;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** Runs a job's {@code --notify} command, once each time the job ends. */
public final class Notifier {
    private static final long DEADLINE = Units.MINUTE;
    private static final long GRACE = 5 * Units.SECOND;

    private final Workspace workspace;
    private final List<Thread> threads = new ArrayList<>();

    /** For an agent, whose loop must not wait for a command. */
    public Notifier(Workspace workspace) {
        this.workspace = workspace;
    }

    public void startDue() {
        threads.removeIf(thread -> !thread.isAlive());
        takeDue(workspace)
                .forEach(command -> threads.add(Thread.ofPlatform().daemon().start(command)));
    }

    /** Waits for the commands that were started, which nobody else would run. Once {@code hurried}, it waits briefly. */
    public void finish(BooleanSupplier hurried) {
        Moment began = Moment.now();
        while (threads.stream().anyMatch(Thread::isAlive) && (!hurried.getAsBoolean() || began.age() < GRACE)) {
            Poll.pause(10);
        }
    }

    public static void runDue(Workspace workspace) {
        takeDue(workspace).forEach(Runnable::run);
    }

    /** The commands that are now this caller's to run, on any thread. */
    private static List<Runnable> takeDue(Workspace workspace) {
        List<Runnable> due = new ArrayList<>();
        try {
            for (Job job : workspace.jobs().toNotify()) {
                Map<String, String> environment = environment(
                        job, workspace.jobs().counts(job.id()), workspace.jobs().environment(job.id()));
                if (workspace.jobs().takeNotification(job.id())) {
                    due.add(() -> run(workspace, job, environment));
                }
            }
        } catch (StorageException e) {
            workspace.note("a --notify command has to wait: " + e.getMessage());
        }
        return due;
    }

    /** For a job that is in no queue. */
    public static void runNow(Workspace workspace, Job job, Counts counts) {
        run(workspace, job, environment(job, counts, workspace.environment()));
    }

    private static Map<String, String> environment(Job job, Counts counts, Map<String, String> submitted) {
        Map<String, String> environment = new LinkedHashMap<>(submitted);
        environment.put("STOKER_JOB", job.reference());
        environment.put("STOKER_NAME", job.spec().name());
        environment.put("STOKER_OUTCOME", counts.overall().label());
        environment.put("STOKER_SUMMARY", counts.describe());
        environment.put("STOKER_TASKS", Integer.toString(counts.total()));
        environment.put("STOKER_SUCCEEDED", Integer.toString(counts.of(TaskState.SUCCEEDED)));
        environment.put("STOKER_FAILED", Integer.toString(counts.failures()));
        return environment;
    }

    private static void run(Workspace workspace, Job job, Map<String, String> environment) {
        String line = "cd -- " + Shell.quote(job.spec().origin().directory()) + " || cd /\n"
                + job.spec().policy().notifyCommand();
        String complaint;
        try {
            Captured result = Captured.run(List.of(Bash.path(), "--norc", "-c", line), environment, DEADLINE);
            complaint = result.succeeded() ? null : result.complaint();
        } catch (StorageException e) {
            complaint = e.getMessage();
        }
        if (complaint != null) {
            workspace.note("the --notify command of job " + job.reference() + " failed: " + complaint);
        }
    }
}

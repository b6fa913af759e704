package dev.stoker.service.dropin;

import dev.stoker.agent.AgentListener;
import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.Outcome;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.Machine;
import dev.stoker.os.OsPaths;
import dev.stoker.process.LogTail;
import dev.stoker.source.directory.OctoLayout;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Writes a session log as OctoRun does, on a thread of its own, so that a slow disk or reader keeps no GPU idle. */
public final class OctoSession implements AgentListener, AutoCloseable {
    private static final int EXCERPT_LINES = 20;

    /** OctoRun's {@code status} takes a session for dead after five minutes of silence. */
    private static final long LONGEST_SILENCE = Units.MINUTE;

    private final Path file;
    private final Supplier<Counts> counts;
    private final Consumer<String> echo;
    private final Set<Integer> running = new TreeSet<>();
    private final Set<Integer> givenUp = new TreeSet<>();
    private final ScheduledExecutorService writer = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().daemon().factory());

    @SuppressWarnings("FutureReturnValueIgnored")
    OctoSession(OctoLayout layout, long statusInterval, Supplier<Counts> counts, Consumer<String> echo) {
        this.counts = counts;
        this.echo = echo;
        String started =
                OctoLayout.timestamp().substring(0, 19).replaceAll("[-:]", "").replace('T', '_');
        file = OsPaths.resolve(layout.logs(), Machine.host() + "_session_" + started + ".log");
        writer.scheduleWithFixedDelay(this::writeStatus, statusInterval, statusInterval, TimeUnit.MILLISECONDS);
        writer.scheduleWithFixedDelay(this::writeRunning, LONGEST_SILENCE, LONGEST_SILENCE, TimeUnit.MILLISECONDS);
    }

    @Override
    public void started(Job job, Task task) {
        writer.execute(() -> {
            running.add(task.id().index());
            write("Started process for " + place(task));
            writeRunning();
        });
    }

    @Override
    public void ended(Job job, Task task) {
        Attempt attempt = Objects.requireNonNull(task.latest());
        Outcome outcome = Objects.requireNonNull(attempt.ending()).outcome();
        boolean failed = task.state() != TaskState.SUCCEEDED && outcome.exitCode() != null;
        // Read now, since a retry appends to the same log.
        List<String> excerpt = failed ? LogTail.lines(attempt.log(), EXCERPT_LINES) : List.of();
        writer.execute(() -> {
            running.remove(task.id().index());
            if (task.state() == TaskState.SUCCEEDED) {
                write(place(task) + " completed successfully (Duration: " + Units.duration(attempt.elapsed(0)) + ")");
            } else {
                write(place(task)
                        + (failed
                                ? " failed with return code " + outcome.exitCode()
                                : " was ended: " + outcome.describe()));
                excerpt.forEach(line -> write("  | " + line));
                if (task.state().isSettled() && task.state() != TaskState.CANCELLED) {
                    givenUp.add(task.id().index());
                }
                write("Chunk " + task.id().index()
                        + (task.state().isSettled() ? " is given up; see " + attempt.log() : " will run again"));
            }
            writeRunning();
        });
    }

    @Override
    public void notice(String message) {
        writer.execute(() -> write(message));
    }

    @Override
    public void close() {
        writer.execute(() -> {
            writeStatus();
            if (!givenUp.isEmpty()) {
                write("Failed chunk IDs: " + givenUp);
            }
        });
        writer.close();
    }

    private void writeStatus() {
        Counts now = counts.get();
        int done = now.of(TaskState.SUCCEEDED);
        write("Status: " + running.size() + " running, " + done + " completed globally, " + now.failures()
                + " permanently failed");
        write("Progress: " + BigDecimal.valueOf(done * 1000L / now.total(), 1) + "% (" + done + "/" + now.total()
                + ")");
        writeRunning();
    }

    private void writeRunning() {
        OctoLayout.append(file, stamped("Running chunks: " + running) + "\n");
    }

    private void write(String message) {
        String line = stamped(Text.printable(message));
        OctoLayout.append(file, line + "\n");
        echo.accept(line);
    }

    private static String stamped(String message) {
        return "[" + OctoLayout.timestamp().substring(0, 19).replace('T', ' ') + "] " + message;
    }

    private static String place(Task task) {
        return "GPU " + Objects.requireNonNull(task.latest()).location().gpuList() + ", chunk "
                + task.id().index();
    }
}

package dev.stoker.process;

import dev.stoker.model.Attempt;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Origin;
import dev.stoker.model.Outcome;
import dev.stoker.model.Policy;
import dev.stoker.model.StopReason;
import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.os.Fd;
import dev.stoker.os.Machine;
import dev.stoker.os.Marks;
import dev.stoker.os.Processes;
import dev.stoker.os.Spawn;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The agent's end of a keeper: the bash process that is a task's parent and outlives the agent. */
public final class Keeper {
    /** Where the keeper and its tasks keep the hold on the board locked. */
    public static final int HOLD_FD = 29;

    /** Where they keep the locks that stand in for the hold if its file is removed. */
    public static final int BEACON_FD = 28;

    private static final int REPLY_BYTES = 32;

    /** What any pipe takes without a reader's help. */
    private static final int PIPE_BYTES = 4096;

    private final KeeperId id;
    private final Journal journal;
    private final @Nullable Pipes pipes;
    private final @Nullable Fd signal;
    private boolean gone;
    private int copier;
    private @Nullable Fd copierEnd;

    /**
     * One task. The keeper first evaluates {@code shortcut}, which is bash or empty, in the process that is
     * about to run the arguments.
     */
    public record Order(List<String> arguments, Map<String, String> variables, String shortcut) {}

    private record Pipes(KeeperScript script, Fd requests) {}

    private Keeper(KeeperId id, Journal journal, @Nullable Pipes pipes, @Nullable Fd signal) {
        this.id = id;
        this.journal = journal;
        this.pipes = pipes;
        this.signal = signal;
    }

    public static Keeper start(
            Path journals,
            long mark,
            Origin origin,
            Map<String, String> environment,
            Fd hold,
            Fd beacon,
            Policy policy) {
        boolean sharesOutput = policy.has(Policy.Trait.SHARES_OUTPUT);
        Journal journal = Journal.in(journals, mark);
        KeeperScript script = new KeeperScript(environment);
        Fd.Pipe requests = Fd.pipe(0);
        Fd.Pipe replies = Fd.pipe(0);
        try (Fd stdin = requests.reader();
                Fd stdout = replies.writer();
                Fd output = pipeWithoutWriter();
                Fd presence = pipeWithoutWriter()) {
            journal.create();
            // With -p, bash takes no options, functions or start-up file from the job's environment.
            List<String> command = List.of(Bash.path(), "--norc", "-p", "-c", KeeperScript.START, "stoker");
            Spawn spawn = new Spawn(command, script.keeperEnvironment())
                    .pass(0, stdin)
                    .pass(1, stdout)
                    .pass(KeeperScript.OUTPUT_FD, output)
                    .pass(KeeperScript.PRESENCE_FD, presence)
                    .pass(HOLD_FD, hold)
                    .pass(BEACON_FD, beacon);
            int pid = (sharesOutput
                            ? spawn.pass(KeeperScript.STDOUT_FD, new Fd(1)).pass(KeeperScript.STDERR_FD, new Fd(2))
                            : spawn)
                    .start();
            Marks.put(pid, mark);
            TaskConditions.apply(origin.conditions(), pid);
            stdin.close();
            requests.writer().write(script.setUp(journal.file(), origin, policy));
            long ticks = Processes.stat(pid).map(Processes.Stat::startTicks).orElse(0L);
            KeeperId id = new KeeperId(Machine.boot(), pid, ticks, mark);
            return new Keeper(id, journal, new Pipes(script, requests.writer()), replies.reader());
        } catch (StorageException e) {
            requests.writer().close();
            replies.reader().close();
            journal.discard();
            throw e;
        }
    }

    /** A keeper whose agent has gone. It leaves when its task ends. */
    public static Keeper adopt(Path journals, KeeperId id) {
        return new Keeper(id, Journal.in(journals, id.mark()), null, isAlive(id) ? Processes.watch(id.pid()) : null);
    }

    public static boolean isAlive(KeeperId id) {
        return id.boot().equals(Machine.boot()) && Processes.isAlive(id.pid(), id.startTicks());
    }

    public KeeperId id() {
        return id;
    }

    public Journal journal() {
        return journal;
    }

    /** Can be read when there is news; null if one has to look. */
    public @Nullable Fd signal() {
        return signal;
    }

    /** Whether it is this process's child and can take another task. */
    public boolean isReusable() {
        return pipes != null && !gone;
    }

    /** Returns false if the keeper is dead, and so has started nothing. */
    public boolean run(Attempt attempt, Order order) {
        if (pipes == null) {
            gone = true;
            return false;
        }
        byte[] request = pipes.script.run(attempt, order);
        if (request.length > PIPE_BYTES) {
            resume();
        }
        gone = pipes.requests.write(request) < 0;
        return !gone;
    }

    /** How the task's first process ended, or null while it runs. For a child, call it when {@link #signal} is ready. */
    public @Nullable Outcome report(Attempt attempt) {
        if (pipes != null && signal != null) {
            String[] fields = Text.decode(signal.read(REPLY_BYTES)).strip().split(" ", -1);
            String reply = fields[0];
            if (!reply.isEmpty()) {
                copier = fields.length > 1 ? Integer.parseInt(fields[1]) : 0;
                copierEnd = copier == 0 ? null : Processes.watch(copier);
                return switch (reply) {
                    case "-" -> new Outcome.NotStarted();
                    case KeeperScript.TERMINATED -> new Outcome.Stopped(StopReason.HANDED_BACK);
                    default -> new Outcome.Exited(Integer.parseInt(reply));
                };
            }
        } else if (isAlive(id)) {
            return null;
        }
        gone = true;
        return journal.outcome(attempt);
    }

    /** After a child's {@link #report}: whether the task's output is still on its way to the log. */
    public boolean isCopying() {
        if (copier != 0
                && Processes.stat(copier)
                        .filter(stat -> stat.alive() && stat.group() == id.pid())
                        .isEmpty()) {
            forgetCopier();
        }
        return copier != 0;
    }

    /** Can be read once {@link #isCopying} is false; null if one has to look. */
    public @Nullable Fd copierEnd() {
        return copierEnd;
    }

    /** Lets the copier go on by itself. The keeper takes no other task, whose output would share the pipe. */
    public void abandonCopier() {
        forgetCopier();
        gone = true;
    }

    /** Undoes a STOP, under which the keeper would never report. */
    public void resume() {
        if (Processes.isStopped(id.pid()) && isAlive(id)) {
            Processes.signal(-id.pid(), Processes.CONT);
        }
    }

    /** For a keeper that does not report although its task is gone. */
    public void kill() {
        if (isAlive(id)) {
            Processes.signal(id.pid(), Processes.KILL);
        }
    }

    /** Ends a keeper that has no task, once its last result is stored. */
    public void retire() {
        detach();
        if (pipes != null) {
            Processes.signal(id.pid(), Processes.KILL);
            Processes.await(id.pid());
        }
        journal.discard();
    }

    /** Leaves the keeper to finish its task for the next agent. */
    public void detach() {
        forgetCopier();
        if (pipes != null) {
            pipes.requests.close();
        }
        if (signal != null) {
            signal.close();
        }
    }

    private void forgetCopier() {
        if (copierEnd != null) {
            copierEnd.close();
        }
        copierEnd = null;
        copier = 0;
    }

    private static Fd pipeWithoutWriter() {
        Fd.Pipe pipe = Fd.pipe(0);
        pipe.writer().close();
        return pipe.reader();
    }
}
